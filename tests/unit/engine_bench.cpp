#include "tests/unit/engine_bench.h"

#include "server/compiler/compile.h"
#include "server/contracts/locations.h"

#include <mutex>

namespace offload::engine {

std::shared_ptr<const Recipe> recipe_of(const std::string& source, const std::string& options) {
    return std::make_shared<const Recipe>(
        Recipe{.units = {{.text = "#line 1 \"k.cl\"\n" + source, .options = options}},
               .device = {.version = 200,
                          .default_standard = "CL2.0",
                          .extensions = {"cl_khr_fp64", "cl_khr_subgroups"},
                          .images = true},
               .directory = "/"});
}

namespace {

template <typename Job> CompileReply reply_to(const Job& job, bool is_outline = false) {
    static const TemporaryDirectory folder(std::filesystem::temp_directory_path(), "modules-");
    static std::map<std::string, CompileReply> built;
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    const auto [entry, fresh] = built.try_emplace(encode(CompilerJob(job)));
    if (CompileReply& reply = entry->second; fresh) {
        const TemporaryDirectory work(folder.path(), "build-");
        reply.manifest = compiler::compile(job, work.path());
        reply.module = folder.path() / (module_prefix + std::to_string(built.size()) + ".so");
        reply.is_outline = is_outline;
        std::filesystem::rename(work.path() / (is_outline ? "outline.bc" : "module.so"),
                                reply.module);
    }
    return entry->second;
}

} // namespace

Compiled compiled(const std::shared_ptr<const Recipe>& recipe, const Variant& variant) {
    // As in the agent, only the copy that gdb steps in is compiled as a whole.
    const CompileJob job{.recipe = *recipe, .variant = variant, .only_outline = variant.fast};
    return {.recipe = recipe,
            .reply = reply_to(job, job.only_outline),
            .compile_fast_copy = [recipe] { return compiled(recipe, {.fast = true}).reply; },
            .variant = variant,
            .compile_kernel = [](const KernelRequest& request) { return reply_to(request); }};
}

Launch launch_of(std::shared_ptr<const Recipe> program, std::string kernel, uint64_t items,
                 uint64_t group, const std::vector<Ints>& buffers) {
    Launch launch{
        std::move(program), std::move(kernel), {.global = {items, 1, 1}, .local = {group, 1, 1}}};
    for (const Ints& buffer : buffers) {
        const uint64_t size = buffer.size() * sizeof(int32_t);
        launch.arguments.push_back(Argument::in_block(launch.blocks.size(), 0, size));
        launch.blocks.push_back({size});
    }
    return launch;
}

std::vector<std::byte*> contents_of(std::vector<Ints>& buffers) {
    std::vector<std::byte*> contents(buffers.size());
    std::ranges::transform(buffers, contents.begin(), [](Ints& buffer) {
        return reinterpret_cast<std::byte*>(buffer.data());
    });
    return contents;
}

RunOutcome Bench::run(const Launch& launch, std::vector<Ints>& buffers,
                      const TrackedLaunch* tracked) {
    engine.load(
        compiled(launch.program, {context.settings.checks, optimised, context.settings.traces}));
    return engine.run(launch, contents_of(buffers), context, tracked);
}

} // namespace offload::engine
