#include "client/environment.h"

#include "client/openmp.h"
#include "server/contracts/locations.h"
#include "server/preflight/facts/selector.h"
#include "server/preflight/rules/rules.h"

namespace offload::client {

namespace {

using preflight::DeviceSelector;
using preflight::Facts;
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
    if (may_pose && !bars_gpus && program.selects_cpu && program.selects_gpu) {
        setup.preloads.push_back(helper_path("libgdb-offload-selector.so"));
    }
}

void set_up_agent(const Facts& facts, Setup& setup) {
    setup.environment["OPENCL_LAYERS"] = with_agent_layer(facts.variable("OPENCL_LAYERS"));
    if (facts.request.purpose != preflight::Purpose::debug) {
        setup.environment[variable::collector] = helper_path(agent_library);
        setup.environment["INTEL_LIBITTNOTIFY64"] = helper_path(agent_library);
        setup.environment["INTEL_ITTNOTIFY_GROUPS"] = "control,model";
    }
    // SYCL's disk cache would hand the runtime a binary, and we would never see the SPIR-V.
    setup.environment["SYCL_CACHE_PERSISTENT"] = "0";
    // PyOpenCL's cache would hide the source too, if a run without gdb-offload had filled it.
    setup.environment["PYOPENCL_NO_CACHE"] = "1";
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
    } else {
        steer_selector(facts, DeviceSelector(facts).through_opencl(), "OpenCL", setup);
    }
    set_up_openmp(facts, setup);
    return setup;
}

} // namespace offload::client
