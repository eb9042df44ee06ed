#include "server/agent/level_zero/streams.h"

#include "server/agent/host_model/call.h"

namespace offload::agent::level_zero {

namespace {

using Role = Submission::Role;

void submit_order(const Stream& stream, const Step& step, const std::vector<Handle>& after,
                  Role role) {
    Submission(&stream, step.in_order, after, role).apply([](HostModel&) {});
}

/// Runs the step as a call of its own, so that findings name the line that appended it.
ze_result_t run_checked(const Step& step, Stream& stream) {
    Call call(step.call, Call::Weight::light, nullptr);
    call.was_recorded_at(step.stack);
    // A list starts its commands in order, so all later ones wait for these events too.
    if (!step.awaited.empty()) {
        submit_order(stream, step, {step.awaited.begin(), step.awaited.end()}, Role::barrier);
    }
    constexpr std::array roles{Role::work, Role::marker, Role::barrier};
    const Submission submission(&stream, step.in_order, {},
                                roles.at(static_cast<size_t>(step.kind)));
    const ze_result_t result = step.run(step, stream, &submission);
    if (!submission.command()->has_run()) {
        submission.apply([](HostModel&) {});
    }
    if (step.signals != nullptr) {
        submission.name_event(step.signals);
    }
    if (step.resets != nullptr) {
        forget_event(step.resets);
    }
    // The host can be watched only while the device is idle.
    if (stream.is_clear() && stream.obstacle.empty()) {
        stream.drain(UINT64_MAX);
    }
    return result;
}

} // namespace

Shared<Streams>::Access lock_streams() {
    static auto& streams = lasting<Shared<Streams>>();
    return streams.lock();
}

Stream* Streams::find(Handle handle) {
    const auto found = all.find(handle);
    return found != all.end() ? &found->second : nullptr;
}

bool Streams::is_promised(Event event) {
    return promised.contains(event) ||
           (has_outside_signals && next.zeEventQueryStatus(event) == ZE_RESULT_SUCCESS);
}

void Streams::hold(Stream& stream, StepPointer step) {
    stream.held.push_back(std::move(step));
    ++stream.submitted;
}

void Streams::release_first(Stream& stream) {
    const StepPointer step = std::move(stream.held.front());
    stream.held.pop_front();
    ++stream.released;
    ++changes;
    const ze_result_t result =
        mode.checked ? run_checked(*step, stream) : step->run(*step, stream, nullptr);
    stream.failure = stream.failure != ZE_RESULT_SUCCESS ? stream.failure : result;
    if (step->signals != nullptr && stream.obstacle.empty() &&
        (result == ZE_RESULT_SUCCESS || mode.on_cpu)) {
        promised.insert(step->signals);
    }
    promised.erase(step->resets);
}

void Streams::release_ready() {
    const auto is_ready = [&](Stream& stream) {
        return !stream.held.empty() && stream.is_clear() &&
               std::ranges::all_of(stream.held.front()->awaited,
                                   [&](Event event) { return is_promised(event); });
    };
    for (uint64_t before = changes - 1; std::exchange(before, changes) != changes;) {
        for (auto& [handle, stream] : all) {
            while (is_ready(stream)) {
                release_first(stream);
            }
        }
    }
    if (!when_none_is_held.empty() && std::ranges::all_of(all, [](auto& entry) {
            return entry.second.held.empty() && entry.second.is_clear();
        })) {
        for (auto& [handle, stream] : all) {
            stream.drain(UINT64_MAX);
        }
        for (const auto& work : std::exchange(when_none_is_held, {})) {
            work();
        }
    }
}

bool Streams::drain(Context context) {
    return std::ranges::all_of(all, [&](auto& entry) {
        Stream& stream = entry.second;
        return stream.context != context ||
               (stream.is_clear() && stream.drain(UINT64_MAX) == ZE_RESULT_SUCCESS);
    });
}

void after_all_commands(std::function<void()> work) {
    const auto streams = lock_streams();
    streams->when_none_is_held.push_back(std::move(work));
    streams->release_ready();
}

} // namespace offload::agent::level_zero
