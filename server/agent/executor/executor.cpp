#include "server/agent/executor/executor.h"

#include "server/agent/core/debugger.h"
#include "server/agent/core/shared.h"
#include "server/agent/executor/interrupts.h"
#include "server/agent/executor/schedule.h"
#include "server/agent/executor/work_group.h"

#include <cstring>
#include <pmmintrin.h>
#include <unistd.h>

namespace offload::agent {

namespace {

/// Lays the arguments and the local memory out, aligned for the widest vector.
class ArgumentBlock {
public:
    explicit ArgumentBlock(const std::vector<Argument>& arguments) {
        size_t value_lines = 0;
        size_t local_lines = 0;
        for (const Argument& argument : arguments) {
            value_lines += lines_for(argument.bytes.size());
            local_lines += lines_for(argument.local_bytes);
        }
        values_.resize(value_lines);
        local_.resize(local_lines);

        Line* value = values_.data();
        Line* local = local_.data();
        for (const Argument& argument : arguments) {
            const std::string bytes =
                argument.local_bytes > 0 ? Argument::of(local).bytes : argument.bytes;
            std::memcpy(value->bytes.data(), bytes.data(), bytes.size());
            pointers_.push_back(value);
            MemoryExtent& extent =
                extents_.emplace_back(0, std::max(argument.local_bytes, argument.buffer_bytes));
            std::memcpy(&extent.address, bytes.data(),
                        std::min(bytes.size(), sizeof extent.address));
            value += lines_for(argument.bytes.size());
            local += lines_for(argument.local_bytes);
        }
    }

    [[nodiscard]] const void* const* pointers() const { return pointers_.data(); }
    [[nodiscard]] const MemoryExtent* extents() const { return extents_.data(); }
    [[nodiscard]] bool is_local(uintptr_t address) const {
        return address - reinterpret_cast<uintptr_t>(local_.data()) < local_.size() * sizeof(Line);
    }

private:
    struct alignas(128) Line {
        std::array<char, 128> bytes;
    };
    static size_t lines_for(uint64_t bytes) { return (bytes / sizeof(Line)) + 1; }

    std::vector<Line> values_;
    std::vector<Line> local_;
    std::vector<const void*> pointers_;
    std::vector<MemoryExtent> extents_;
};

/// A device rounds to nearest and never traps, whatever the host has chosen for itself.
class FloatingPointMode {
public:
    explicit FloatingPointMode(bool flush_denormals) {
        _mm_setcsr(_MM_MASK_MASK |
                   (flush_denormals ? _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON : 0));
    }
    FloatingPointMode(const FloatingPointMode&) = delete;
    FloatingPointMode& operator=(const FloatingPointMode&) = delete;
    ~FloatingPointMode() { _mm_setcsr(saved_); }

private:
    unsigned saved_ = _mm_getcsr();
};

const ArgumentBlock* running_arguments = nullptr;
const Program* running_program = nullptr;

/// Shows a launch to the debugger and to the kernel's built-ins for as long as it runs.
class Running {
public:
    Running(const Launch& launch, const ArgumentBlock& arguments) {
        running_arguments = &arguments;
        running_program = launch.kernel->program;
        DebuggerState& state = debugger::state();
        state.program = running_program->id();
        state.kernel = launch.kernel->index;
        state.launch_site = launch.deferred ? launch.host.pc : 0;
        state.buffers = reinterpret_cast<uintptr_t>(arguments.extents());
        publish_interrupts(state);
        state.thread = gettid();
    }
    Running(const Running&) = delete;
    Running& operator=(const Running&) = delete;
    ~Running() {
        debugger::state().thread = 0;
        running_arguments = nullptr;
    }
};

/// Holding the stacks is the right to run.
Shared<StackPool>& stacks() {
    static auto& pool = lasting<Shared<StackPool>>();
    return pool;
}

void reserve(StackPool& pool, const Range& range, const Program::Slot& kernel) {
    pool.reserve(range.local[0] * range.local[1] * range.local[2], kernel.kernel->stack_bytes);
}

} // namespace

void reserve_stacks(const Launch& launch) {
    reserve(*stacks().lock(), launch.range, *launch.kernel);
}

void execute(const Launch& launch) {
    const auto pool = stacks().lock();
    reserve(*pool, launch.range, *launch.kernel);
    const ArgumentBlock arguments(launch.arguments);
    const FloatingPointMode mode(launch.kernel->program->compiled().manifest.flushes_denormals);
    const Running running(launch, arguments);
    WorkGroup group(launch, arguments.pointers(), *pool);
    if (launch.observer) {
        launch.observer->begin(launch, arguments.pointers());
    }
    const Size3 count = group_count(launch.range);
    Schedule schedule(launch);
    while (const auto turn = schedule.next()) {
        if (std::exchange(running_program, turn->kernel->program) != turn->kernel->program) {
            reserve(*pool, launch.range, *turn->kernel);
        }
        Observer* observer = turn->kernel == launch.kernel ? launch.observer.get() : nullptr;
        if (launch.observer && observer == nullptr) {
            launch.observer->skip_group();
        }
        if (!group.run(unflatten(turn->group, count), *turn->kernel, observer)) {
            break;
        }
        if (observer != nullptr) {
            observer->end_group();
        }
    }
    if (launch.observer) {
        launch.observer->end_groups();
    }
}

MemoryKind memory_kind(const void* pointer) {
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    // The only variables that a module may write are its __local ones.
    const LoadedObject& module = running_program->object();
    if (running_arguments->is_local(address) || (address >= module.begin && address < module.end)) {
        return MemoryKind::local;
    }
    return WorkGroup::running().is_private(address) ? MemoryKind::private_memory
                                                    : MemoryKind::global;
}

} // namespace offload::agent
