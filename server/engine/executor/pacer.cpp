#include "server/engine/executor/pacer.h"

#include "server/base/error.h"
#include "server/contracts/vector_features.h"
#include "server/engine/executor/runners.h"
#include "server/engine/executor/schedule.h"

namespace offload::engine {

namespace {

/// A thread must get several times as much work as it takes to wake it and give it the launch.
constexpr std::chrono::microseconds least_work_per_thread(500);
/// A shorter launch would gain less from vectors than it costs to prepare for undoing it.
constexpr std::chrono::microseconds least_work_for_vectors(200);
/// A kernel gets a vector copy once its launches, with the next one, take so long.
constexpr std::chrono::milliseconds work_before_compiling(10);
/// This is the guess for a kernel that has never run.
constexpr std::chrono::nanoseconds usual_time_per_item(250);
/// Lanes that seldom stay together make a vector copy slower. After so many launches it is judged.
constexpr uint64_t trial_launches = 3;

bool suits_packs(const Run& run) {
    const Kernel& kernel = *run.kernel.kernel;
    const Size3& group = run.launch.range.local;
    // A trace compares 32 work-items at a time, and a pack must not straddle two such sets.
    const auto is_in_step = [&](uint64_t width) {
        return width % pack_lanes == 0 || pack_lanes % width == 0 || volume(group) == group[0];
    };
    const uint64_t last_width = run.launch.range.global[0] % group[0];
    static const bool has_instructions = !vector_features().empty();
    return has_instructions && group[0] >= pack_lanes / 2 && !kernel.uses_sub_groups &&
           !kernel.uses_atomic_or_volatile_result &&
           !run.kernel.module->compiled()->variant.varies &&
           std::ranges::count(kernel.parameters, ParameterKind::image, &Parameter::kind) == 0 &&
           (!run.context.settings.traces || (is_in_step(group[0]) && is_in_step(last_width)));
}

const LoadedKernel* compile_vector_copy(const LoadedKernel& kernel) try {
    Variant variant = kernel.module->compiled()->variant;
    variant.vectors = true;
    const LoadedKernel& copy = kernel.module->in_variant(kernel, variant);
    return copy.obstacle().empty() ? &copy : nullptr;
} catch (const Error&) {
    // The ordinary copy gives the same results.
    return nullptr;
}

} // namespace

bool Pacer::is_free(const Run& run) {
    // A debugger or another observer expects one work-group at a time. And once the host has moved
    // on, it may be using memory that undoing a parallel run would overwrite.
    const RunContext& context = run.context;
    return context.debugger == nullptr && context.observers.empty() && !context.host_has_moved_on &&
           !is_sampled(run);
}

bool Pacer::is_worth_vectors(const Run& run) {
    const Experience& own = kernels_[&run.kernel];
    const Seconds expected =
        (own.launches > 0 ? own.per_item : usual_time_per_item) * volume(run.launch.range.global);
    if (!own.vector_copy) {
        return expected >= least_work_for_vectors &&
               own.total + expected >= work_before_compiling && allowance_ > Seconds::zero();
    }
    const Experience& vectors = kernels_[*own.vector_copy];
    return expected >= least_work_for_vectors &&
           (vectors.launches < trial_launches || vectors.least_per_item < own.least_per_item);
}

const LoadedKernel* Pacer::vector_copy(const Run& run) {
    const VectorCode choice = run.context.settings.vector_code;
    if (choice == VectorCode::never || !is_free(run) ||
        (choice == VectorCode::if_worthwhile && !is_worth_vectors(run)) || !suits_packs(run)) {
        return nullptr;
    }
    std::optional<const LoadedKernel*>& copy = kernels_[&run.kernel].vector_copy;
    if (!copy) {
        const Clock::time_point start = Clock::now();
        copy = compile_vector_copy(run.kernel);
        allowance_ -= Clock::now() - start;
    }
    return kernels_[*copy].has_failed ? nullptr : *copy;
}

size_t Pacer::threads(const Run& run) {
    const Experience& experience = kernels_[&run.kernel];
    if (!is_free(run) || experience.has_failed) {
        return 1;
    }
    const Range& range = run.launch.range;
    const uint64_t jobs = run.context.settings.jobs;
    const auto worthwhile =
        static_cast<uint64_t>(experience.per_item * volume(range.global) / least_work_per_thread);
    const uint64_t wanted = jobs != 0        ? jobs
                            : worthwhile > 1 ? std::min(worthwhile, core_count())
                                             : 1;
    return std::min({wanted, volume(range.groups()), most_runners(run)});
}

void Pacer::note_end(const Run& run, Clock::time_point start, size_t threads) {
    const Seconds taken = Clock::now() - start;
    Experience& experience = kernels_[&run.kernel];
    experience.per_item = taken * threads / std::max<uint64_t>(1, volume(run.launch.range.global));
    experience.least_per_item = std::min(experience.least_per_item, experience.per_item);
    experience.total += taken * threads;
    ++experience.launches;
    allowance_ += taken;
    last_was_in_vector_copy_ = run.kernel.module->compiled()->variant.vectors;
}

} // namespace offload::engine
