// What the wrappers in this folder share.
#pragma once

#include "server/agent/openmp/common/hooks.h"
#include "server/agent/openmp/next.h"
#include "server/agent/openmp/races/task.h"

namespace offload::agent::openmp::sanitized {

using races::Task;

/// An argument or a result that a wrapper only passes on.
using Word = uintptr_t;

/// A function's name, as a template argument.
template <size_t Size> struct Symbol {
    std::array<char, Size> letters{};

    // NOLINTNEXTLINE(*-explicit-*,modernize-avoid-c-arrays)
    constexpr Symbol(const char (&text)[Size]) { std::ranges::copy(text, letters.begin()); }
    [[nodiscard]] const char* text() const { return letters.data(); }
};

/// Calls the function that a wrapper stands in for.
template <Symbol Name, typename Result = Word, typename... Arguments>
Result real(Arguments... arguments) {
    static auto* const function = runtime_function<Result(Arguments...)>(Name.text());
    return function(arguments...);
}

/// Runs `work` on this thread's task, unless the launch is not being checked.
template <typename Work> void with_task(const Work& work) {
    if (Task* task = Task::running()) {
        work(*task);
    }
}

/// Wraps a function of at most six integers in a call of `Before` and one of `After`. These get the
/// task and the arguments, and `After` gets the result too.
using Arguments = std::array<Word, 6>;
template <Symbol Name, auto Before, auto After>
Word surrounded(Word a, Word b, Word c, Word d, Word e, Word f) {
    with_task([&](Task& task) {
        task.settle();
        Before(task, {a, b, c, d, e, f});
    });
    const Word result = real<Name>(a, b, c, d, e, f);
    with_task([&](Task& task) { After(task, {a, b, c, d, e, f}, static_cast<int32_t>(result)); });
    return result;
}

inline void nothing_before(Task& /*task*/, const Arguments& /*arguments*/) {}
inline void nothing_after(Task& /*task*/, const Arguments& /*arguments*/, int32_t /*result*/) {}
inline void mute(Task& task, const Arguments& /*arguments*/) {
    task.is_muted = true;
}
inline void unmute(Task& task, const Arguments& /*arguments*/, int32_t /*result*/) {
    task.is_muted = false;
}

template <Symbol Name, auto Before, auto After = nothing_after> void surround(Hooks& hooks) {
    hooks.add(Name.text(), surrounded<Name, Before, After>);
}

/// The head of the runtime's record of a task.
struct TaskRecord {
    using Code = int32_t(int32_t thread, TaskRecord* record);

    char* shared;
    Code* code;
};

/// An item of a `depend` clause, as the runtime gets it.
struct DependItem {
    uintptr_t address;
    size_t size;
    uint8_t flags;
};
std::vector<races::Dependence> dependences_in(int32_t count, const DependItem* items);

// Each of these adds the hooks for one part of what a region's code calls.
/// `has_fences` says that the code has flushes, which make even relaxed atomics order accesses.
void add_access_hooks(Hooks& hooks, bool has_fences);
void add_team_hooks(Hooks& hooks);
void add_lock_hooks(Hooks& hooks);
void add_task_hooks(Hooks& hooks);
/// The hooks for the host's code, which follow directives with `nowait`.
void add_host_hooks(Hooks& hooks);

} // namespace offload::agent::openmp::sanitized
