#include "server/contracts/vendor_options.h"

namespace offload {

namespace {

bool is_on(const std::optional<std::string>& setting) {
    return setting && !contains(split("0 false False FALSE f F no No NO n N"), *setting) &&
           !setting->empty();
}

std::string of_intel_gpu(const Environment& environment) {
    std::string options = environment("IGC_ExtraOCLOptions").value_or("");
    // Newer drivers also accept the name of this debug setting with a prefix.
    for (const char* key : {"NEO_OCL_InjectInternalBuildOptions", "NEO_InjectInternalBuildOptions",
                            "InjectInternalBuildOptions"}) {
        if (const auto value = environment(key); value && is_on(environment("NEOReadDebugKeys"))) {
            return *value + " " + options;
        }
    }
    return options;
}

} // namespace

// NVIDIA's runtime and Mesa's Rusticl are missing here because they document no such variable.
VendorOptions vendor_options(std::string_view platform, const Environment& environment) {
    const auto value = [&](const char* name) { return environment(name).value_or(""); };
    const auto always = [](const std::string& options) {
        return VendorOptions{.for_building = options, .for_compiling = options};
    };
    if (platform == "Portable Computing Language") {
        return always(value("POCL_EXTRA_BUILD_FLAGS"));
    }
    if (platform == "AMD Accelerated Parallel Processing") {
        VendorOptions options = always(value("AMD_OCL_BUILD_OPTIONS_APPEND"));
        options.replacement = environment("AMD_OCL_BUILD_OPTIONS");
        return options;
    }
    if (platform == "Clover") {
        return {.for_building = value("CLOVER_EXTRA_BUILD_OPTIONS"),
                .for_compiling = value("CLOVER_EXTRA_COMPILE_OPTIONS")};
    }
    if (platform.starts_with("Intel") && platform.ends_with("Graphics")) {
        return always(of_intel_gpu(environment));
    }
    if (platform == "Intel(R) OpenCL" && is_on(environment("CL_CONFIG_USE_FAST_RELAXED_MATH"))) {
        return always("-cl-fast-relaxed-math");
    }
    return {};
}

} // namespace offload
