#include "server/agent/host_model/leaks.h"

#include "server/agent/host_model/model.h"
#include "server/agent/host_model/watch.h"
#include "server/agent/session/host_lines.h"
#include "server/agent/session/log.h"

#include <cxxabi.h>
#include <unistd.h>

namespace offload::agent {

namespace {

bool reports_buffers = false;
void (*other_search)(bool) = nullptr;
pid_t leak_checking_process = 0;
int exit_status = 0;

void report_leaks(const HostModel& model) {
    std::vector<BufferPointer> left = live_buffers(model);
    for (const auto& [address, allocation] : model.memory.allocations) {
        left.push_back(allocation);
    }
    std::ranges::sort(left, {}, [](const BufferPointer& buffer) { return buffer->serial; });
    for (const BufferPointer& buffer : left) {
        if (buffer->freed || buffer->may_leak || is_runtimes_own(buffer->created)) {
            continue;
        }
        report({.kind = FindingKind::leak,
                .message = buffer->noun() + " of " + count_of(buffer->size, "byte") +
                           " was never " + (buffer->is_allocation() ? "freed" : "released"),
                .advice = buffer->is_allocation()
                              ? "Free it when the last command that uses it has finished."
                              : "Call clReleaseMemObject when it is no longer needed.",
                .locations = {host_location(buffer->created, "created")},
                .buffer = BufferFacts{buffer->noun(), buffer->size}},
               false);
    }
}

void report_growing_counts(const HostModel& model) {
    for (const ObjectCounts::Source* source : model.objects.growing()) {
        if (!is_runtimes_own(source->stack)) {
            report({.kind = FindingKind::leak,
                    .message =
                        std::to_string(source->live) + " of the " +
                        count_of(source->made, source->kind.noun) +
                        " that this call made were never released, and their number kept growing",
                    .advice = "Call " + std::string(source->kind.release) +
                              " for each, when it is no longer needed.",
                    .locations = {host_location(source->stack, "created")}},
                   false);
        }
    }
}

void conclude_at_exit(void* /*unused*/) try {
    stop_watching();
    // A program that fails need not release anything, and a forked child owns nothing.
    const bool clean = getpid() == leak_checking_process && exit_status == 0;
    if (clean && reports_buffers) {
        report_leaks(*lock_host_model());
        report_growing_counts(*lock_host_model());
    }
    if (other_search != nullptr) {
        other_search(clean);
    }
    if (getpid() == leak_checking_process) {
        counters().finished = 1;
    }
} catch (const std::exception& error) {
    write_all(STDERR_FILENO,
              std::string("gdb-offload: leaks were not checked: ") + error.what() + "\n");
}

/// Libraries' destructors run together with this one. What is registered now runs after them all.
[[gnu::destructor]] void conclude_last() {
    if (leak_checking_process != 0) {
        abi::__cxa_atexit(conclude_at_exit, nullptr, nullptr);
    }
}

void await_exit() {
    leak_checking_process = getpid();
    on_exit([](int status, void*) { exit_status = status; }, nullptr);
}

} // namespace

void report_leaks_at_exit() {
    reports_buffers = true;
    await_exit();
}

void look_for_leaks_at_exit(void (*search)(bool clean)) {
    other_search = search;
    await_exit();
}

} // namespace offload::agent
