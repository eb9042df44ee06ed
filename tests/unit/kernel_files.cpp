#include "tests/unit/kernel_files.h"

#include "client/results/results.h"

#include <numeric>

namespace offload::engine {

namespace {

constexpr size_t items = 64;

std::vector<Finding> as_reported(const std::list<Finding>& findings) {
    const TemporaryDirectory run(std::filesystem::temp_directory_path(), "findings-");
    ProcessLogWriter log(run.path(), "kernels", true);
    for (const Finding& finding : findings) {
        log.add(finding) = finding.count;
    }
    return client::read_results(run.path()).findings;
}

Ints run_kernel(Bench& bench, const std::shared_ptr<const Recipe>& program, const Kernel& kernel) {
    std::vector<Ints> buffers(3, Ints(items));
    std::iota(buffers[0].begin(), buffers[0].end(), 0);
    Launch launch = launch_of(program, kernel.name, items, 16, buffers);
    // One of the kernels asks for sub-groups of this size, and the others take any.
    launch.range.sub_group_size = kernel.uses_sub_groups ? 4 : 0;
    MemoryState memory;
    const TrackedLaunch tracked = TrackedLaunch::first(launch, memory);
    Buffer& fresh = *tracked.bindings.buffers[2];
    fresh.storage = std::make_shared<Storage>(fresh.size, false);
    bench.engine.run(launch, contents_of(buffers), bench.context, &tracked);
    return buffers[1];
}

} // namespace

std::shared_ptr<const Recipe> recipe_of_file(const std::string& file, const std::string& options) {
    const Path path = test::source(file);
    Recipe recipe = *recipe_of(
        "#line 1 \"" + file + "\"\n" + read_file(path),
        (file == "ordering.cl" || file == "together.cl" ? "-I. " : "-I. -cl-std=CL1.2 ") + options);
    recipe.directory = path.parent_path();
    return std::make_shared<const Recipe>(std::move(recipe));
}

FileRun run_kernels(const std::string& file, const FileOptions& options) {
    DebuggerState state;
    DebuggerLink debugger{state, [](Signal) {}};
    Bench bench(options.settings);
    bench.context.debugger = options.has_debugger ? &debugger : nullptr;
    const auto program =
        recipe_of_file(file, options.build_options + (options.faulty ? " -DBUG=1" : " -DBUG=0"));
    const Module& module = bench.engine.load(compiled(program, {.checks = options.settings.checks,
                                                                .fast = options.optimised,
                                                                .numeric = options.numeric}));
    FileRun run;
    for (const Kernel& kernel : module.manifest().kernels) {
        run.results[kernel.name] = run_kernel(bench, program, kernel);
    }
    run.findings = as_reported(bench.reports.findings);
    run.checked = bench.reports.counters().checked;
    return run;
}

bool is_about(const Finding& finding, const test::Expected& fault) {
    const auto names = [&](const std::string& place) {
        return std::ranges::any_of(finding.locations, [&](const Location& location) {
            return Path(describe(location.place)).filename() == place;
        });
    };
    return about(finding.kind).name == fault.kind && finding.kernel == fault.name &&
           std::ranges::all_of(fault.places, names);
}

} // namespace offload::engine
