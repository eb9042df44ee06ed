// The variables that decide whether an Intel GPU stops.
#include "server/preflight/facts/selector.h"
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
    const DeviceSelector selector(facts);
    const std::string& setting = selector.setting();
    const char* id = "device-selector";
    const char* fix = "export ONEAPI_DEVICE_SELECTOR=level_zero:gpu";
    if (!selector.is_valid()) {
        return {id, Status::fail, setting + " names no backend", "BACKEND:DEVICES", fix};
    }
    if (!has_intel_gpu(facts)) {
        return skipped(id, setting.empty() ? no_intel_gpu : setting);
    }
    if (!selector.allows_gpus("level_zero")) {
        return {id,
                Status::fail,
                setting + " keeps SYCL off Level Zero GPUs",
                "the Level Zero backend; no breakpoint stops on the device under OpenCL",
                fix,
                {Route::intel}};
    }
    if (selector.allows_gpus("opencl") || setting.starts_with("SYCL_DEVICE_FILTER")) {
        return {
            id, Status::warn, setting.empty() ? "ONEAPI_DEVICE_SELECTOR is not set" : setting,
            "Level Zero alone, or SYCL may fall back to OpenCL without a word; gdb-offload sets it",
            "export ONEAPI_DEVICE_SELECTOR=" + shell_quote(selector.through_level_zero())};
    }
    return passed(id, setting);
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
        return family_of(card.device_id).is_max_series;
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
