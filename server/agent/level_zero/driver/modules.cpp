// Modules and kernels. The adapter has the code compiled, so this only answers questions about it.
#include "server/agent/level_zero/api/module_input.h"
#include "server/agent/level_zero/driver/objects.h"
#include "server/contracts/spirv.h"

namespace offload::agent::level_zero::driver {

namespace {

using ModuleHandle = ze_module_handle_t;
using KernelHandle = ze_kernel_handle_t;

struct ModuleState {
    std::vector<spirv::EntryPoint> kernels;
    /// Its SPIR-V, which also serves as a native binary; empty if it has several.
    std::string binary;
    spirv::Linkage linkage; ///< Its imports are only those that no link has resolved.

    void resolve_with(const ModuleState& other) {
        std::erase_if(linkage.imports,
                      [&](const auto& name) { return other.linkage.exports.contains(name); });
    }
};

struct KernelState {
    spirv::EntryPoint entry;
    ze_kernel_indirect_access_flags_t indirect_access = 0;
};

ModuleState& state_of(ModuleHandle module) {
    return *reinterpret_cast<ModuleState*>(module);
}

KernelState& state_of(KernelHandle kernel) {
    return *reinterpret_cast<KernelState*>(kernel);
}

/// Answers in the API's way for bytes: with their number, and with as many as fit in `*size`.
ze_result_t give_bytes(std::string_view bytes, size_t* size, void* to) {
    *size = to != nullptr && *size != 0 ? bytes.copy(static_cast<char*>(to), *size) : bytes.size();
    return ZE_RESULT_SUCCESS;
}

ze_result_t give_text(const std::string& text, size_t* size, char* to) {
    return give_bytes({text.c_str(), text.size() + 1}, size, to);
}

ze_result_t give_log(std::string text, ze_module_build_log_handle_t* log) {
    return log != nullptr ? create(std::move(text), "ze_module_build_log_handle_t", log)
                          : ZE_RESULT_SUCCESS;
}

ze_result_t create_module(ze_context_handle_t /*context*/, ze_device_handle_t /*device*/,
                          const ze_module_desc_t* description, ModuleHandle* module,
                          ze_module_build_log_handle_t* log) {
    ModuleState state;
    const std::vector<ModuleInput> inputs = inputs_of(*description);
    for (const ModuleInput& input : inputs) {
        if (input.bytes.empty()) {
            return input.bytes.data() == nullptr ? ZE_RESULT_ERROR_INVALID_NULL_POINTER
                                                 : ZE_RESULT_ERROR_INVALID_SIZE;
        }
        if (!spirv::is_complete(input.bytes)) {
            const bool is_native = description->format == ZE_MODULE_FORMAT_NATIVE;
            give_log(
                is_native
                    ? "gdb-offload's CPU device cannot run a GPU's native binary; give it SPIR-V."
                    : "The SPIR-V is truncated or damaged.",
                log);
            return is_native ? ZE_RESULT_ERROR_INVALID_NATIVE_BINARY
                             : ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
        }
        std::ranges::move(spirv::entry_points(input.bytes), std::back_inserter(state.kernels));
        state.binary = inputs.size() == 1 ? input.specialised() : "";
        spirv::Linkage linkage = spirv::linkage_of(input.bytes);
        state.linkage.imports.merge(linkage.imports);
        state.linkage.exports.merge(linkage.exports);
    }
    state.resolve_with(state);
    give_log("", log);
    return create(std::move(state), "ze_module_handle_t", module);
}

ze_result_t link_modules(uint32_t count, ModuleHandle* handles, ze_module_build_log_handle_t* log) {
    std::string missing;
    for (ModuleHandle module : std::span(handles, count)) {
        for (ModuleHandle other : std::span(handles, count)) {
            state_of(module).resolve_with(state_of(other));
        }
        for (const std::string& name : state_of(module).linkage.imports) {
            missing += "None of the modules defines " + name + ".\n";
        }
    }
    give_log(missing, log);
    return missing.empty() ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_MODULE_LINK_FAILURE;
}

ze_result_t create_kernel(ModuleHandle module, const ze_kernel_desc_t* description,
                          KernelHandle* kernel) {
    if (description->pKernelName == nullptr) {
        return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
    }
    if (!state_of(module).linkage.imports.empty()) {
        return ZE_RESULT_ERROR_INVALID_MODULE_UNLINKED;
    }
    const auto& kernels = state_of(module).kernels;
    const auto found =
        std::ranges::find(kernels, description->pKernelName, &spirv::EntryPoint::name);
    return found == kernels.end() ? ZE_RESULT_ERROR_INVALID_KERNEL_NAME
                                  : create(KernelState{*found}, "ze_kernel_handle_t", kernel);
}

ze_result_t describe_kernel(KernelHandle kernel, ze_kernel_properties_t* properties) {
    const spirv::EntryPoint& entry = state_of(kernel).entry;
    const uint32_t width =
        entry.required_sub_group_size != 0 ? entry.required_sub_group_size : usual_sub_group_size;
    return answer(properties, {.numKernelArgs = entry.parameters,
                               .requiredGroupSizeX = entry.required_group_size[0],
                               .requiredGroupSizeY = entry.required_group_size[1],
                               .requiredGroupSizeZ = entry.required_group_size[2],
                               .requiredSubgroupSize = entry.required_sub_group_size,
                               .maxSubgroupSize = width,
                               .maxNumSubgroups = max_group_size / width});
}

ze_result_t set_group_size(KernelHandle kernel, uint32_t x, uint32_t y, uint32_t z) {
    const std::array size{x, y, z};
    const auto& required = state_of(kernel).entry.required_group_size;
    const bool fits = std::ranges::min(size) > 0 && std::ranges::max(size) <= max_group_size &&
                      x * y * z <= max_group_size;
    return fits && (required[0] == 0 || required == size)
               ? ZE_RESULT_SUCCESS
               : ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION;
}

ze_result_t suggest_group_size(KernelHandle kernel, uint32_t x, uint32_t y, uint32_t z,
                               uint32_t* to_x, uint32_t* to_y, uint32_t* to_z) {
    constexpr uint32_t usual_group_size = 256;
    std::array size = state_of(kernel).entry.required_group_size;
    if (x == 0 || y == 0 || z == 0) {
        return ZE_RESULT_ERROR_INVALID_GLOBAL_WIDTH_DIMENSION;
    }
    if (uint32_t room = usual_group_size; size[0] == 0) {
        std::ranges::transform(std::array{x, y, z}, size.begin(), [&](uint32_t global) {
            uint32_t divisor = std::min(room, global);
            while (global % divisor != 0) {
                --divisor;
            }
            room /= divisor;
            return divisor;
        });
    }
    std::tie(*to_x, *to_y, *to_z) = std::tuple(size[0], size[1], size[2]);
    return ZE_RESULT_SUCCESS;
}

void add_kernels(Functions& table) {
    table.zeKernelCreate = create_kernel;
    table.zeKernelDestroy = destroy_any;
    table.zeKernelGetProperties = describe_kernel;
    table.zeKernelGetName = [](KernelHandle kernel, size_t* size, char* name) {
        return give_text(state_of(kernel).entry.name, size, name);
    };
    table.zeKernelSetGroupSize = set_group_size;
    table.zeKernelSuggestGroupSize = suggest_group_size;
    table.zeKernelSetArgumentValue = [](KernelHandle kernel, uint32_t index, auto...) {
        return index < state_of(kernel).entry.parameters
                   ? ZE_RESULT_SUCCESS
                   : ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX;
    };
    table.zeKernelSetIndirectAccess = [](KernelHandle kernel,
                                         ze_kernel_indirect_access_flags_t flags) {
        state_of(kernel).indirect_access = flags;
        return ZE_RESULT_SUCCESS;
    };
    table.zeKernelGetIndirectAccess = [](KernelHandle kernel,
                                         ze_kernel_indirect_access_flags_t* flags) {
        *flags = state_of(kernel).indirect_access;
        return ZE_RESULT_SUCCESS;
    };
    table.zeKernelSetGlobalOffsetExp = succeed;
    table.zeKernelSetCacheConfig = succeed;
    table.zeKernelSchedulingHintExp = succeed;
}

} // namespace

void add_modules(Functions& table) {
    add_kernels(table);
    table.zeModuleCreate = create_module;
    table.zeModuleDestroy = destroy_any;
    table.zeModuleDynamicLink = link_modules;
    // The adapter keeps the variables, and answers for those that exist.
    table.zeModuleGetGlobalPointer = [](auto...) { return ZE_RESULT_ERROR_INVALID_GLOBAL_NAME; };
    table.zeModuleGetProperties = [](ModuleHandle module, auto* properties) {
        const bool imports = !state_of(module).linkage.imports.empty();
        return answer(properties,
                      {.flags = imports ? uint32_t{ZE_MODULE_PROPERTY_FLAG_IMPORTS} : 0U});
    };
    table.zeModuleGetKernelNames = [](ModuleHandle module, uint32_t* count, const char** names) {
        const auto& kernels = state_of(module).kernels;
        return enumerate(count, names, kernels.size(), [&](const char*& name, uint32_t index) {
            name = kernels[index].name.c_str();
        });
    };
    table.zeModuleGetNativeBinary = [](ModuleHandle module, size_t* size, uint8_t* to) {
        const std::string& binary = state_of(module).binary;
        return binary.empty() ? ZE_RESULT_ERROR_UNSUPPORTED_FEATURE : give_bytes(binary, size, to);
    };
    table.zeModuleBuildLogGetString = [](ze_module_build_log_handle_t log, size_t* size,
                                         char* text) {
        return give_text(*reinterpret_cast<std::string*>(log), size, text);
    };
    table.zeModuleBuildLogDestroy = destroy_any;
}

} // namespace offload::agent::level_zero::driver
