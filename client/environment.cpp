#include "client/environment.h"

#include "client/openmp.h"
#include "server/contracts/locations.h"
#include "server/preflight/facts/selector.h"
#include "server/preflight/rules/rules.h"

namespace offload::client {

namespace {

using preflight::DeviceSelector;
using preflight::Facts;
using preflight::LevelZeroDriver;
using preflight::Route;

/// Sets ONEAPI_DEVICE_SELECTOR to `value`, which selects the user's devices through the only
/// backend that the route supports. The user is told if this changes their own setting.
void steer_selector(const Facts& facts, const std::string& value, const std::string& backend,
                    Setup& setup) {
    if (value == facts.variable("ONEAPI_DEVICE_SELECTOR")) {
        return;
    }
    setup.environment["ONEAPI_DEVICE_SELECTOR"] = value;
    const std::string setting = DeviceSelector(facts).setting();
    if (!setting.empty() && (facts.program.sycl || !facts.program.offloads())) {
        setup.remarks.push_back("kernels are followed through " + backend + ", so " + setting +
                                " becomes " + value + ".");
    }
}

void set_up_cpu(const Facts& facts, const preflight::Decision& decision, Setup& setup) {
    const preflight::Program& program = facts.program;
    const bool may_pose = facts.request.may_pose;
    const DeviceSelector selector(facts);
    const bool bars_gpus = (program.sycl || !program.opencl) && !selector.allows_gpus();
    const bool wants_cpu =
        bars_gpus || (program.sycl && !program.selects_gpu && program.selects_cpu);
    const char* pose = wants_cpu ? "asked" : "auto";
    setup.environment[variable::pose] = may_pose ? pose : "never";
    setup.environment["ONEAPI_DEVICE_SELECTOR"] = selector.for_sole_device();
    // DPC++'s default allow-list rejects a CPU that poses as a GPU, because its driver version is
    // not a GPU's.
    setup.environment["SYCL_DEVICE_ALLOWLIST"] = "BackendName:opencl";
    setup.environment[variable::platform] = program.needs_spirv() ? decision.device.platform : "";
    if (may_pose && !bars_gpus && !decision.sycl_on_level_zero && program.selects_cpu &&
        program.selects_gpu) {
        setup.preloads.push_back(helper_path("libgdb-offload-selector.so"));
    }
}

/// A cache that a run without gdb-offload has filled would hand the runtime a binary, and we would
/// never see the source. The agent deals with some caches that have no switch.
void switch_off_binary_caches(Setup& setup) {
    setup.environment["SYCL_CACHE_PERSISTENT"] = "0";
    setup.environment["PYOPENCL_NO_CACHE"] = "1";
    setup.environment["OPENCV_OPENCL_CACHE_ENABLE"] = "0";
    // These caches are on only if their variable is set.
    for (const char* name :
         {"CLBLAS_CACHE_PATH", "CLFFT_CACHE_PATH", "GMX_OCL_GENCACHE", "VIENNACL_CACHE_PATH"}) {
        setup.environment[name] = std::nullopt;
    }
}

void set_up_agent(const Facts& facts, Setup& setup) {
    setup.environment["OPENCL_LAYERS"] = with_agent_layer(facts.variable("OPENCL_LAYERS"));
    if (facts.request.purpose != preflight::Purpose::debug) {
        setup.environment[variable::collector] = helper_path(agent_library);
        setup.environment["INTEL_LIBITTNOTIFY64"] = helper_path(agent_library);
        setup.environment["INTEL_ITTNOTIFY_GROUPS"] = "control,model";
    }
    switch_off_binary_caches(setup);
    // The agent's thread-local data comes out of a small reserve that the program's libraries need
    // too. Without more room, loading the agent could fail, or make a later dlopen fail.
    if (const std::string tunables = facts.variable("GLIBC_TUNABLES");
        !contains(tunables, "optional_static_tls")) {
        setup.environment["GLIBC_TUNABLES"] =
            tunables + (tunables.empty() ? "" : ":") + "glibc.rtld.optional_static_tls=2560";
    }
    // Mono normally detects null references through SIGSEGV, which we would take for a crash.
    if (const std::string options = facts.variable("MONO_DEBUG");
        !contains(options, "explicit-null-checks")) {
        setup.environment["MONO_DEBUG"] =
            options + (options.empty() ? "" : ",") + "explicit-null-checks";
    }
    if (!facts.opencl.vendors.empty()) {
        setup.environment["OCL_ICD_VENDORS"] = facts.opencl.vendors;
    }
    if (!facts.opencl.preloaded_loader.empty()) {
        setup.preloads.emplace_back(facts.opencl.preloaded_loader);
    }
}

void set_up_level_zero(const Facts& facts, LevelZeroDriver driver, Setup& setup) {
    const bool wraps = driver == LevelZeroDriver::vendor;
    const std::string wrapped = wraps ? facts.level_zero.gpu_driver : "";
    Strings drivers = wraps ? facts.level_zero.drivers : Strings();
    std::erase(drivers, wrapped);
    drivers.insert(drivers.begin(), helper_path(level_zero_library));
    setup.environment["ZE_ENABLE_ALT_DRIVERS"] = join(drivers, ",");
    setup.environment[variable::level_zero_driver] = wrapped;
    // A new loader would otherwise find the vendor's functions through its handles, and pass us by.
    setup.environment["ZE_ENABLE_LOADER_DRIVER_DDI_PATH"] = "0";
    // DPC++'s pools would hide the bounds of each allocation.
    setup.environment["UR_L0_DISABLE_USM_ALLOCATOR"] = "1";
    // A launch then happens in the call that submits it, and is not batched with later ones.
    if (facts.variable("UR_L0_USE_IMMEDIATE_COMMANDLISTS").empty() &&
        facts.variable("SYCL_PI_LEVEL_ZERO_USE_IMMEDIATE_COMMANDLISTS").empty()) {
        setup.environment["UR_L0_USE_IMMEDIATE_COMMANDLISTS"] = "1";
    }
    // We do not follow counter-based events, on which DPC++'s second Level Zero backend relies.
    // Either of the last two variables can turn that backend on.
    setup.environment["UR_L0_USE_DRIVER_COUNTER_BASED_EVENTS"] = "0";
    setup.environment["UR_LOADER_USE_LEVEL_ZERO_V2"] = "0";
    setup.environment["SYCL_UR_USE_LEVEL_ZERO_V2"] = "0";
}

void keep_sycl_on_level_zero(const Facts& facts, LevelZeroDriver driver, Setup& setup) {
    const DeviceSelector selector(facts);
    const bool on_cpu = driver == LevelZeroDriver::cpu;
    setup.environment.erase("ONEAPI_DEVICE_SELECTOR");
    steer_selector(facts, on_cpu ? selector.for_cpu_driver() : selector.for_gpu_driver(),
                   "Level Zero", setup);
    // The allow-list that the CPU route sets for OpenCL would hide Level Zero's devices.
    if (on_cpu || setup.environment.contains("SYCL_DEVICE_ALLOWLIST")) {
        setup.environment["SYCL_DEVICE_ALLOWLIST"] = "BackendName:level_zero|BackendName:opencl";
    }
}

void set_up_intel(const Facts& facts, Setup& setup) {
    setup.environment["ZET_ENABLE_PROGRAM_DEBUGGING"] = "1";
    setup.environment["INTELGT_AUTO_ATTACH_DISABLE"] = std::nullopt;
    steer_selector(facts, DeviceSelector(facts).through_level_zero(), "Level Zero", setup);
    if (facts.program.openmp) {
        setup.environment["OMP_TARGET_OFFLOAD"] = "MANDATORY";
    }
}

} // namespace

Setup setup_for(Route route, const Facts& facts, const preflight::Decision& decision) {
    Setup setup;
    setup.environment[variable::route] = name_of(route);
    if (route == Route::nvidia) {
        return setup;
    }
    setup.environment["SYCL_DEVICE_FILTER"] = std::nullopt;
    if (route == Route::intel) {
        set_up_intel(facts, setup);
        return setup;
    }
    set_up_agent(facts, setup);
    if (route == Route::cpu) {
        set_up_cpu(facts, decision, setup);
    }
    if (decision.level_zero != LevelZeroDriver::none) {
        set_up_level_zero(facts, decision.level_zero, setup);
    }
    if (decision.sycl_on_level_zero) {
        keep_sycl_on_level_zero(facts, decision.level_zero, setup);
    } else if (route == Route::host) {
        steer_selector(facts, DeviceSelector(facts).through_opencl(), "OpenCL", setup);
    }
    set_up_openmp(facts, setup);
    return setup;
}

} // namespace offload::client
