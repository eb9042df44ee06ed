// The rules for debuggers, OpenCL runtimes and llvm-spirv.
#include "server/contracts/locations.h"
#include "server/preflight/rules/rules.h"

namespace offload::preflight {

namespace {

const std::set<Route> engine_routes{Route::cpu, Route::host};
constexpr uint64_t oldest_gdb = 13;

uint64_t major_version(const std::string& version) {
    // Some distributions put their name first.
    for (const std::string& word : split(version, " .-")) {
        if (const auto number = parse_number(word)) {
            return *number;
        }
    }
    return 0;
}

Check check_debugger(const char* id, const Debugger& debugger, const char* install,
                     const std::set<Route>& routes) {
    const std::string path = shell_quote(debugger.path);
    if (debugger.path.empty()) {
        return {id,
                Status::fail,
                shell_quote(debugger.name) + " was not found",
                "a debugger to run",
                install,
                routes};
    }
    if (debugger.python.empty()) {
        return {id,      Status::fail, path + " cannot run Python", "a gdb with Python",
                install, routes};
    }
    const std::string found =
        fmt::format("{} is gdb {} with Python {}", path, debugger.version, debugger.python);
    if (major_version(debugger.version) < oldest_gdb) {
        return {id, Status::fail, found, "gdb 13 or newer", install, routes};
    }
    if (!debugger.has_module) {
        return {id,
                Status::fail,
                found + ", but " + debugger.module_problem,
                "a plugin that loads in that gdb",
                debugger.module_fix,
                routes};
    }
    return passed(id, found);
}

Check check_platforms(const Facts& facts) {
    const char* id = "opencl-platforms";
    const OpenClProbe& probe = facts.opencl.arranged;
    const char* install = "sudo apt install ocl-icd-libopencl1 pocl-opencl-icd";
    if (!probe.failure.empty()) {
        return {
            id,
            Status::fail,
            "an OpenCL driver " + probe.failure,
            "drivers that start",
            "find it with clinfo, then reinstall it or move its file out of /etc/OpenCL/vendors",
            engine_routes};
    }
    if (probe.devices.empty()) {
        const bool hidden = !facts.variable("OCL_ICD_VENDORS").empty();
        return {id,
                Status::fail,
                probe.loader.empty() ? "there is no OpenCL loader" : "there is no OpenCL platform",
                "an OpenCL runtime",
                hidden ? "unset OCL_ICD_VENDORS, or point it at a runtime" : install,
                engine_routes};
    }
    Strings names;
    for (const OpenClProbe::Device& device : probe.devices) {
        names.push_back(
            fmt::format("{} ({}, {})", device.name, device.gpu ? "GPU" : "CPU", device.platform));
    }
    if (!facts.opencl.vendors.empty()) {
        return {id, Status::warn, join(names, "; ") + ", which is not registered with the loader",
                "the runtime registered; gdb-offload points the program at it",
                "export OCL_ICD_VENDORS=" + shell_quote(facts.opencl.vendors)};
    }
    return passed(id, join(names, "; "));
}

Check check_layers(const OpenCl& opencl) {
    const char* id = "opencl-layers";
    if (opencl.arranged.devices.empty()) {
        return skipped(id, "there is no OpenCL platform");
    }
    if (opencl.arranged.takes_layers && opencl.preloaded_loader.empty()) {
        return passed(id, opencl.arranged.loader + " takes layers");
    }
    const std::string found =
        opencl.as_is.loader + (opencl.as_is.drops_agent
                                   ? " starts layers in a way that this gdb-offload does not know"
                                   : " ignores OPENCL_LAYERS");
    if (opencl.arranged.takes_layers) {
        return {id, Status::warn, found, "a loader that takes layers; gdb-offload preloads one",
                "export LD_PRELOAD=" + opencl.preloaded_loader};
    }
    return {id,
            Status::fail,
            found,
            "a loader that takes layers, such as ocl-icd 2.3",
            "sudo apt install ocl-icd-libopencl1",
            engine_routes};
}

Check check_llvm_spirv(const Facts& facts) {
    if (!facts.llvm_spirv.empty()) {
        return passed("llvm-spirv", facts.llvm_spirv);
    }
    const bool needed = facts.program.needs_spirv() || facts.program.uses_only_level_zero();
    return {"llvm-spirv",
            needed ? Status::fail : Status::warn,
            "llvm-spirv-19 was not found",
            "llvm-spirv-19, to read SYCL kernels and other SPIR-V",
            llvm_spirv_fix,
            needed ? engine_routes : std::set<Route>()};
}

} // namespace

void check_tools(const Facts& facts, Checks& checks) {
    checks.push_back(check_debugger("gdb", facts.gdb,
                                    "sudo apt install gdb, or name one with --gdb", engine_routes));
    for (const Check& check :
         {check_platforms(facts), check_layers(facts.opencl), check_llvm_spirv(facts)}) {
        const bool needless = facts.program.needs_no_opencl() ||
                              (facts.program.uses_only_level_zero() && is_about_opencl(check));
        checks.push_back(needless ? skipped(check.id, "the program needs no OpenCL") : check);
    }
}

void check_vendor_debuggers(const Facts& facts, Checks& checks) {
    const char* install =
        "install Intel's Distribution for GDB, then: source /opt/intel/oneapi/setvars.sh";
    if (has_intel_gpu(facts)) {
        checks.push_back(check_debugger("gdb-oneapi", facts.gdb_oneapi, install, {Route::intel}));
        checks.push_back(facts.gdbserver_ze.empty()
                             ? Check{"gdbserver-ze",
                                     Status::fail,
                                     "gdbserver-ze was not found",
                                     "gdbserver-ze on PATH, beside gdb-oneapi or in "
                                     "INTELGT_AUTO_ATTACH_GDBSERVER_PATH",
                                     install,
                                     {Route::intel}}
                             : passed("gdbserver-ze", facts.gdbserver_ze));
    } else {
        checks.push_back(skipped("gdb-oneapi", no_intel_gpu, {Route::intel}));
        checks.push_back(skipped("gdbserver-ze", no_intel_gpu, {Route::intel}));
    }

    if (!facts.program.cuda) {
        checks.push_back(skipped("cuda-gdb", "no CUDA program was given", {Route::nvidia}));
    } else if (!facts.system.has_nvidia_gpu) {
        checks.push_back({"cuda-gdb",
                          Status::fail,
                          "the program uses CUDA, but /dev/nvidiactl is missing",
                          "an NVIDIA GPU and its driver",
                          "check the driver with: nvidia-smi",
                          {Route::nvidia}});
    } else {
        checks.push_back(
            check_debugger("cuda-gdb", facts.cuda_gdb,
                           "install the CUDA toolkit, and the libpython that its cuda-gdb asks for",
                           {Route::nvidia}));
    }
}

} // namespace offload::preflight
