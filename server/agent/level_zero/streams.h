// Decides when each stream's commands go to the device. There is no thread for this: each call
// that can let a command go on, or that waits for one, releases what it can.
#pragma once

#include "server/agent/level_zero/stream.h"
#include "server/base/shared.h"

#include <set>
#include <unordered_map>

namespace offload::agent::level_zero {

/// A command list that is not immediate. The driver gets its commands too, so that it can refuse
/// them at once, but its list runs only if we cannot repeat one of them.
struct Recording {
    std::vector<StepPointer> steps;
    bool in_order = false;
    bool is_closed = false;
    std::string unrepeatable_call;
    /// In a checked run, the last command of its latest execution, once the device has that.
    std::shared_ptr<CommandPointer> last_command;
};

struct FenceState {
    Queue queue = nullptr;
    /// It is signalled once its queue has ended so many steps. None means that it has been reset.
    std::optional<uint64_t> after;
    Commands commands; ///< The host has waited for these when it has seen the fence signalled.
};

/// One lock protects all of this. It is held while a command is given to the device, and while a
/// launch runs in the engine.
struct Streams {
    std::map<Handle, Stream> all; ///< By the handle of the queue or the immediate list.
    std::set<Handle> in_order;    ///< The immediate lists that run their commands in order.
    std::unordered_map<List, Recording> recordings;
    std::unordered_map<ze_fence_handle_t, FenceState> fences;
    std::set<Event> promised;
    std::vector<std::function<void()>> when_none_is_held;
    /// Another process or an unseen command may signal events, so no wait is known to be endless.
    bool has_outside_signals = false;
    std::string distrusted_call; ///< The program may append to lists through this, unseen.
    uint64_t changes = 0; ///< It goes up whenever a command is released or an event signalled.
    int waiting_threads = 0;

    Stream* find(Handle handle);
    bool is_promised(Event event);
    /// Adds the step to the stream. It does not release it.
    static void hold(Stream& stream, StepPointer step);
    /// Gives the device all commands that it can end without the program's help.
    void release_ready();
    /// Gives the device the stream's first command, whatever that waits for.
    void release_first(Stream& stream);
    /// Waits until the device has ended all that it has from the context. Returns false if it
    /// cannot.
    bool drain(Context context);
};

Shared<Streams>::Access lock_streams();
/// Calls `work` once no command that has been submitted so far is left to run.
void after_all_commands(std::function<void()> work);

} // namespace offload::agent::level_zero
