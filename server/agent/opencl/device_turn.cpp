#include "server/agent/opencl/device_turn.h"

#include "server/agent/host_model/runtime_allocations.h"
#include "server/agent/opencl/events.h"
#include "server/base/shared.h"

#include <map>

namespace offload::agent::opencl {

namespace {

std::shared_mutex& turn() {
    static auto& mutex = lasting<std::shared_mutex>();
    return mutex;
}

/// The program's queues, each with the number of references that the program has to it.
auto queues() {
    static auto& all = lasting<Shared<std::map<cl_command_queue, int>>>();
    return all.lock();
}

/// Returns whether the program has just given up its last reference.
bool count_references(cl_command_queue queue, int change) {
    const auto all = queues();
    const auto found = all->find(queue);
    if (found == all->end()) {
        return false;
    }
    found->second += change;
    return found->second == 0 && all->erase(queue) > 0;
}

cl_int release_queue(cl_command_queue queue) {
    track([&] {
        // The queue is finished now, because take_sole_turn cannot wait for it once it is released.
        if (count_references(queue, -1) && has_migrating_memory(context_of(queue)) && may_block()) {
            next.clFinish(queue);
        }
    });
    return next.clReleaseCommandQueue(queue);
}

} // namespace

SoleTurn take_sole_turn(cl_context context) {
    SoleTurn sole(turn());
    std::vector<QueueReference> held;
    for (const auto all = queues(); const auto& [queue, references] : *all) {
        if (context_of(queue) == context && next.clRetainCommandQueue(queue) == CL_SUCCESS) {
            held.emplace_back(queue);
        }
    }
    // A command may wait for one in another queue, so all are set going first.
    for (const auto call : {next.clFlush, next.clFinish}) {
        for (const QueueReference& queue : held) {
            call(queue.get());
        }
    }
    return sole;
}

std::shared_lock<std::shared_mutex> take_shared_turn() {
    // The holder of the sole turn may be waiting for this very callback to return.
    return is_in_callback() ? std::shared_lock<std::shared_mutex>() : std::shared_lock(turn());
}

cl_command_queue note_queue(cl_command_queue queue) {
    if (queue != nullptr) {
        track([&] { (*queues())[queue] = 1; });
    }
    return queue;
}

void intercept_queues(cl_icd_dispatch& table) {
    table.clCreateCommandQueue = [](auto... arguments) {
        return note_queue(next.clCreateCommandQueue(arguments...));
    };
    table.clCreateCommandQueueWithProperties = [](auto... arguments) {
        return note_queue(next.clCreateCommandQueueWithProperties(arguments...));
    };
    table.clRetainCommandQueue = [](cl_command_queue queue) {
        track([&] { count_references(queue, 1); });
        return next.clRetainCommandQueue(queue);
    };
    table.clReleaseCommandQueue = release_queue;
}

} // namespace offload::agent::opencl
