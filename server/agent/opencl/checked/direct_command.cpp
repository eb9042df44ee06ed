#include "server/agent/opencl/checked/direct_command.h"

#include "server/agent/host_model/runtime_allocations.h"
#include "server/agent/opencl/events.h"
#include "server/agent/session/debugger.h"

#include <atomic>

namespace offload::agent::opencl::checked {

namespace {

/// In this time, the host's clock and the device's drift apart by less than it takes to wake a
/// thread.
constexpr std::chrono::milliseconds clock_lifetime(10);

/// It only goes up with the state's lock held.
std::atomic<size_t> runtime_works = 0;

Shared<DirectCommand::State>::Access direct_state() {
    static auto& state = lasting<Shared<DirectCommand::State>>();
    return state.lock();
}

/// A list that is not valid is left to the runtime, which knows the error for it.
bool has_nothing_to_await(const Waiting& waiting) {
    const auto is_complete = [&](cl_event event) {
        cl_int state = CL_QUEUED;
        return next.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state,
                                   nullptr) == CL_SUCCESS &&
               state == CL_COMPLETE &&
               info<cl_context>(next.clGetEventInfo, event, CL_EVENT_CONTEXT) ==
                   context_of(waiting.queue);
    };
    return (waiting.count == 0) == (waiting.list == nullptr) &&
           std::ranges::all_of(std::span(waiting.list, waiting.count), is_complete);
}

bool is_profiled(cl_command_queue queue) {
    return (info<cl_command_queue_properties>(next.clGetCommandQueueInfo, queue,
                                              CL_QUEUE_PROPERTIES) &
            CL_QUEUE_PROFILING_ENABLE) != 0;
}

} // namespace

RuntimeWork::RuntimeWork(cl_command_queue followed) {
    const auto state = direct_state();
    state->maps.give_back(followed);
    state->clock.forget();
    ++runtime_works;
}

RuntimeWork::~RuntimeWork() {
    --runtime_works;
}

void give_memory_back() {
    direct_state()->maps.give_back();
}

void give_host_pointers_back() {
    direct_state()->maps.give_back_host_pointers();
}

void end_direct_commands() {
    const auto state = direct_state();
    state->has_ended = true;
    state->maps.give_back();
}

bool is_kept(const Piece& piece, bool may_upgrade) {
    return direct_state()->maps.has(piece, may_upgrade);
}

cl_device_id DirectCommand::device() const {
    return info<cl_device_id>(next.clGetCommandQueueInfo, waiting_.queue, CL_QUEUE_DEVICE);
}

DirectCommand::DirectCommand(const Waiting& waiting) : state_(direct_state()), waiting_(waiting) {}

std::unique_ptr<DirectCommand> DirectCommand::begin(const Waiting& waiting,
                                                    std::span<const Piece> pieces) {
    // gdb reads buffers through the runtime, at any stop.
    if (debugger::attached() || !std::ranges::all_of(pieces, KeptMaps::can_keep) ||
        !has_nothing_to_await(waiting)) {
        return nullptr;
    }
    std::unique_ptr<DirectCommand> command(new DirectCommand(waiting));
    State& state = *command->state_;
    if (state.has_ended || runtime_works != 0) {
        return nullptr;
    }
    std::vector<Event> maps;
    command->contents_ = state.maps.reach(waiting.queue, pieces, maps);
    if (waiting.event == nullptr) {
        return command;
    }
    if (is_profiled(waiting.queue)) {
        if (!maps.empty()) {
            state.clock.set_by(command->device(), maps.back().get());
        }
        // With half of its lifetime left, the clock need not be set again within a short launch.
        state.clock.refresh(waiting.queue, command->device(), clock_lifetime / 2);
        command->queued_at_ = state.clock.now();
        if (!command->queued_at_) {
            return nullptr;
        }
    }
    command->event_ = Event(next.clCreateUserEvent(context_of(waiting.queue), nullptr));
    return command->event_.get() != nullptr ? std::move(command) : nullptr;
}

void DirectCommand::run(cl_command_type type, const PendingLaunch::Work& work) {
    migrate_to_host(context_of(waiting_.queue));
    std::optional<Times> times;
    if (queued_at_) {
        times = {*queued_at_, *state_->clock.now()};
    }
    const bool has_succeeded = work(contents_, false);
    if (times) {
        state_->clock.refresh(waiting_.queue, device(), clock_lifetime);
        times->end = std::max(times->start, *state_->clock.now());
    }
    if (waiting_.event != nullptr) {
        next.clSetUserEventStatus(event_.get(),
                                  has_succeeded ? CL_COMPLETE : CL_OUT_OF_HOST_MEMORY);
        disguise(event_.get(), waiting_.queue, type, has_succeeded ? times : std::nullopt);
        *waiting_.event = event_.release();
    }
}

} // namespace offload::agent::opencl::checked
