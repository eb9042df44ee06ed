#include "server/agent/level_zero/variables.h"

#include "server/agent/host_model/allocations.h"
#include "server/agent/host_model/model.h"

namespace offload::agent::level_zero {

ModuleVariables::~ModuleVariables() {
    for (const void* pointer : modelled_) {
        forget_allocation(*lock_host_model(), pointer);
    }
}

ProgramVariables& ModuleVariables::of(const Module& copy) {
    const auto find = [&](const std::string& name, uint64_t size) -> void* {
        for (ze_module_handle_t module : modules_) {
            size_t found = 0;
            void* address = nullptr;
            if (next.zeModuleGetGlobalPointer != nullptr &&
                next.zeModuleGetGlobalPointer(module, name.c_str(), &found, &address) ==
                    ZE_RESULT_SUCCESS &&
                found >= size) {
                return address;
            }
        }
        return nullptr;
    };
    const auto variables = variables_.lock();
    if (!*variables) {
        using Kind = ProgramVariables::Device;
        *variables = std::make_unique<ProgramVariables>(
            copy, mode.on_cpu ? Kind::executor : Kind::gpu, context_, find);
    }
    return **variables;
}

ze_result_t ModuleVariables::give_pointer(ze_module_handle_t module, const Module& copy,
                                          const char* name, size_t* size, void** pointer) {
    ze_result_t result = next.zeModuleGetGlobalPointer(module, name, size, pointer);
    const std::optional<uint32_t> index = name != nullptr ? of(copy).named(name) : std::nullopt;
    if (!index) {
        return result;
    }
    const ProgramVariables::Storage& storage = of(copy).storage(*index);
    void* address = mode.on_cpu ? storage.host : storage.device;
    if (mode.on_cpu) {
        result = ZE_RESULT_SUCCESS;
        if (size != nullptr) {
            *size = copy.manifest().program_variables[*index].declared.size;
        }
        if (pointer != nullptr) {
            *pointer = address;
        }
    }
    // The program's copies to that pointer are then checked like those to any device memory.
    if (mode.checked && storage.buffer && address != nullptr) {
        const auto model = lock_host_model();
        storage.buffer->address = reinterpret_cast<uintptr_t>(address);
        if (model->memory.allocations.try_emplace(storage.buffer->address, storage.buffer).second) {
            modelled_.push_back(address);
        }
    }
    return result;
}

} // namespace offload::agent::level_zero
