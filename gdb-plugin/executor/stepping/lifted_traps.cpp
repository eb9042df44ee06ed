#include "gdb-plugin/executor/stepping/lifted_traps.h"

#include "gdb-plugin/gdb/breakpoints.h"
#include "server/base/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

namespace offload::plugin {

namespace {

constexpr uint8_t trap_instruction = 0xcc;

/// The program's memory as it really is. gdb's view hides the breakpoints.
class RawMemory {
public:
    RawMemory()
        : file_(open(fmt::format("/proc/{}/mem", gdb::thread_id()).c_str(), O_RDWR | O_CLOEXEC)) {}

    [[nodiscard]] uint8_t read(uint64_t address) const {
        uint8_t byte = 0;
        if (pread(file_.get(), &byte, 1, static_cast<off_t>(address)) != 1) {
            throw_errno("cannot read the program's code");
        }
        return byte;
    }

    void write(uint64_t address, uint8_t byte) const {
        if (pwrite(file_.get(), &byte, 1, static_cast<off_t>(address)) != 1) {
            throw_errno("cannot write the program's code");
        }
    }

private:
    Descriptor file_;
};

} // namespace

void LiftedTraps::lift(const std::set<uint64_t>& addresses) {
    const RawMemory memory;
    for (const uint64_t address : addresses) {
        if (memory.read(address) == trap_instruction) {
            memory.write(address, gdb::read<uint8_t>(address));
            addresses_.insert(address);
        }
    }
}

void LiftedTraps::replant() {
    if (addresses_.empty()) {
        return;
    }
    const RawMemory memory;
    for (const gdb::Trap& trap : gdb::traps()) {
        if (trap.enabled && !trap.type.starts_with("hw") && addresses_.contains(trap.address)) {
            memory.write(trap.address, trap_instruction);
        }
    }
    forget();
}

} // namespace offload::plugin
