// Wraps the calls by which a region starts teams and threads, and shares out loops among them.
#include "server/agent/openmp/sanitized/real.h"
#include "server/agent/session/host_lines.h"
#include "server/base/process.h"
#include "server/base/shared.h"
#include "server/contracts/openmp_source.h"

#include <cstdarg>
#include <forward_list>
#include <unistd.h>

namespace offload::agent::openmp::sanitized {

namespace {

using races::Share;
using races::Team;

/// What the runtime's calls say about their directive.
struct Origin {
    static constexpr int32_t allows_atomic_reduction = 0x10;

    int32_t reserved;
    int32_t flags;
    std::array<int32_t, 2> more;
    const char* text; ///< ";FILE;FUNCTION;LINE;COLUMN;;"
};

/// The arguments of a parallel region's function, after the two that name the thread.
struct Fork {
    static constexpr size_t in_registers = 4;
    static constexpr size_t few = 32;
    static constexpr size_t many = 4096;

    void* code;
    std::vector<Word> arguments;
    std::shared_ptr<Team> team;
    Task* forker;

    /// A struct is passed on the stack, just as that many further arguments would be.
    template <size_t Count> [[gnu::noinline]] void call(int32_t* thread, int32_t* in_team) const {
        using Rest = std::array<Word, Count>;
        Rest rest{};
        std::copy(arguments.begin() + in_registers, arguments.end(), rest.begin());
        reinterpret_cast<void (*)(int32_t*, int32_t*, Word, Word, Word, Word, Rest)>(code)(
            thread, in_team, arguments[0], arguments[1], arguments[2], arguments[3], rest);
    }
};

void run_member(int32_t* thread, int32_t* in_team, const Fork* fork) {
    std::optional<Task> task;
    if (fork->forker != nullptr) {
        task.emplace(fork->team, *fork->forker,
                     reinterpret_cast<uintptr_t>(__builtin_frame_address(0)));
    }
    if (fork->arguments.size() <= Fork::few) {
        fork->call<Fork::few>(thread, in_team);
    } else {
        fork->call<Fork::many>(thread, in_team);
    }
}

/// Where the program leaves the number open, a CPU device starts one team and a GPU many. A second
/// team shows the races between teams.
void ask_for_two_teams(Origin* origin, const Task& task) {
    static const uint64_t room =
        parse_number(environment_value("KMP_TEAMS_THREAD_LIMIT").value_or(""))
            .value_or(sysconf(_SC_NPROCESSORS_ONLN));
    const uint64_t usual = real<"omp_get_max_threads", int>();
    const uint64_t threads =
        task.thread_limit != 0
            ? task.thread_limit
            : std::min<uint64_t>(
                  {usual, room / 2, static_cast<uint64_t>(real<"omp_get_thread_limit", int>())});
    if (task.asked_teams == 0 && threads != 0 && 2 * std::min(threads, usual) <= room &&
        real<"omp_get_max_teams", int>() == 0 && real<"omp_get_level", int>() == 0) {
        real<"__kmpc_push_num_teams">(origin, real<"__kmpc_global_thread_num", int32_t>(origin), 2,
                                      static_cast<int32_t>(threads));
    }
}

template <Symbol Name, bool IsLeague> void on_fork(Origin* origin, int32_t count, void* code, ...) {
    static auto* const start = runtime_function<void(Origin*, int32_t, void*, ...)>(Name.text());
    Fork fork{code, std::vector<Word>(std::clamp<size_t>(count, Fork::in_registers, Fork::many)),
              nullptr, Task::running()};
    va_list list;
    va_start(list, code);
    for (Word& argument : std::span(fork.arguments).first(std::min<size_t>(count, Fork::many))) {
        argument = va_arg(list, Word);
    }
    va_end(list);
    with_task([&](Task& task) {
        if (IsLeague) {
            ask_for_two_teams(origin, task);
        }
        fork.team = task.fork(IsLeague);
    });
    start(origin, 1, reinterpret_cast<void*>(run_member), &fork);
    with_task([&](Task& task) { task.join(*fork.team); });
}

/// The parallel regions whose `if` clause is false, innermost first.
struct SerialRegion {
    SerialRegion(Task& forker, uintptr_t frame) : team(forker.fork(false)) {
        task.emplace(team, forker, frame);
    }

