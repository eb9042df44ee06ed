#include "server/agent/host_model/queues.h"

#include "server/agent/host_model/call.h"
#include "server/agent/host_model/model.h"
#include "server/agent/session/track.h"

#include <thread>

namespace offload::agent {

namespace {

using SteadyClock = std::chrono::steady_clock;

/// Every thread must have been waiting for this long before it counts as a deadlock.
constexpr auto deadlock_patience = std::chrono::seconds(1);

/// Lets one thread submit at a time. A runtime may call the program back from inside the real call,
/// so a thread that holds the lock already does not take it again.
std::unique_lock<Mutex> take_turn() {
    static auto& turn = lasting<Mutex>();
    return turn.is_held_by_this_thread() ? std::unique_lock<Mutex>() : std::unique_lock(turn);
}

Commands commands_of(const HostModel& model, const std::vector<Handle>& events) {
    Commands commands;
    for (const Handle event : events) {
        if (const auto found = model.events.find(event); found != model.events.end()) {
            commands.push_back(found->second);
        }
    }
    return commands;
}

void drop_complete_ends(const HostModel& model, QueueRecord& queue) {
    std::erase_if(queue.ends,
                  [&](const CommandPointer& end) { return model.memory.order.is_complete(*end); });
}

bool is_held_up(const HostModel& model, const Commands& awaited) {
    return !model.unset_host_events.empty() && !std::ranges::all_of(awaited, &Command::has_run);
}

std::vector<HostEvent> events_before(const HostModel& model, const Commands& awaited) {
    std::vector<HostEvent> events;
    for (const auto& [handle, event] : model.unset_host_events) {
        const Command& earlier = *event;
        if (std::ranges::any_of(awaited, [&](const CommandPointer& command) {
                return model.memory.order.precedes(earlier, *command);
            })) {
            events.push_back({handle, earlier.stack});
        }
    }
    return events;
}

} // namespace

Submission::Submission(Handle queue, bool in_order, const std::vector<Handle>& after, Role role)
    : turn_(take_turn()) {
    command_->name = Call::current().name();
    command_->stack = Call::current().stack();
    const auto model = lock_host_model();
    QueueRecord& record = model->queues[queue];
    Commands earlier = role != Role::work && after.empty()
                           ? Commands(record.ends.begin(), record.ends.end())
                           : commands_of(*model, after);
    if (record.barrier) {
        earlier.push_back(record.barrier);
    }
    model->memory.order.add(command_, earlier);
    for (const CommandPointer& command : earlier) {
        record.ends.erase(command);
    }
    // A program that waits only for events would leave all of its commands here, so the complete
    // ones are dropped now and then.
    if (std::has_single_bit(record.ends.size())) {
        drop_complete_ends(*model, record);
    }
    record.ends.insert(command_);
    if (in_order || role == Role::barrier) {
        record.barrier = command_;
    }
}

void Submission::apply(std::function<void(HostModel&)> effect) const {
    const auto locked = lock_host_model();
    // If the effect has to wait, the thread that ends the wait runs it, and holds the lock at that
    // time.
    locked->memory.order.when_ready(
        command_, [&model = *locked, command = command_, effect = std::move(effect)] {
            model.memory.order.begin(command);
            track([&] { effect(model); });
        });
}

void Submission::name_event(Handle event) const {
    lock_host_model()->events[event] = command_;
}

void change_queue_references(Handle queue, int change) {
    const auto model = lock_host_model();
    int& references = model->queues[queue].references;
    references += change;
    if (references == 0) {
        model->queues.erase(queue);
    }
}

Commands last_commands_of(Handle queue) {
    const auto model = lock_host_model();
    QueueRecord& record = model->queues[queue];
    drop_complete_ends(*model, record);
    return {record.ends.begin(), record.ends.end()};
}

void forget_event(Handle event) {
    lock_host_model()->events.erase(event);
}

Commands commands_of(const std::vector<Handle>& events) {
    return commands_of(*lock_host_model(), events);
}

void mark_complete(const Commands& commands) {
    const auto model = lock_host_model();
    for (const CommandPointer& command : commands) {
        model->memory.order.mark_complete(*command);
    }
}

bool is_in_flight(const Command& command) {
    return !lock_host_model()->memory.order.is_complete(command);
}

bool can_run(const Command& command) {
    const auto model = lock_host_model();
    return command.can_run();
}

void add_host_event(Handle event) {
    const auto command = std::make_shared<Command>();
    command->stack = HostStack::capture();
    const auto model = lock_host_model();
    model->memory.order.add(command, {});
    model->events[event] = model->unset_host_events[event] = command;
}

void set_host_event(Handle event) {
    const auto model = lock_host_model();
    if (const auto unset = model->unset_host_events.extract(event)) {
        model->memory.order.mark_run(*unset.mapped());
    }
}

bool is_unset_host_event(Handle event) {
    return lock_host_model()->unset_host_events.contains(event);
}

std::vector<HostEvent> await_host_events(const Commands& awaited, bool (*is_idle)()) {
    std::vector<HostEvent> culprits;
    ++lock_host_model()->waiting_threads;
    auto pause = std::chrono::microseconds(20);
    for (auto active_at = SteadyClock::now();
         culprits.empty() && is_held_up(*lock_host_model(), awaited);) {
        const bool all_wait = lock_host_model()->waiting_threads == WatchPause::count();
        std::this_thread::sleep_for(pause);
        pause = std::min<decltype(pause)>(2 * pause, std::chrono::milliseconds(5));
        if (!all_wait || !is_idle() || !other_threads_are_blocked()) {
            active_at = SteadyClock::now();
        } else if (SteadyClock::now() - active_at > deadlock_patience) {
            culprits = events_before(*lock_host_model(), awaited);
        }
    }
    --lock_host_model()->waiting_threads;
    return culprits;
}

} // namespace offload::agent
