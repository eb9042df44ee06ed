// The variables that decide whether an Intel GPU stops.
#include "server/preflight/rules/rules.h"

#include <algorithm>

namespace offload::preflight {

namespace {

Check check_debugging_variable(const Facts& facts) {
    const std::string name = "ZET_ENABLE_PROGRAM_DEBUGGING";
    const std::string value = facts.variable(name);
    if (value == "1") {
        return passed("ze-debug-env", name + "=1");
    }
    Check check{"ze-debug-env", Status::fail, name + (value.empty() ? " is not set" : "=" + value),
                "exactly 1, but only for a GPU that can be debugged, since it hides any other; "
                "gdb-offload sets it when it stops on the device",
                "export " + name + "=1"};
    if (value.empty() && !has_intel_gpu(facts)) {
        check.status = Status::skip;
        check.found += std::string(", and ") + no_intel_gpu;
    }
    return check;
}

Check check_selector(const Facts& facts) {
    const Backends backends = selected_backends(facts);
    const char* id = "device-selector";
    const char* fix = "export ONEAPI_DEVICE_SELECTOR=level_zero:gpu";
    if (!backends.valid) {
        return {id, Status::fail, backends.setting + " names no backend", "BACKEND:DEVICES", fix};
    }
    if (!has_intel_gpu(facts)) {
        return skipped(id, backends.setting.empty() ? no_intel_gpu : backends.setting);
    }
    if (!backends.level_zero || !backends.gpu) {
        return {id,
                Status::fail,
                backends.setting + " keeps SYCL off Level Zero GPUs",
                "the Level Zero backend; no breakpoint stops on the device under OpenCL",
                fix,
                {Route::intel}};
    }
    if (backends.opencl || backends.setting.starts_with("SYCL_DEVICE_FILTER")) {
        return {
            id, Status::warn,
            backends.setting.empty() ? "ONEAPI_DEVICE_SELECTOR is not set" : backends.setting,
            "level_zero:gpu, or SYCL may fall back to OpenCL without a word; gdb-offload sets it",
            fix};
    }
    return passed(id, backends.setting);
}

/// A check that passes unless `name` is set to something that `harmful` rejects.
template <typename Harmful>
Check check_variable(const Facts& facts, const std::string& name, Check check, Harmful harmful) {
    const std::string value = facts.variable(name);
    if (value.empty()) {
        return passed(check.id, name + " is not set");
    }
    if (!harmful(value)) {
        return passed(check.id, name + "=" + value);
    }
    check.found = name + "=" + value + check.found;
    check.fix = "unset " + name;
    return check;
}

Check check_skipped_devices(const Facts& facts) {
    Strings names{"ZE_GDB_DO_NOT_ATTACH_TO_DEVICE", "ZE_GDB_DO_NOT_ATTACH_TO_SUB_DEVICE"};
    std::erase_if(names, [&](const std::string& name) { return facts.variable(name).empty(); });
    if (names.empty()) {
        return passed("gdb-skipped-devices", "ZE_GDB_DO_NOT_ATTACH_* is not set");
    }
    return {"gdb-skipped-devices", Status::warn,
            join(names, " and ") + " makes gdbserver-ze skip devices",
            "the debugger attached to the device that runs the kernel",
            "unset " + join(names, " ")};
}

Check check_openmp(const Facts& facts) {
    const char* id = "openmp-env";
    if (!facts.program.openmp) {
        return skipped(id, "the program does not use OpenMP offload");
    }
    if (facts.program.needs_no_opencl()) {
        return skipped(id, "the program does not use Intel's OpenMP runtime");
    }
    const auto upper = [&](const char* name) {
        std::string value = facts.variable(name);
        std::ranges::transform(value, value.begin(),
                               [](unsigned char letter) { return std::toupper(letter); });
        return value;
    };
    if (upper("LIBOMPTARGET_PLUGIN") == "OPENCL" || upper("LIBOMPTARGET_DEVICETYPE") == "CPU" ||
        upper("OMP_TARGET_OFFLOAD") == "DISABLED") {
        return {id,
                Status::fail,
                "the OpenMP variables keep target regions off Level Zero GPUs",
                "the Level Zero plugin and a GPU",
                "export OMP_TARGET_OFFLOAD=MANDATORY LIBOMPTARGET_PLUGIN=LEVEL0 "
                "LIBOMPTARGET_DEVICETYPE=GPU",
                {Route::intel}};
    }
    if (upper("OMP_TARGET_OFFLOAD") != "MANDATORY") {
        return {id, Status::warn, "OMP_TARGET_OFFLOAD is not MANDATORY",
                "MANDATORY, or regions may fall back to the host without a word",
                "export OMP_TARGET_OFFLOAD=MANDATORY"};
    }
    return passed(id, "OMP_TARGET_OFFLOAD=MANDATORY");
}

} // namespace

Backends selected_backends(const Facts& facts) {
    const bool old = facts.variable("ONEAPI_DEVICE_SELECTOR").empty();
    const std::string name = old ? "SYCL_DEVICE_FILTER" : "ONEAPI_DEVICE_SELECTOR";
    const std::string value = facts.variable(name);
    if (value.empty()) {
        return {};
    }
    const Strings terms = split(value, old ? "," : ";");
    // Terms that start with ! only take away.
    const bool all =
        std::ranges::all_of(terms, [](const std::string& term) { return term.starts_with('!'); });
    Backends backends{name + "=" + value, true, all, all, all};
    for (const std::string& term : terms) {
        const Strings parts = split(term, ":");
        backends.valid &= old || parts.size() > 1;
        const std::string backend = parts.empty() ? "" : parts.front();
        const std::string devices = parts.empty() ? "" : parts.back();
        const bool any = backend == "*" || backend == "gpu" || backend == "cpu";
        if (backend.starts_with('!')) {
            const bool gpus = devices == "*" || contains(devices, "gpu");
            backends.level_zero &= !(gpus && backend == "!level_zero");
            backends.opencl &= !(gpus && backend == "!opencl");
        } else {
            backends.level_zero |= any || contains(backend, "level_zero");
            backends.opencl |= any || backend == "opencl";
            backends.gpu |= devices != "cpu" && devices != "fpga";
        }
    }
    return backends;
}

void check_environment(const Facts& facts, Checks& checks) {
    checks.push_back(check_debugging_variable(facts));
    checks.push_back(check_selector(facts));
    checks.push_back(
        check_variable(facts, "INTELGT_AUTO_ATTACH_DISABLE",
                       {"auto-attach", Status::fail, ", so gdb-oneapi never attaches to the GPU",
                        "not set; gdb-offload unsets it"},
                       [](const std::string& value) { return value != "0"; }));
    checks.push_back(check_variable(facts, "ZE_AFFINITY_MASK",
                                    {"affinity-mask", Status::warn, "",
                                     "no mask; Intel's driver discourages one while debugging"},
                                    [](const std::string&) { return true; }));
    const bool max_gpu = std::ranges::any_of(facts.system.cards, [](const Card& card) {
        return contains(family_of(card.device_id).name, "Max");
    });
    checks.push_back(check_variable(
        facts, "ZEX_NUMBER_OF_CCS",
        {"compute-streamers", max_gpu ? Status::fail : Status::warn, "",
         "one compute streamer a device, on a Max GPU", "",
         max_gpu ? std::set{Route::intel} : std::set<Route>()},
        [](const std::string& value) {
            return std::ranges::any_of(split(value, ","), [](const std::string& term) {
                return parse_number(term.substr(term.find(':') + 1)) > 1U;
            });
        }));
    checks.push_back(check_skipped_devices(facts));
    checks.push_back(check_openmp(facts));
}

} // namespace offload::preflight
