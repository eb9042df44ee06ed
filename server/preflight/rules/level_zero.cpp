// What Level Zero's loader and driver said, with and without debugging.
#include "server/preflight/facts/selector.h"
#include "server/preflight/rules/rules.h"

#include <algorithm>

namespace offload::preflight {

namespace {

constexpr const char* install_driver =
    "sudo apt install libze-intel-gpu1   # from Intel's GPU repository";

std::string outcome_of(const LevelZeroProbe& probe) {
    if (!probe.failure.empty()) {
        return "the driver " + probe.failure;
    }
    Strings names;
    std::ranges::transform(probe.devices, std::back_inserter(names), &LevelZeroProbe::Device::name);
    if (probe.init_result == 0) {
        return names.empty() ? "Level Zero lists no GPU" : "Level Zero lists " + join(names, ", ");
    }
    static const std::map<uint32_t, std::string> meanings{
        {0x78000001, " (no driver, or no GPU is left)"},
        {0x70020000, " (the kernel's debug switch is off, or the GPU compiler is missing)"},
        {0x70010000, " (no permission for the device node)"}};
    const auto meaning = meanings.find(probe.init_result);
    return fmt::format("zeInit fails with {:#x}{}{}", probe.init_result,
                       meaning != meanings.end() ? meaning->second : "",
                       probe.messages.empty() ? "" : "; the driver says: " + probe.messages);
}

bool works(const LevelZeroProbe& probe) {
    return probe.failure.empty() && !probe.devices.empty();
}

/// Returns the fix for the first failed check of the GPU or its kernel driver, which is the likely
/// cause, or else `otherwise`.
std::string earlier_fix(const Checks& checks, const std::string& otherwise) {
    const auto cause = std::ranges::find_if(checks, [](const Check& check) {
        return check.status == Status::fail &&
               (check.id.starts_with("kernel-") || check.id.starts_with("gpu-") ||
                check.id == "device-node");
    });
    return cause != checks.end() ? cause->fix : otherwise;
}

Check check_loader(const Facts& facts) {
    if (!facts.level_zero.loader.empty()) {
        return passed("ze-loader", facts.level_zero.loader);
    }
    if (!has_intel_gpu(facts)) {
        return skipped("ze-loader", no_intel_gpu, {Route::intel});
    }
    return {"ze-loader",
            Status::fail,
            "libze_loader.so.1 was not found",
            "the Level Zero loader",
            "sudo apt install libze1",
            {Route::intel}};
}

Check check_init(const Facts& facts, const Checks& earlier) {
    const LevelZeroProbe& probe = facts.level_zero;
    if (works(probe)) {
        return passed("ze-init", outcome_of(probe));
    }
    constexpr uint32_t no_driver = 0x78000001;
    if (probe.loader.empty() ||
        (probe.failure.empty() && !has_intel_gpu(facts) && probe.init_result == no_driver)) {
        return skipped("ze-init", probe.loader.empty() ? "there is no loader" : no_intel_gpu,
                       {Route::intel});
    }
    const bool permission = probe.init_result == 0x70010000;
    return {"ze-init",
            Status::fail,
            outcome_of(probe),
            "a working Level Zero driver for the GPU",
            permission ? earlier_fix(earlier, "sudo usermod -aG render $USER") : install_driver,
            {Route::intel}};
}

Check check_debug_init(const Facts& facts, const Checks& earlier) {
    const char* id = "ze-debug-init";
    const LevelZeroProbe& probe = facts.level_zero_debugging;
    if (!works(facts.level_zero) && probe.failure.empty()) {
        return skipped(id, "Level Zero lists no GPU even without debugging", {Route::intel});
    }
    Check check{
        id,
        Status::fail,
        "with ZET_ENABLE_PROGRAM_DEBUGGING=1, " + outcome_of(probe),
        "every GPU still listed when debugging is on",
        earlier_fix(earlier, std::string(install_driver) + "; other builds lack debug support"),
        {Route::intel}};
    if (!works(probe)) {
        return check;
    }
    if (probe.devices.size() >= facts.level_zero.devices.size()) {
        return passed(id, check.found);
    }
    check.status = Status::warn;
    check.found += ", but without it " + outcome_of(facts.level_zero);
    check.blocks = {};
    return check;
}

Check check_attach(const Facts& facts, const Checks& earlier) {
    const char* id = "ze-debug-attach";
    const auto& devices = facts.level_zero_debugging.devices;
    if (devices.empty()) {
        return skipped(id, "there is no GPU to ask", {Route::intel});
    }
    const auto able = std::ranges::find(devices, true, &LevelZeroProbe::Device::can_attach);
    if (able != devices.end()) {
        return passed(id, "a debugger can attach to " + able->name);
    }
    return {id,
            Status::fail,
            "the driver lets no debugger attach to " + devices.front().name,
            "the debug switch, a family that can be debugged, and the GPU compiler's debug routine",
            earlier_fix(earlier, install_driver),
            {Route::intel}};
}

/// Checks which backend the program would use if it were started in the present environment.
Check check_backend(const Facts& facts, const Checks& earlier) {
    const char* id = "backend";
    const Program& program = facts.program;
    if (program.offloads() && !program.sycl) {
        if (program.level_zero || program.openmp) {
            return skipped(id, "the program chooses its own");
        }
        return skipped(id,
                       program.cuda
                           ? "the program uses CUDA"
                           : "the program uses OpenCL, which gdb-oneapi cannot stop on a GPU",
                       {Route::intel});
    }
    const DeviceSelector selector(facts);
    const bool selected = selector.allows_gpus("level_zero");
    const bool debugging = facts.variable("ZET_ENABLE_PROGRAM_DEBUGGING") == "1";
    if (selected && works(debugging ? facts.level_zero_debugging : facts.level_zero)) {
        return passed(id, "SYCL would use Level Zero");
    }
    if (!has_intel_gpu(facts)) {
        return skipped(id, std::string("SYCL would use OpenCL; ") + no_intel_gpu);
    }
    std::string found = "SYCL would use OpenCL, as " + selector.setting() + " says";
    if (selected) {
        found = selector.allows_gpus("opencl")
                    ? "Level Zero fails to initialise, so SYCL would fall back to OpenCL"
                    : "Level Zero fails to initialise, so SYCL would find no device";
    }
    return {id, Status::fail, found,
            "Level Zero; under OpenCL the kernel runs, but gdb-oneapi never stops in it",
            selected ? earlier_fix(earlier, install_driver)
                     : "export ONEAPI_DEVICE_SELECTOR=level_zero:gpu"};
}

} // namespace

Check check_loader_for_sycl(const Facts& facts) {
    // DPC++ 2025.3 has a copy of the loader's front end, which calls the installed loader's private
    // functions. It calls them in their present form from this version on.
    constexpr LevelZeroProbe::Version oldest{1, 18, 0};
    const LevelZeroProbe& probe = facts.level_zero;
    Check check{"ze-loader-version", Status::warn,
                "Level Zero's loader, libze_loader.so.1, was not found or cannot be loaded",
                fmt::format("version {}.{} or newer, for SYCL on Level Zero", oldest[0], oldest[1]),
                "micromamba create -p ~/level-zero -c conda-forge level-zero, and add "
                "~/level-zero/lib to LD_LIBRARY_PATH"};
    if (probe.loader.empty()) {
        return check;
    }
    const bool known = probe.version > LevelZeroProbe::Version{1, 0, 0};
    const std::string found =
        fmt::format("Level Zero's loader {} is {}", probe.loader,
                    known ? fmt::format("version {}.{}", probe.version[0], probe.version[1])
                          : "of an unknown version");
    if (probe.version >= oldest) {
        return passed(check.id, found);
    }
    check.found =
        found + (known ? ", which is too old for DPC++" : ", which may be too old for DPC++");
    return check;
}

void check_level_zero(const Facts& facts, Checks& checks) {
    checks.push_back(check_loader(facts));
    const bool wanted = has_intel_gpu(facts) || facts.program.level_zero ||
                        DeviceSelector(facts).asks_for_level_zero();
    checks.push_back(facts.program.sycl && wanted
                         ? check_loader_for_sycl(facts)
                         : skipped("ze-loader-version", "it matters only to SYCL on Level Zero"));
    for (const auto rule : {check_init, check_debug_init, check_attach, check_backend}) {
        checks.push_back(rule(facts, checks));
    }
}

} // namespace offload::preflight