    std::shared_ptr<Team> team;
    std::optional<Task> task;
};
thread_local std::forward_list<SerialRegion> serial_regions;

void begin_serial(Task& task, const Arguments& /*arguments*/, int32_t /*result*/) {
    task.asked_threads = 1;
    serial_regions.emplace_front(task, reinterpret_cast<uintptr_t>(__builtin_frame_address(0)));
}

void end_serial(Task& /*task*/, const Arguments& /*arguments*/, int32_t /*result*/) {
    const std::shared_ptr<Team> team = serial_regions.front().team;
    serial_regions.pop_front();
    Task::running()->join(*team);
}

/// Whether the directive has a `schedule` clause, or may have. The runtime is told the same for
/// schedule(static) as for none, but only that clause says which iterations share a thread.
bool may_state_schedule(const Origin* origin, uintptr_t caller) {
    static auto& known = lasting<Shared<std::map<uintptr_t, bool>>>();
    const auto all = known.lock();
    const auto [entry, fresh] = all->try_emplace(caller, true);
    if (fresh) {
        const Strings fields = split(origin->text, ";");
        const auto line =
            fields.size() >= 4 ? parse_number(fields[fields.size() - 2]) : std::nullopt;
        const std::string directive =
            directive_at(try_read_file(place_at(caller - 1).file).value_or(""), line.value_or(0));
        entry->second = !contains(directive, "omp") || contains(directive, "schedule(");
    }
    return entry->second;
}

template <Symbol Name>
void on_static_loop(Origin* origin, int32_t thread, int32_t schedule, Word last, Word lower,
                    Word upper, Word stride, Word step, Word chunk) {
    constexpr int32_t plain = 34;
    constexpr int32_t distribute_in_chunks = 91;
    constexpr int32_t plain_distribute = 92;
    const uintptr_t caller = OFFLOAD_CALLER;
    with_task([&](Task& task) { task.settle(); });
    real<Name>(origin, thread, schedule, last, lower, upper, stride, step, chunk);
    with_task([&](Task& task) {
        // The upper bits are modifiers.
        const int32_t kind = schedule & 0xff;
        const uint64_t size =
            task.sharers(kind == plain_distribute || kind == distribute_in_chunks).asked_size;
        if (size == 1) {
            return;
        }
        if (kind != plain && kind != plain_distribute) {
            task.begin_loop(Share::chunk, lower);
        } else if (size == 0 || !may_state_schedule(origin, caller)) {
            task.begin_loop(Share::iteration, upper);
        }
    });
}

void after_dispatch(Task& task, const Arguments& /*arguments*/, int32_t has_more) {
    if (task.sharers(false).asked_size == 1) {
        return;
    }
    if (has_more == 0) {
        task.end_loop();
    } else if (task.is_in_loop()) {
        task.next_share();
    } else {
        task.begin_loop(Share::chunk, 0);
    }
}

/// Makes the runtime combine the partial results under a lock, whatever the team's size. Its other
/// methods would hide a reduction that one team makes and the league does not.
template <Symbol Name>
int32_t on_reduce(const Origin* origin, int32_t thread, int32_t count, size_t size, void* values,
                  void* combine, void* lock) {
    Task* task = Task::running();
    if (task == nullptr) {
        return real<Name, int32_t>(origin, thread, count, size, values, combine, lock);
    }
    task->settle();
    Origin locked = *origin;
    locked.flags &= ~Origin::allows_atomic_reduction;
    const auto method = real<Name, int32_t>(&locked, thread, count, size, nullptr, nullptr, lock);
    task->acquire(task->sharers(true).reduction);
    return method;
}

void end_reduction(Task& task, const Arguments& /*arguments*/) {
    task.release(task.sharers(true).reduction);
}

void arrive(Task& task, const Arguments& /*arguments*/) {
    task.arrive_at_barrier();
}

void depart(Task& task, const Arguments& /*arguments*/, int32_t /*result*/) {
    task.leave_barrier();
}

void end_waiting_reduction(Task& task, const Arguments& arguments) {
    end_reduction(task, arguments);
    task.arrive_at_barrier();
}

void begin_broadcast(Task& task, const Arguments& /*arguments*/) {
    task.arrive_at_barrier();
    task.is_muted = true;
}

void end_broadcast(Task& task, const Arguments& /*arguments*/, int32_t /*result*/) {
    task.is_muted = false;
    task.leave_barrier();
}

template <uint64_t Task::* Setting, size_t Index>
void remember(Task& task, const Arguments& arguments) {
    task.*Setting = static_cast<uint32_t>(arguments[Index]);
}

template <size_t TeamsIndex> void remember_league(Task& task, const Arguments& arguments) {
    remember<&Task::asked_teams, TeamsIndex>(task, arguments);
    remember<&Task::thread_limit, TeamsIndex + 1>(task, arguments);
}

template <void (Task::*Member)()> void tell(Task& task, const Arguments& /*arguments*/) {
    (task.*Member)();
}

} // namespace

void add_team_hooks(Hooks& hooks) {
    hooks.add("__kmpc_fork_call", on_fork<"__kmpc_fork_call", false>);
    hooks.add("__kmpc_fork_teams", on_fork<"__kmpc_fork_teams", true>);
    surround<"__kmpc_serialized_parallel", nothing_before, begin_serial>(hooks);
    surround<"__kmpc_end_serialized_parallel", nothing_before, end_serial>(hooks);
    surround<"__kmpc_push_num_threads", remember<&Task::asked_threads, 2>>(hooks);
    surround<"__kmpc_push_num_threads_strict", remember<&Task::asked_threads, 2>>(hooks);
    surround<"omp_set_num_threads", remember<&Task::default_threads, 0>>(hooks);
    surround<"__kmpc_push_num_teams", remember_league<2>>(hooks);
    surround<"__kmpc_push_num_teams_51", remember_league<3>>(hooks);

    hooks.add("__kmpc_for_static_init_4", on_static_loop<"__kmpc_for_static_init_4">);
    hooks.add("__kmpc_for_static_init_4u", on_static_loop<"__kmpc_for_static_init_4u">);
    hooks.add("__kmpc_for_static_init_8", on_static_loop<"__kmpc_for_static_init_8">);
    hooks.add("__kmpc_for_static_init_8u", on_static_loop<"__kmpc_for_static_init_8u">);
    surround<"__kmpc_for_static_fini", tell<&Task::end_loop>>(hooks);
    surround<"__kmpc_dispatch_next_4", nothing_before, after_dispatch>(hooks);
    surround<"__kmpc_dispatch_next_4u", nothing_before, after_dispatch>(hooks);
    surround<"__kmpc_dispatch_next_8", nothing_before, after_dispatch>(hooks);
    surround<"__kmpc_dispatch_next_8u", nothing_before, after_dispatch>(hooks);

    surround<"__kmpc_barrier", arrive, depart>(hooks);
    surround<"__kmpc_cancel_barrier", arrive, depart>(hooks);
    surround<"__kmpc_copyprivate", begin_broadcast, end_broadcast>(hooks);
    hooks.add("__kmpc_reduce", on_reduce<"__kmpc_reduce">);
    hooks.add("__kmpc_reduce_nowait", on_reduce<"__kmpc_reduce_nowait">);
    surround<"__kmpc_end_reduce", end_waiting_reduction, depart>(hooks);
    surround<"__kmpc_end_reduce_nowait", end_reduction>(hooks);

    surround<"omp_get_thread_num", tell<&Task::learn_thread_number>>(hooks);
    surround<"omp_get_ancestor_thread_num", tell<&Task::learn_ancestors_numbers>>(hooks);
    surround<"omp_get_team_num", tell<&Task::learn_team_number>>(hooks);
}

} // namespace offload::agent::openmp::sanitized
