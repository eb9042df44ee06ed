// How the program offloads, and how it was built.
#include "server/contracts/llvm_versions.h"
#include "server/preflight/rules/rules.h"

namespace offload::preflight {

namespace {

std::string rebuild_command(const Program& program) {
    if (program.sycl) {
        return "icpx -fsycl -g -O0 ...";
    }
    return program.cuda ? "nvcc -g -G ..." : "rebuild it with -g -O0";
}

Check check_model(const Program& program) {
    const char* id = "program-model";
    if (!program.missing_libraries.empty()) {
        const uint64_t llvm = llvm_versions::of_library(program.missing_libraries[0]);
        const std::string fix =
            llvm != 0 ? fmt::format("export LD_LIBRARY_PATH=/usr/lib/llvm-{0}/lib, or link it "
                                    "with -Wl,-rpath,/usr/lib/llvm-{0}/lib",
                                    llvm)
                      : "install them, or add their directory to LD_LIBRARY_PATH";
        return {
            id,
            Status::fail,
            "the program cannot start without " + join(program.missing_libraries, ", "),
            "all of its libraries",
            program.sycl
                ? "source the compiler's setvars.sh, or add its lib directory to LD_LIBRARY_PATH"
                : fix,
            {Route::cpu, Route::host, Route::intel, Route::nvidia}};
    }
    if (program.adaptive_cpp) {
        return {id,
                Status::warn,
                adaptive_cpp_limit,
                "SYCL kernels that DPC++ has built",
                "icpx -fsycl -g -O0 ...",
                {Route::intel}};
    }
    Strings models;
    for (const auto& [used, name] : {std::pair{program.sycl, "SYCL"},
                                     {program.opencl, "OpenCL"},
                                     {program.cuda, "CUDA"},
                                     {program.openmp, "OpenMP offload"},
                                     {program.level_zero, "Level Zero"}}) {
        if (used) {
            models.emplace_back(name);
        }
    }
    if (models.empty()) {
        return {id, Status::warn, "the program is not linked with an offload runtime",
                "nothing, if it loads OpenCL or Level Zero at run time",
                "if it starts another program that does, debug that one"};
    }
    if (program.ahead_of_time && program.kernel_debug_info == Answer::unknown) {
        return {id,
                Status::fail,
                "the program's SYCL kernels were compiled ahead of time",
                "kernels as SPIR-V",
                "icpx -fsycl -fsycl-targets=spir64 -g -O0 ...",
                {Route::cpu, Route::host}};
    }
    Check check = passed(id, "the program uses " + join(models, " and "));
    if (program.needs_no_opencl()) {
        check.blocks = {Route::intel};
    } else if (!program.needs_spirv() && !program.opencl && !program.level_zero) {
        check.found += ", which the executor does not run";
        check.blocks = {Route::cpu, Route::host};
    }
    return check;
}

Check check_debug_info(const Program& program) {
    const char* id = "program-debug-info";
    if (program.kernel_debug_info == Answer::no) {
        return {id, Status::fail, "the program's kernels have no debug info",
                "debug info, to stop at a line", rebuild_command(program)};
    }
    if (program.kernel_debug_info == Answer::yes) {
        return passed(id, "the program's kernels have debug info");
    }
    if (program.host_debug_info == Answer::no) {
        return {id, Status::warn, "the program has no debug info",
                program.opencl ? "debug info for host frames; OpenCL C kernels need none"
                               : "debug info",
                rebuild_command(program)};
    }
    return program.host_debug_info == Answer::yes ? passed(id, "the program has debug info")
                                                  : skipped(id, "the program is a script");
}

Check check_optimisation(const Program& program) {
    const char* id = "program-optimisation";
    const char* what =
        program.kernel_debug_info == Answer::unknown ? "host code is" : "kernels are";
    if (program.optimised == Answer::unknown) {
        return skipped(id, "the program does not record it");
    }
    if (program.optimised == Answer::no) {
        return passed(id, fmt::format("the program's {} not optimised", what));
    }
    return {id, Status::warn, fmt::format("the program's {} optimised", what),
            "no optimisation, or lines and variables go missing", rebuild_command(program)};
}

Check check_openmp_device(const Facts& facts) {
    const char* id = "openmp-device";
    const char* needed = "a device with memory of its own, or mapping bugs do not show";
    const char* rebuild = "clang-19 -g -O0 -fopenmp -fopenmp-targets=x86_64-pc-linux-gnu ...";
    const std::set<Route> blocked =
        facts.program.needs_no_opencl() ? std::set{Route::cpu, Route::host} : std::set<Route>();
    switch (facts.program.openmp_build) {
    case OpenMpBuild::none:
        return skipped(id, "the program has no target regions");
    case OpenMpBuild::llvm_for_gpus:
        return {id,
                Status::fail,
                "the program's target regions were built for GPUs alone",
                "an image for the CPU too",
                rebuild,
                blocked};
    case OpenMpBuild::llvm_inline:
        return {id, Status::warn,
                "target regions fall back to the host, since the program was built without "
                "-fopenmp-targets",
                needed, rebuild};
    case OpenMpBuild::gnu:
        return {id, Status::warn,
                "target regions fall back to the host, unless libgomp finds a GPU", needed,
                "`gdb-offload check` finds stale mappings and leaks even so; for the rest, build "
                "with clang"};
    case OpenMpBuild::intel:
        return passed(id, "the program's target regions are SPIR-V kernels");
    default:
        break;
    }
    const uint64_t version = facts.program.llvm_version;
    if (llvm_versions::is_unknown(version)) {
        return {id,
                Status::fail,
                fmt::format("the program uses LLVM {}'s libomptarget, which this gdb-offload does "
                            "not know",
                            version),
                fmt::format("LLVM {} to {}", llvm_versions::oldest, llvm_versions::newest),
                llvm_versions::fix,
                blocked};
    }
    if (facts.request.device != DeviceChoice::cpu &&
        contains(Strings{"disabled", "DISABLED"}, facts.variable("OMP_TARGET_OFFLOAD"))) {
        return {
            id, Status::warn,
            "target regions fall back to the host, since OMP_TARGET_OFFLOAD disables offloading",
            needed, "unset OMP_TARGET_OFFLOAD, or use --device cpu"};
    }
    if (version != 0 && version < llvm_versions::oldest_checked) {
        return {
            id, Status::warn,
            fmt::format("target regions stop on LLVM's CPU device, but cannot be checked, since "
                        "LLVM {}'s libomptarget does not report its mappings",
                        version),
            "a newer runtime, for `check` and `info offload buffers`", llvm_versions::fix};
    }
    return passed(id, std::string("target regions can run on LLVM's CPU device; ") +
                          (facts.program.thread_sanitizer
                               ? "`check` finds races in this build, and mapping bugs in one "
                                 "without -fsanitize=thread"
                               : "to find races too, `check` a second build with -fsanitize=thread "
                                 "-shared-libsan"));
}

} // namespace

void check_program(const Facts& facts, Checks& checks) {
    for (const auto rule : {check_model, check_debug_info, check_optimisation}) {
        const Check check = rule(facts.program);
        checks.push_back(facts.program.path.empty() ? skipped(check.id, "no program was given")
                                                    : check);
    }
    checks.push_back(check_openmp_device(facts));
}

} // namespace offload::preflight
