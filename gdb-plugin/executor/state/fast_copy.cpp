#include "gdb-plugin/executor/state/fast_copy.h"

#include "server/contracts/locations.h"
#include "server/contracts/running_loop.h"

namespace offload::plugin {

bool is_module(const std::string& library) {
    return Path(library).filename().string().starts_with(module_prefix);
}

std::optional<gdb::Frame> fast_copy_frame(const Agent& agent) {
    const int thread = agent.state().thread;
    const auto frame =
        thread != 0 && thread == gdb::thread_id()
            ? gdb::find_frame([](const gdb::Frame& at) { return is_module(at.library); })
            : std::nullopt;
    return frame && !agent.is_kernel_code(frame->pc) ? frame : std::nullopt;
}

std::optional<gdb::Place> loop_in_fast_copy(const gdb::Frame& frame) {
    // Every fast copy has a variable of this name, so we have gdb list them all.
    const std::string listing =
        gdb::capture(std::string("info variables -q ^") + running_loop_symbol + "$");
    for (const std::string& word : split(listing)) {
        const uint64_t variable = word.starts_with("0x") ? parse_number(word, 16).value_or(0) : 0;
        if (variable == 0 || gdb::library_at(variable) != frame.library) {
            continue;
        }
        if (const auto address = gdb::read<uint64_t>(variable); address != 0) {
            const auto loop = gdb::read<RunningLoop>(address);
            return gdb::Place{.file = gdb::read_memory(address + sizeof loop, loop.file_bytes),
                              .line = static_cast<int>(loop.line)};
        }
    }
    return std::nullopt;
}

} // namespace offload::plugin
