// Wraps the calls by which a region creates explicit tasks and waits for them.
#include "server/agent/openmp/sanitized/real.h"

#include <cstring>
#include <forward_list>

namespace offload::agent::openmp::sanitized {

namespace {

using races::Assignment;

/// We keep this before a task's shared variables, where the copies that a taskloop makes have it
/// too.
struct alignas(16) TaskHeader {
    TaskRecord::Code* code;
    Assignment* assignment; ///< The task owns it, unless it is a taskloop's.
};

int32_t run_task(int32_t thread, TaskRecord* record);

TaskHeader header_of(const TaskRecord* record) {
    TaskHeader header{};
    if (record->code == run_task) {
        std::memcpy(&header, record->shared - sizeof header, sizeof header);
    }
    return header;
}

/// A task from its start to its end.
class RunningTask {
public:
    RunningTask(TaskRecord* record, uintptr_t frame)
        : record_(record), header_(header_of(record)),
          owned_(header_.assignment->is_taskloop ? nullptr : header_.assignment),
          task_(*header_.assignment, frame) {}

    void run_parts(int32_t thread, bool has_begun) {
        task_.has_another_part |= !has_begun;
        while (std::exchange(task_.has_another_part, false)) {
            header_.code(thread, record_);
        }
    }

private:
    TaskRecord* record_;
    TaskHeader header_;
    std::unique_ptr<Assignment> owned_;
    Task task_;
};

int32_t run_task(int32_t thread, TaskRecord* record) {
    RunningTask(record, reinterpret_cast<uintptr_t>(__builtin_frame_address(0)))
        .run_parts(thread, false);
    return 0;
}

TaskRecord* on_task_alloc(Word origin, int32_t thread, int32_t flags, size_t size,
                          size_t shared_size, TaskRecord::Code* code) {
    constexpr int32_t tied = 1;
    constexpr int32_t is_final = 2;
    Task* task = Task::running();
    if (task == nullptr) {
        return real<"__kmpc_omp_task_alloc", TaskRecord*>(origin, thread, flags, size, shared_size,
                                                          code);
    }
    // Our record of a task lives on its thread's stack, so an untied task stays on one thread too.
    auto* record = real<"__kmpc_omp_task_alloc", TaskRecord*>(
        origin, thread, flags | tied, size, shared_size + sizeof(TaskHeader), &run_task);
    const TaskHeader header{code, task->assign((flags & is_final) != 0).release()};
    std::memcpy(record->shared, &header, sizeof header);
    record->shared += sizeof header;
    return record;
}

int32_t on_task(Word origin, int32_t thread, TaskRecord* record) {
    Task* task = Task::running();
    if (Assignment* child = task != nullptr ? header_of(record).assignment : nullptr) {
        if (child == task->assignment()) {
            task->has_another_part = true;
            return 0;
        }
        task->hand_over(*child);
    }
    return real<"__kmpc_omp_task", int32_t>(origin, thread, record);
}

int32_t on_dependent_task(Word origin, int32_t thread, TaskRecord* record, int32_t count,
                          const DependItem* items, int32_t other_count, Word other_items) {
    Task* task = Task::running();
    if (Assignment* child = task != nullptr ? header_of(record).assignment : nullptr) {
        child->dependences = dependences_in(count, items);
        task->hand_over(*child);
    }
    return real<"__kmpc_omp_task_with_deps", int32_t>(origin, thread, record, count, items,
                                                      other_count, other_items);
}

template <Symbol Name>
void on_taskloop(Word origin, Word thread, TaskRecord* record, int32_t is_deferred, Word lower,
                 Word upper, Word step, Word no_group, Word schedule, Word grain, Word a, Word b) {
    Task* task = Task::running();
    Assignment* children = task != nullptr ? header_of(record).assignment : nullptr;
    if (children != nullptr) {
        children->is_taskloop = true;
        children->is_undeferred |= is_deferred == 0;
        task->hand_over(*children);
        races::Team& team = task->sharers(false);
        const std::scoped_lock lock(team.taskloops_lock);
        team.taskloops.emplace_back(children);
    }
    real<Name>(origin, thread, record, is_deferred, lower, upper, step, no_group, schedule, grain,
               a, b);
}

/// The tasks whose `if` clause is false, innermost first. The creator calls their code itself.
thread_local std::forward_list<RunningTask> undeferred_tasks;

void begin_undeferred(Task& task, const Arguments& arguments, int32_t /*result*/) {
    auto* record = reinterpret_cast<TaskRecord*>(arguments[2]);
    Assignment& child = *header_of(record).assignment;
    child.is_undeferred = true;
    task.hand_over(child);
    undeferred_tasks.emplace_front(record, reinterpret_cast<uintptr_t>(__builtin_frame_address(0)));
}

void end_undeferred(Task& /*task*/, const Arguments& arguments) {
    undeferred_tasks.front().run_parts(static_cast<int32_t>(arguments[1]), true);
    undeferred_tasks.pop_front();
}

template <Symbol Name>
void on_dependent_wait(Word origin, Word thread, int32_t count, const DependItem* items, Word a,
                       Word b, Word c) {
    // The runtime changes the list.
    const std::vector<races::Dependence> dependences = dependences_in(count, items);
    with_task([](Task& task) { task.settle(); });
    real<Name>(origin, thread, count, items, a, b, c);
    with_task([&](Task& task) { task.await(dependences); });
}

template <void (Task::*Member)()>
void tell_after(Task& task, const Arguments& /*arguments*/, int32_t /*result*/) {
    (task.*Member)();
}

void end_taskgroup(Task& task, const Arguments& /*arguments*/, int32_t /*result*/) {
    task.is_muted = false;
    task.end_group();
}

/// The `task` modifier of a reduction opens a taskgroup too.
void begin_reducing_group(Task& task, const Arguments& /*arguments*/, int32_t /*result*/) {
    task.is_muted = false;
    task.begin_group();
}

void fulfil(Task& task, const Arguments& /*arguments*/) {
    task.release(task.launch().events);
}

} // namespace

std::vector<races::Dependence> dependences_in(int32_t count, const DependItem* items) {
    constexpr uint8_t only_in = 0x1;
    constexpr uint8_t all_memory = 0x80;
    std::vector<races::Dependence> dependences;
    for (const DependItem& item : std::span(items, count)) {
        dependences.push_back(
            {item.address, item.flags != only_in, (item.flags & all_memory) != 0});
    }
    return dependences;
}

void add_task_hooks(Hooks& hooks) {
    hooks.add("__kmpc_omp_task_alloc", on_task_alloc);
    hooks.add("__kmpc_omp_task", on_task);
    hooks.add("__kmpc_omp_task_with_deps", on_dependent_task);
    hooks.add("__kmpc_taskloop", on_taskloop<"__kmpc_taskloop">);
    hooks.add("__kmpc_taskloop_5", on_taskloop<"__kmpc_taskloop_5">);
    surround<"__kmpc_omp_task_begin_if0", nothing_before, begin_undeferred>(hooks);
    surround<"__kmpc_omp_task_complete_if0", end_undeferred>(hooks);

    surround<"__kmpc_omp_taskwait", nothing_before, tell_after<&Task::await_children>>(hooks);
    hooks.add("__kmpc_omp_wait_deps", on_dependent_wait<"__kmpc_omp_wait_deps">);
    hooks.add("__kmpc_omp_taskwait_deps_51", on_dependent_wait<"__kmpc_omp_taskwait_deps_51">);
    surround<"__kmpc_taskgroup", nothing_before, tell_after<&Task::begin_group>>(hooks);
    surround<"__kmpc_end_taskgroup", mute, end_taskgroup>(hooks);
    surround<"omp_fulfill_event", fulfil>(hooks);

    surround<"__kmpc_taskred_init", mute, unmute>(hooks);
    surround<"__kmpc_taskred_modifier_init", mute, begin_reducing_group>(hooks);
    surround<"__kmpc_task_reduction_modifier_fini", mute, end_taskgroup>(hooks);
    surround<"__kmpc_task_reduction_get_th_data", nothing_before,
             tell_after<&Task::take_part_in_reduction>>(hooks);
}

} // namespace offload::agent::openmp::sanitized
