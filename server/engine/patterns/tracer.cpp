#include "server/engine/patterns/tracer.h"

#include "server/base/error.h"
#include "server/engine/executor/executor.h"
#include "server/engine/patterns/launch_trace.h"

namespace offload::engine::patterns {

void Tracer::trace(const Run& asked, Workplace& workplace) {
    if (!asked.kernel.module->manifest().has_debug_info) {
        asked.note("some kernels have no debug info, so their accesses have no lines. Build with "
                   "-g -O0.");
    }
    const LoadedKernel* vectors = pacer_.vector_copy(asked);
    const Run run = asked.in(vectors != nullptr ? *vectors : asked.kernel);
    // A traced launch cannot be undone. A kernel that has a vector copy neither prints nor uses an
    // atomic's result, so the order of its groups makes no difference.
    const size_t threads = vectors != nullptr ? pacer_.threads(run) : 1;
    tables_.resize(std::max(tables_.size(), threads));

    const auto start = Pacer::Clock::now();
    LaunchTrace trace(run, std::span(tables_).first(threads));
    std::vector<Observer*> observers = trace.observers();
    if (threads == 1 || !runners_.run(run, observers)) {
        if (trace.has_begun()) {
            throw Error("one of its threads ran out of memory");
        }
        observers.resize(1);
        std::ranges::copy(run.context.observers, std::back_inserter(observers));
        execute(run, workplace, observers);
    }
    trace.save(true);
    pacer_.note_end(run, start, threads);
}

} // namespace offload::engine::patterns
