#include "server/agent/session/writers.h"

#include "server/agent/session/debugger.h"
#include "server/agent/session/host_frame.h"
#include "server/agent/session/track.h"
#include "server/base/shared.h"
#include "server/contracts/timeline.h"

#include <cstring>
#include <map>
#include <ranges>

namespace offload::agent::writers {

namespace {

constexpr size_t most_writes_kept = 256;
/// A command that is repeated must not push all others out. More than one is kept, since the latest
/// may be the running launch itself, or come after it.
constexpr size_t most_repeats_kept = 4;

struct Write {
    uint64_t sequence = 0;
    uint64_t offset = 0;
    uint64_t size = 0;
    Reach reach = Reach::some;
    const char* call = nullptr;
    uint64_t host_pc = 0;
    const engine::LoadedKernel* kernel = nullptr;
    size_t parameter = 0;
    uint64_t launch = 0;

    [[nodiscard]] auto identity() const { return std::tie(offset, size, call, kernel, parameter); }
};

struct Writes {
    std::vector<Write> all;
    bool has_forgotten = false;

    void add(const Write& write) {
        const auto same = [&](const Write& other) { return other.identity() == write.identity(); };
        if (std::cmp_equal(std::ranges::count_if(all, same), most_repeats_kept)) {
            all.erase(std::ranges::find_if(all, same));
        } else if (all.size() == most_writes_kept) {
            all.erase(all.begin());
            has_forgotten = true;
        }
        all.push_back(write);
    }
};

/// A buffer or an allocation. A sub-buffer shares its parent's writes.
struct Written {
    std::shared_ptr<Writes> writes;
    uint64_t offset = 0;
    uint64_t size = UINT64_MAX;
    bool is_allocation = false;
    bool kernels_can_write = true;
    bool host_can_write = false;
};

struct Ledger {
    std::map<const void*, Written> buffers;
    std::map<uint64_t, Written> allocations;
    uint64_t sequence = 0;

