// Follows queues, events and the host's waits, which decide the order of commands.
#pragma once

#include "server/agent/host_model/vocabulary.h"
#include "server/base/mutex.h"

namespace offload::agent {

/// One command on its way into a queue. Other threads' commands wait meanwhile, so that the model
/// and the runtime see the same order.
class Submission {
public:
    /// A marker or a barrier with no events to wait for follows all that is in its queue. All later
    /// commands of the queue follow a barrier.
    enum class Role : uint8_t { work, marker, barrier };

    /// The command waits for the events in `after`.
    Submission(Handle queue, bool in_order, const std::vector<Handle>& after, Role role);

    [[nodiscard]] const CommandPointer& command() const { return command_; }
    /// Applies the command's effect to the model, once the commands that it waits for have been
    /// applied.
    void apply(std::function<void(HostModel&)> effect) const;
    /// The command has its place in the real queue, so other threads may submit theirs.
    void let_others_in() { turn_ = {}; }
    /// The program knows the command by this event from now on.
    void name_event(Handle event) const;

private:
    std::unique_lock<Mutex> turn_;
    CommandPointer command_ = std::make_shared<Command>();
};

/// Follows the program's references, since a new queue may get a released one's handle.
void change_queue_references(Handle queue, int change);
/// Waiting for a queue is waiting for these commands.
Commands last_commands_of(Handle queue);
/// The event no longer stands for any command.
void forget_event(Handle event);
Commands commands_of(const std::vector<Handle>& events);
/// The host has seen these commands end.
void mark_complete(const Commands& commands);
bool is_in_flight(const Command& command);
/// Whether no unset host event holds the command up.
bool can_run(const Command& command);

// A host event is one that the program sets itself, such as OpenCL's user event.

void add_host_event(Handle event);
void set_host_event(Handle event);
bool is_unset_host_event(Handle event);

struct HostEvent {
    Handle handle;
    HostStack created;
};
/// Waits until no host event holds up the commands, and then returns none. If all of the program's
/// threads are waiting and `is_idle` holds for the runtime, nobody will ever set the events, and it
/// returns them.
std::vector<HostEvent> await_host_events(const Commands& awaited, bool (*is_idle)());

} // namespace offload::agent
