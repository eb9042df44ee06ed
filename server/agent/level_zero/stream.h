// A stream is a queue or an immediate command list: something that the device takes commands from.
//
// A command may wait for an event that the program signals only later. If the device had such a
// command, nobody could safely wait for the device, as a takeover must. So a stream holds a command
// back until each of its events is *promised*: signalled, or signalled by a command that the device
// has already. All that the device has then ends without the program's help.
#pragma once

#include "server/agent/host_model/queues.h"
#include "server/agent/level_zero/runtime.h"

#include <deque>

namespace offload::agent::level_zero {

class Stream;

/// One recorded command.
struct Step {
    /// What the command does to the order of those around it.
    enum class Kind : uint8_t {
        work,    ///< Nothing: without a barrier, the commands of a list may overlap.
        signal,  ///< It follows all earlier commands.
        barrier, ///< It follows all earlier commands, and all later ones follow it.
    };
    /// Gives the command to the device. The submission is null unless the program is checked.
    using Run =
        std::function<ze_result_t(const Step& step, Stream& stream, const Submission* submission)>;

    const char* call = "";
    Kind kind = Kind::work;
    Event signals = nullptr;
    std::vector<Event> awaited;
    Run run;
    /// For a command that the device gets as part of a whole list: tells gdb and the results of it.
    std::function<void(const Step& step, Stream& stream)> announce;
    Event resets = nullptr;
    bool in_order = false; ///< It comes from a list that runs its commands in order.
    HostStack stack;       ///< Where it was appended. It is kept only in a checked run.

    [[nodiscard]] uint32_t count() const { return awaited.size(); }
    [[nodiscard]] Event* events() const {
        return awaited.empty() ? nullptr : const_cast<Event*>(awaited.data());
    }
};

using StepPointer = std::shared_ptr<const Step>;

/// A copy of the list of events that a call was given. A null list is an empty one.
inline std::vector<Event> copy_events(const Event* events, uint64_t count) {
    return {events, events + (events != nullptr ? count : 0)};
}

class Stream {
public:
    /// An immediate list gives its commands to itself. For a queue, `list` is null, and the stream
    /// makes an immediate list of its own.
    Stream(Context context, Device device, const ze_command_queue_desc_t& description, List list);
    Stream(const Stream&) = delete;
    Stream& operator=(const Stream&) = delete;
    ~Stream();

    /// The immediate list through which its commands reach the device. Throws Error if there is
    /// none.
    List list();
    /// Waits up to `timeout` nanoseconds for all that the device has from this stream.
    ze_result_t drain(uint64_t timeout);
    /// Whether the device has ended the commands that it was given unseen, if there are any.
    bool is_clear();

    Context context;
    Device device;
    bool is_synchronous;
    std::deque<StepPointer> held;
    uint64_t submitted = 0; ///< With `released`, this numbers the steps, for fences.
    uint64_t released = 0;
    /// The device has commands that may wait for anything, so we can only ask whether they have
    /// ended.
    std::function<bool()> unseen_work_ended;
    /// If not empty, why no launch of this stream can be taken over at the moment.
    std::string obstacle;
    ze_result_t failure = ZE_RESULT_SUCCESS; ///< Of a command, until a call has told the program.

private:
    ze_command_queue_desc_t description_;
    List list_;
    bool owns_list_ = false;
    ze_event_pool_handle_t pool_ = nullptr;
    Event drained_ = nullptr;
    bool has_new_work_ = false;
    bool is_draining_ = false; ///< The device has a barrier that will signal `drained_`.
};

} // namespace offload::agent::level_zero