    /// The memory from that byte on.
    [[nodiscard]] std::optional<Written> find(const void* buffer, uint64_t offset) const {
        std::optional<Written> found;
        if (buffer != nullptr) {
            const auto known = buffers.find(buffer);
            found = known != buffers.end() ? std::optional(known->second) : std::nullopt;
        } else if (const auto after = allocations.upper_bound(offset);
                   after != allocations.begin()) {
            found = std::prev(after)->second;
            offset -= std::prev(after)->first;
        }
        if (!found || offset >= found->size) {
            return std::nullopt;
        }
        found->offset += offset;
        found->size -= offset;
        return found;
    }
};

struct NotedLaunch {
    uint64_t sequence = 0;
    /// What each parameter was given: a buffer or an address.
    std::array<const void*, std::tuple_size_v<decltype(LaunchRecord::arguments)>> arguments{};
};
thread_local NotedLaunch last_launch;

auto ledger() {
    static auto& instance = lasting<Shared<Ledger>>();
    return instance.lock();
}

template <typename Work> void if_debugged(const Work& work) {
    if (debugger::state().attached_pid != 0) {
        track(work);
    }
}

/// The optimised copy knows whether a kernel only reads through a pointer.
bool only_reads(const Write& write) {
    const engine::LoadedKernel* fast =
        write.kernel != nullptr ? write.kernel->module->fast_copy(*write.kernel) : nullptr;
    return fast != nullptr && fast->kernel->parameters.at(write.parameter).is_only_read;
}

void list_writers(const Writes& writes, uint64_t offset, uint64_t before, EarlierWriters& found) {
    found.has_more = writes.has_forgotten;
    for (const auto& write : std::views::reverse(writes.all)) {
        const bool is_listed = found.count > 0 && write.launch != 0 &&
                               found.writers[found.count - 1].launch == write.launch;
        if (write.sequence >= before || offset - write.offset >= write.size || is_listed ||
            only_reads(write)) {
            continue;
        }
        if (found.count == found.writers.size()) {
            found.has_more = true;
            return;
        }
        EarlierWriters::Writer& writer = found.writers[found.count++];
        writer = {write.launch, {}, write.host_pc, write.reach == Reach::all};
        (write.kernel != nullptr ? std::string_view(write.kernel->kernel->display_name)
                                 : std::string_view(write.call))
            .copy(writer.name.data(), writer.name.size() - 1);
        if (writer.is_certain) {
            found.has_more = false;
            return;
        }
    }
}

void find_writers(const NotedLaunch& noted, const Launch& launch, engine::Contents contents,
                  uint64_t address, EarlierWriters& found) {
    Bytes byte{nullptr, address};
    for (size_t index = 0; index < std::min(launch.arguments.size(), noted.arguments.size());
         ++index) {
        const Argument& argument = launch.arguments[index];
        if (argument.kind == Argument::Kind::block && launch.blocks[argument.block].address == 0) {
            const uint64_t offset =
                address - reinterpret_cast<uintptr_t>(contents[argument.block]) - argument.offset;
            byte = offset < argument.size ? Bytes{noted.arguments[index], offset} : byte;
        }
    }
    std::optional<Written> memory;
    Writes writes;
    {
        const auto known = ledger();
        memory = known->find(byte.buffer, byte.offset);
        writes = memory ? *memory->writes : Writes{};
    }
    if (memory) {
        using Memory = EarlierWriters::Memory;
        found.memory = memory->is_allocation ? Memory::allocation : Memory::buffer;
        found.host_can_write = memory->host_can_write;
        list_writers(writes, memory->offset, noted.sequence, found);
    }
}

} // namespace

void note_buffer(const void* buffer, bool kernels_can_write) {
    if_debugged([&] {
        ledger()->buffers[buffer] = {.writes = std::make_shared<Writes>(),
                                     .kernels_can_write = kernels_can_write};
    });
}

void note_sub_buffer(const void* buffer, const void* parent, uint64_t offset, uint64_t size) {
    if_debugged([&] {
        const auto known = ledger();
        known->buffers.erase(buffer);
        if (std::optional<Written> part = known->find(parent, offset)) {
            part->size = size;
            known->buffers[buffer] = *part;
        }
    });
}

void note_allocation(const void* base, uint64_t size, bool host_can_write) {
    if_debugged([&] {
        const auto known = ledger();
        const auto address = reinterpret_cast<uintptr_t>(base);
        known->allocations[address] = {.writes = std::make_shared<Writes>(),
                                       .size = size,
                                       .is_allocation = true,
                                       .host_can_write = host_can_write};
    });
}

void note_free(const void* base) {
    if_debugged([&] { ledger()->allocations.erase(reinterpret_cast<uintptr_t>(base)); });
}

void note_transfer(const char* call, const Bytes& bytes, Reach reach) {
    if_debugged([&] {
        const uint64_t host_pc = find_host_frame().pc;
        const auto known = ledger();
        if (const auto memory = known->find(bytes.buffer, bytes.offset)) {
            memory->writes->add(
                {++known->sequence, memory->offset, bytes.size, reach, call, host_pc});
        }
    });
}

void note_launch(uint64_t number, const engine::LoadedKernel& kernel, const LaunchRecord& record) {
    const std::vector<Parameter>& parameters = kernel.kernel->parameters;
    const auto known = ledger();
    last_launch = {++known->sequence};
    for (size_t index = 0; index < std::min(parameters.size(), record.arguments.size()); ++index) {
        const void*& given = last_launch.arguments[index];
        if (parameters[index].kind != ParameterKind::buffer) {
            continue;
        }
        std::memcpy(static_cast<void*>(&given), record.arguments[index].bytes.data(), sizeof given);
        std::optional<Written> memory = known->find(nullptr, reinterpret_cast<uintptr_t>(given));
        // A kernel may reach all of an allocation from a pointer into it.
        const uint64_t before = memory ? memory->offset : 0;
        memory = memory ? memory : known->find(given, 0);
        if (memory && memory->kernels_can_write && parameters[index].writable) {
            memory->writes->add({.sequence = known->sequence,
                                 .offset = memory->offset - before,
                                 .size = memory->size + before,
                                 .kernel = &kernel,
                                 .parameter = index,
                                 .launch = number});
        }
    }
}

Finder finder_for_last_launch() {
    return last_launch.sequence != 0 ? Finder(std::bind_front(find_writers, last_launch))
                                     : Finder();
}

} // namespace offload::agent::writers
