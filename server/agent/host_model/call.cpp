#include "server/agent/host_model/call.h"

#include "server/agent/host_model/model.h"
#include "server/agent/host_model/transfers.h"
#include "server/agent/session/host_lines.h"
#include "server/agent/session/log.h"

namespace offload::agent {

namespace {
thread_local Call* innermost = nullptr;
} // namespace

Call::Call(const char* name, Weight weight, bool (*is_idle)()) : name_(name) {
    if (weight == Weight::full ||
        WatchPause::is_needed_by_light_call(weight == Weight::light_but_tells_of_completion)) {
        pause_.emplace(is_idle);
    }
    outer_ = std::exchange(innermost, this);
}

Call::~Call() {
    innermost = outer_;
}

Call& Call::current() {
    return *innermost;
}

void Call::blame(Finding finding) {
    is_explained_ = true;
    finding.locations.insert(finding.locations.begin(), host_location(stack(), "called"));
    report(std::move(finding));
}

void Call::report_failure(const std::string& status) {
    if (!is_explained_) {
        blame({.kind = FindingKind::invalid_argument,
               .message =
                   name_ + (" failed with " + status) + (detail_.empty() ? "" : ": " + detail_),
               .advice =
                   "The call had no effect. Correct its arguments, and check what it returns."});
    }
}

void lose_track() {
    stop_watching();
    const auto model = lock_host_model();
    for (const auto& [handle, queue] : model->queues) {
        for (const CommandPointer& end : queue.ends) {
            model->memory.order.mark_complete(*end);
        }
    }
    for (const BufferPointer& buffer : live_buffers(*model)) {
        mark_written({buffer, {{0, buffer->size}}});
        buffer->pixels = nullptr;
    }
    assume_written(model->memory, {});
    note("after a command that it did not see, gdb-offload took all memory for written, and no "
         "longer watched the host's accesses.");
}

} // namespace offload::agent
