#include "server/agent/level_zero/modules.h"

#include "server/agent/dispatch/sub_group_size.h"
#include "server/agent/host_model/call.h"
#include "server/agent/level_zero/api/module_input.h"
#include "server/agent/session/track.h"
#include "server/base/hash.h"
#include "server/contracts/spirv.h"

#include <unordered_map>

namespace offload::agent::level_zero {

/// The driver's module is destroyed with this record, which its kernels keep alive.
struct ModuleRecord {
    struct Build {
        Recipe recipe;
        std::string binary; ///< The hash of a native binary, which has no recipe.
        std::optional<PendingProgram> pending;
        const Module* copy = nullptr;
        /// Linking starts a new set. The program may still have pointers into the earlier ones.
        std::vector<std::shared_ptr<ModuleVariables>> variables;

        void start() {
            pending.emplace(recipe, binary);
            copy = nullptr;
        }
    };

    explicit ModuleRecord(ze_module_handle_t made) : handle(made) {}
    ModuleRecord(const ModuleRecord&) = delete;
    ModuleRecord& operator=(const ModuleRecord&) = delete;
    ~ModuleRecord() { next.zeModuleDestroy(handle); }

    ze_module_handle_t handle;
    std::vector<Unit> own_units;
    std::string flags;
    Shared<Build> build;
};

namespace {

using ModulePointer = std::shared_ptr<ModuleRecord>;

struct Records {
    std::unordered_map<ze_module_handle_t, ModulePointer> modules;
    std::unordered_map<ze_kernel_handle_t, std::shared_ptr<KernelRecord>> kernels;
};

auto records() {
    static auto& all = lasting<Shared<Records>>();
    return all.lock();
}

template <typename Map> auto look_up(const Map& map, typename Map::key_type handle) {
    const auto found = map.find(handle);
    return found != map.end() ? found->second : nullptr;
}

Strings kernel_names(ze_module_handle_t module) {
    uint32_t count = 0;
    next.zeModuleGetKernelNames(module, &count, nullptr);
    std::vector<const char*> names(count);
    return count > 0 &&
                   next.zeModuleGetKernelNames(module, &count, names.data()) == ZE_RESULT_SUCCESS
               ? Strings(names.begin(), names.end())
               : Strings();
}

/// It is finished only when a kernel is made, because the module may be linked with others first.
const Module& copy_of(ModuleRecord& module) {
    const auto build = module.build.lock();
    if (build->copy == nullptr) {
        build->copy =
            &std::exchange(build->pending, {}).value().finish(kernel_names(module.handle), false);
    }
    return *build->copy;
}

/// Launches of no interest run at full speed, whatever the SPIR-V was built for.
ze_result_t create_optimised(Context context, Device device, ze_module_desc_t description,
                             const ModuleInput& input, ze_module_handle_t* module,
                             ze_module_build_log_handle_t* log) {
    const std::string code = spirv::allow_optimisation(std::string(input.bytes));
    Strings words = split(input.flags != nullptr ? input.flags : "");
    std::erase_if(words,
                  [](const auto& word) { return word == "-g" || word == "-ze-opt-disable"; });
    const std::string flags = join(words, " ");
    description.pInputModule = reinterpret_cast<const uint8_t*>(code.data());
    description.pBuildFlags = flags.c_str();
    return next.zeModuleCreate(context, device, &description, module, log);
}

ze_result_t create_module(Context context, Device device, const ze_module_desc_t* description,
                          ze_module_handle_t* module, ze_module_build_log_handle_t* log) {
    if (description == nullptr || module == nullptr) {
        return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
    }
    std::error_code ignored;
    ModuleRecord::Build build{{.device = {.version = 300, .processor = Processor::other},
                               .directory = std::filesystem::current_path(ignored)}};
    const std::vector<ModuleInput> inputs = inputs_of(*description);
    for (const ModuleInput& input : inputs) {
        if (spirv::is_complete(input.bytes)) {
            build.recipe.units.push_back({Language::spirv, input.specialised()});
        } else {
            build.binary = content_hash(input.bytes);
        }
    }
    const bool is_plain_spirv = build.binary.empty() && description->pNext == nullptr;
    if (!build.binary.empty()) {
        build.recipe.units.clear();
    }
    build.start();
    const ze_result_t result =
        is_plain_spirv && !mode.on_cpu && !analysis().compares
            ? create_optimised(context, device, *description, inputs[0], module, log)
            : next.zeModuleCreate(context, device, description, module, log);
    if (result == ZE_RESULT_SUCCESS) {
        const auto record = std::make_shared<ModuleRecord>(*module);
        record->own_units = build.recipe.units;
        for (const ModuleInput& input : inputs) {
            record->flags += std::string(input.flags != nullptr ? input.flags : "") + " ";
        }
        build.variables = {std::make_shared<ModuleVariables>(context, std::vector{*module})};
        *record->build.lock() = std::move(build);
        records()->modules[*module] = record;
    }
    return result;
}

/// Our copy of each of the modules then holds the code of them all.
ze_result_t link_modules(uint32_t count, ze_module_handle_t* handles,
                         ze_module_build_log_handle_t* log) {
    const ze_result_t result = next.zeModuleDynamicLink(count, handles, log);
    std::vector<ModulePointer> modules;
    std::vector<Unit> units;
    for (ze_module_handle_t handle :
         std::span(handles, result == ZE_RESULT_SUCCESS && count > 1 ? count : 0)) {
        if (const ModulePointer module = look_up(records()->modules, handle);
            module && !module->own_units.empty()) {
            modules.push_back(module);
            std::ranges::copy(module->own_units, std::back_inserter(units));
        }
    }
    std::shared_ptr<ModuleVariables> variables;
    for (const ModulePointer& module : modules) {
        const auto build = module->build.lock();
        if (!variables) {
            variables = std::make_shared<ModuleVariables>(build->variables.back()->context(),
                                                          std::vector(handles, handles + count));
        }
        build->variables.push_back(variables);
        build->recipe.units = units;
        build->start();
    }
    return result;
}

/// A program that caches the binary may give it back in a later run, which can then find its
/// SPIR-V.
ze_result_t get_binary(ze_module_handle_t handle, size_t* size, uint8_t* binary) {
    const ze_result_t result = next.zeModuleGetNativeBinary(handle, size, binary);
    const ModulePointer module = look_up(records()->modules, handle);
    if (result == ZE_RESULT_SUCCESS && binary != nullptr && module && !module->own_units.empty() &&
        !mode.on_cpu) {
        track([&] {
            remember_binaries(module->build.lock()->recipe,
                              {content_hash({reinterpret_cast<const char*>(binary), *size})});
        });
    }
    return result;
}

ze_result_t get_global_pointer(ze_module_handle_t handle, const char* name, size_t* size,
                               void** pointer) {
    const ModulePointer module = look_up(records()->modules, handle);
    if (!module) {
        return next.zeModuleGetGlobalPointer(handle, name, size, pointer);
    }
    const Module& copy = copy_of(*module);
    const auto variables = module->build.lock()->variables.back();
    return variables->give_pointer(handle, copy, name, size, pointer);
}

/// Changes the driver's answer to agree with --sub-group-size.
void use_chosen_sub_groups(const LoadedKernel* copy, ze_kernel_properties_t& properties) {
    if (const uint32_t width = chosen_sub_group_size(copy)) {
        properties.maxNumSubgroups =
            properties.maxNumSubgroups * properties.maxSubgroupSize / width;
        properties.maxSubgroupSize = width;
    }
}

ze_result_t describe_kernel_for_program(ze_kernel_handle_t handle,
                                        ze_kernel_properties_t* properties) {
    const ze_result_t result = next.zeKernelGetProperties(handle, properties);
    if (const auto kernel = find_kernel(handle); kernel && result == ZE_RESULT_SUCCESS) {
        use_chosen_sub_groups(kernel->copy, *properties);
    }
    return result;
}

ze_result_t create_kernel(ze_module_handle_t handle, const ze_kernel_desc_t* description,
                          ze_kernel_handle_t* kernel) {
    const ze_result_t result = next.zeKernelCreate(handle, description, kernel);
    if (ModulePointer module = look_up(records()->modules, handle);
        result == ZE_RESULT_SUCCESS && module) {
        const auto record =
            std::make_shared<KernelRecord>(*kernel, description->pKernelName, std::move(module));
        records()->kernels[*kernel] = record;
    }
    return result;
}

/// Calls the driver, and records the change if the driver accepts it.
template <typename Real, typename Change>
ze_result_t set(ze_kernel_handle_t handle, const Real& real, const Change& change) {
    const auto kernel = find_kernel(handle);
    if (!kernel) {
        return real();
    }
    const auto settings = kernel->settings.lock();
    const ze_result_t result = real();
    if (result == ZE_RESULT_SUCCESS) {
        change(*settings);
    }
    return result;
}

/// Our driver does not know the sizes of parameters, so this tests them in its place.
bool has_wrong_size(ze_kernel_handle_t handle, uint32_t index, size_t size, const void* value) {
    const auto kernel = mode.on_cpu ? find_kernel(handle) : nullptr;
    if (!kernel || kernel->copy == nullptr ||
        index >= kernel->copy->kernel->declared_parameters()) {
        return false;
    }
    const Parameter& parameter = kernel->copy->kernel->parameters[index];
    const bool is_pointer = parameter.kind == ParameterKind::buffer && value != nullptr;
    const size_t taken = is_pointer ? sizeof(void*) : parameter.size;
    const bool is_wrong = (is_pointer || parameter.kind == ParameterKind::value) && size != taken;
    if (is_wrong && mode.checked) {
        Call::current().add_detail("argument " + std::to_string(index) + " was given " +
                                   count_of(size, "byte") + ", but the kernel takes " +
                                   std::to_string(taken));
    }
    return is_wrong;
}

ze_result_t set_argument(ze_kernel_handle_t kernel, uint32_t index, size_t size,
                         const void* value) {
    if (has_wrong_size(kernel, index, size, value)) {
        return ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE;
    }
    return set(
        kernel, [&] { return next.zeKernelSetArgumentValue(kernel, index, size, value); },
        [&](KernelSettings& settings) {
            settings.arguments.resize(std::max(settings.arguments.size(), size_t{index} + 1));
            KernelSettings::Given& given = settings.arguments[index].emplace(size);
            if (value != nullptr) {
                given.bytes.emplace(static_cast<const char*>(value), size);
            }
        });
}

/// What the program takes for device memory may be shared memory.
ze_kernel_indirect_access_flags_t widened(ze_kernel_indirect_access_flags_t flags) {
    const bool poses = !mode.on_cpu && (flags & ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE) != 0;
    return flags | (poses ? ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED : 0);
}

void apply(ze_kernel_handle_t kernel, const KernelSettings& wanted, const KernelSettings& current) {
    for (uint32_t index = 0; index < wanted.arguments.size(); ++index) {
        const auto& given = wanted.arguments[index];
        if (given && (index >= current.arguments.size() || current.arguments[index] != given)) {
            next.zeKernelSetArgumentValue(kernel, index, given->size,
                                          given->bytes ? given->bytes->data() : nullptr);
        }
    }
    if (const auto [x, y, z] = wanted.group_size;
        wanted.group_size != current.group_size && x != 0) {
        next.zeKernelSetGroupSize(kernel, x, y, z);
    }
    if (const auto [x, y, z] = wanted.offset; wanted.offset != current.offset) {
        next.zeKernelSetGlobalOffsetExp(kernel, x, y, z);
    }
    if (wanted.indirect_access != current.indirect_access) {
        next.zeKernelSetIndirectAccess(kernel, widened(wanted.indirect_access));
    }
}

} // namespace

KernelRecord::KernelRecord(ze_kernel_handle_t made, std::string kernel_name,
                           std::shared_ptr<ModuleRecord> module)
    : handle(made), name(std::move(kernel_name)), copy(copy_of(*module).find(name)),
      module_(std::move(module)), variables_(module_->build.lock()->variables.back()) {
    next.zeKernelGetProperties(handle, &properties);
    use_chosen_sub_groups(copy, properties);
}

ProgramVariables* KernelRecord::variables() const {
    return uses_variables(copy) ? &variables_->of(*copy->module) : nullptr;
}

const std::string& KernelRecord::build_flags() const {
    return module_->flags;
}

KernelRecord::~KernelRecord() {
    next.zeKernelDestroy(handle);
}

ze_result_t KernelRecord::with_settings(const KernelSettings& then,
                                        const std::function<ze_result_t()>& append) {
    const auto current = settings.lock();
    apply(handle, then, *current);
    const ze_result_t result = append();
    apply(handle, *current, then);
    return result;
}

std::shared_ptr<KernelRecord> find_kernel(ze_kernel_handle_t handle) {
    return look_up(records()->kernels, handle);
}

void intercept_modules(Functions& table) {
    table.zeModuleCreate = create_module;
    table.zeModuleDynamicLink = link_modules;
    table.zeModuleGetNativeBinary = get_binary;
    table.zeModuleDestroy = [](ze_module_handle_t module) {
        const auto record = records()->modules.extract(module);
        return record ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_ARGUMENT;
    };
    table.zeModuleGetGlobalPointer = get_global_pointer;
    table.zeKernelGetProperties = describe_kernel_for_program;
    table.zeKernelCreate = create_kernel;
    table.zeKernelDestroy = [](ze_kernel_handle_t kernel) {
        const auto record = records()->kernels.extract(kernel);
        return record ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_ARGUMENT;
    };
    table.zeKernelSetArgumentValue = set_argument;
    table.zeKernelSetGroupSize = [](ze_kernel_handle_t kernel, uint32_t x, uint32_t y, uint32_t z) {
        return set(
            kernel, [&] { return next.zeKernelSetGroupSize(kernel, x, y, z); },
            [&](KernelSettings& settings) { settings.group_size = {x, y, z}; });
    };
    table.zeKernelSetGlobalOffsetExp = [](ze_kernel_handle_t kernel, uint32_t x, uint32_t y,
                                          uint32_t z) {
        return set(
            kernel, [&] { return next.zeKernelSetGlobalOffsetExp(kernel, x, y, z); },
            [&](KernelSettings& settings) { settings.offset = {x, y, z}; });
    };
    table.zeKernelSetIndirectAccess = [](ze_kernel_handle_t kernel,
                                         ze_kernel_indirect_access_flags_t flags) {
        return set(
            kernel, [&] { return next.zeKernelSetIndirectAccess(kernel, widened(flags)); },
            [&](KernelSettings& settings) { settings.indirect_access = flags; });
    };
    table.zeKernelGetIndirectAccess = [](ze_kernel_handle_t kernel,
                                         ze_kernel_indirect_access_flags_t* flags) {
        return set(
            kernel, [&] { return next.zeKernelGetIndirectAccess(kernel, flags); },
            [&](const KernelSettings& settings) { *flags = settings.indirect_access; });
    };
}

} // namespace offload::agent::level_zero
