// Each command that goes through the runtime wakes one of its threads, which costs more than a tiny
// launch does. So while the runtime has nothing to do, launches and small copies are direct: they
// run on the calling thread, and the runtime gets no command. Their buffers stay mapped for the
// next one, and go back before the runtime is given anything else.
#pragma once

#include "server/agent/dispatch/pending_launch.h"
#include "server/agent/opencl/device_clock.h"
#include "server/agent/opencl/kept_maps.h"
#include "server/base/shared.h"

namespace offload::agent::opencl::checked {

/// The queue of a clEnqueue function, and its last three parameters.
struct Waiting {
    cl_command_queue queue = nullptr;
    cl_uint count = 0;
    const cl_event* list = nullptr;
    cl_event* event = nullptr;
};

/// A command or callback of the program's that the runtime has yet to finish. No command is direct
/// while there is one.
class RuntimeWork {
public:
    /// Gives the runtime its memory back. `followed` is the work's queue, if that is in order.
    explicit RuntimeWork(cl_command_queue followed = nullptr);
    RuntimeWork(const RuntimeWork&) = delete;
    RuntimeWork& operator=(const RuntimeWork&) = delete;
    ~RuntimeWork();
};

/// Returns when the runtime has all of its memory back.
void give_memory_back();
/// Call this before the program learns that a command has ended. It may then free the memory behind
/// a buffer, which a later unmap would read.
void give_host_pointers_back();
/// The runtime is about to get a command whose end we will not see.
void end_direct_commands();
/// Whether a map of the piece is kept. If `may_upgrade`, any map of a part of it counts.
bool is_kept(const Piece& piece, bool may_upgrade);

class DirectCommand {
public:
    struct State {
        KeptMaps maps;
        DeviceClock clock;
        bool has_ended = false;
    };

    /// Brings the pieces within reach. Returns null if the command has to go through the queue.
    /// The caller must have the turn to submit.
    static std::unique_ptr<DirectCommand> begin(const Waiting& waiting,
                                                std::span<const Piece> pieces);
    /// Does the work, and makes the command's event if one is asked for.
    void run(cl_command_type type, const PendingLaunch::Work& work);

private:
    explicit DirectCommand(const Waiting& waiting);
    [[nodiscard]] cl_device_id device() const;

    Shared<State>::Access state_;
    Waiting waiting_;
    std::vector<std::byte*> contents_;
    Event event_;
    std::optional<cl_ulong> queued_at_; ///< Set if the command is profiled.
};

} // namespace offload::agent::opencl::checked
