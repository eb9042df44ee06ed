#include "server/engine/engine.h"

#include "server/base/error.h"
#include "server/engine/checks/checker.h"
#include "server/engine/executor/executor.h"
#include "server/engine/patterns/tracer.h"

namespace offload::engine {

namespace {

/// This is enough for the largest work-group of most GPUs.
constexpr size_t stacks_kept_by_caller = 1024;

/// Whether the kernel can take the argument without reading past it or past its block.
bool fits(const Argument& argument, const Parameter& parameter, const std::vector<Block>& blocks) {
    if (argument.kind == Argument::Kind::block) {
        const Block* block = argument.block < blocks.size() ? &blocks[argument.block] : nullptr;
        return block != nullptr &&
               block->image.has_value() == (parameter.kind == ParameterKind::image) &&
               argument.offset <= block->size && argument.size <= block->size - argument.offset;
    }
    if (argument.kind == Argument::Kind::local_memory) {
        return parameter.kind == ParameterKind::local;
    }
    return parameter.kind == ParameterKind::value ? argument.bytes.size() == parameter.size
                                                  : parameter.kind != ParameterKind::image;
}

void validate(const Launch& launch, const Kernel& kernel) {
    if (volume(launch.range.local) == 0) {
        throw Error("its work-groups are empty");
    }
    const auto fits_here = [&](const Argument& argument, const Parameter& parameter) {
        return fits(argument, parameter, launch.blocks);
    };
    if (!std::ranges::equal(launch.arguments, kernel.parameters, fits_here)) {
        throw Error("its arguments do not fit its parameters");
    }
}

/// Locks `turn`, and returns the kernel with the code to run. Compiling that holds up other
/// launches only for a fast copy, which needs the turn.
const LoadedKernel& take_turn(std::unique_lock<Mutex>& turn, const LoadedKernel& kernel,
                              bool in_fast_copy) {
    const LoadedKernel* code = in_fast_copy ? nullptr : &kernel.module->with_code(kernel);
    turn.lock();
    code = in_fast_copy ? kernel.module->fast_copy(kernel) : code;
    if (code == nullptr) {
        throw Error("its optimised copy cannot be built");
    }
    return *code;
}

} // namespace

struct Engine::Parts {
    explicit Parts(const Path& scratch) : runners(scratch) {}

    Workplace workplace;
    Runners runners;
    Pacer pacer;
    Checker checker{runners, pacer};
    patterns::Tracer tracer{runners, pacer};
};

Engine::Engine(Path scratch)
    : scratch_(std::move(scratch)), parts_(std::make_unique<Parts>(scratch_)) {}

Engine::~Engine() = default;

const WorkItemIds& Engine::ids() const {
    return parts_->workplace.globals.ids;
}

const Module& Engine::load(Compiled compiled) {
    const Recipe* recipe = compiled.recipe.get();
    if (const auto modules = modules_.lock(); modules->contains(recipe)) {
        return *modules->at(recipe);
    }
    // No lock is held here: loading waits for any library's constructor, which may be launching.
    auto module = std::make_unique<Module>(std::make_shared<const Compiled>(std::move(compiled)),
                                           parts_->workplace.globals, scratch_);
    return *modules_.lock()->try_emplace(recipe, std::move(module)).first->second;
}

const LoadedKernel& Engine::kernel_of(const Launch& launch) {
    const auto modules = modules_.lock();
    const auto module = modules->find(launch.program.get());
    const LoadedKernel* kernel =
        module != modules->end() ? module->second->find(launch.kernel) : nullptr;
    if (kernel == nullptr) {
        throw Error("no kernel called " + launch.kernel + " is loaded for its program");
    }
    if (const std::string& obstacle = kernel->obstacle(); !obstacle.empty()) {
        throw Error(obstacle);
    }
    validate(launch, *kernel->kernel);
    return *kernel;
}

void Engine::prepare(const Launch& launch, bool in_fast_copy) {
    const LoadedKernel& kernel = kernel_of(launch);
    std::unique_lock turn(turn_, std::defer_lock);
    const LoadedKernel& code = take_turn(turn, kernel, in_fast_copy);
    parts_->workplace.reserve(launch.range, code);
}

RunOutcome Engine::run(const Launch& launch, Contents contents, const RunContext& context,
                       const TrackedLaunch* tracked) {
    if (contents.size() != launch.blocks.size()) {
        throw Error("the contents of its blocks are missing");
    }
    std::unique_lock turn(turn_, std::defer_lock);
    const Run run{launch, take_turn(turn, kernel_of(launch), context.in_fast_copy), contents,
                  context};
    Workplace& workplace = parts_->workplace;
    RunOutcome outcome;
    if (context.settings.checks != Checks::none) {
        MemoryState fresh;
        outcome.reached = parts_->checker.check(
            run, tracked != nullptr ? *tracked : TrackedLaunch::first(launch, fresh), workplace);
    } else if (context.settings.traces) {
        parts_->tracer.trace(run, workplace);
    } else {
        execute(run, workplace, context.observers);
    }
    outcome.in_vector_copy = context.settings.analyses() && parts_->pacer.last_was_in_vector_copy();
    workplace.stacks.keep_at_most(stacks_kept_by_caller);
    return outcome;
}

} // namespace offload::engine
