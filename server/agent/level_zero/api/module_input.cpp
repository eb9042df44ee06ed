#include "server/agent/level_zero/api/module_input.h"

#include "server/contracts/spirv.h"

namespace offload::agent::level_zero {

namespace {

std::string_view bytes_at(const uint8_t* data, size_t size) {
    return {reinterpret_cast<const char*>(data), data != nullptr ? size : 0};
}

} // namespace

std::string ModuleInput::specialised() const {
    std::map<uint32_t, std::string> values;
    if (constants != nullptr && constants->pConstantIds != nullptr &&
        constants->pConstantValues != nullptr) {
        // The API gives no sizes, so they come from the module.
        const std::map<uint32_t, size_t> sizes = spirv::constant_sizes(bytes);
        for (uint32_t index = 0; index < constants->numConstants; ++index) {
            const auto size = sizes.find(constants->pConstantIds[index]);
            if (const void* value = constants->pConstantValues[index];
                size != sizes.end() && value != nullptr) {
                values[size->first].assign(static_cast<const char*>(value), size->second);
            }
        }
    }
    return spirv::specialise(std::string(bytes), values);
}

std::vector<ModuleInput> inputs_of(const ze_module_desc_t& description) {
    const auto* program = find_extension<ze_module_program_exp_desc_t>(
        description.pNext, ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC);
    if (program == nullptr || program->count == 0 || program->pInputModules == nullptr ||
        program->inputSizes == nullptr) {
        return {{bytes_at(description.pInputModule, description.inputSize), description.pBuildFlags,
                 description.pConstants}};
    }
    std::vector<ModuleInput> inputs;
    inputs.reserve(program->count);
    for (uint32_t index = 0; index < program->count; ++index) {
        inputs.push_back({bytes_at(program->pInputModules[index], program->inputSizes[index]),
                          program->pBuildFlags != nullptr ? program->pBuildFlags[index] : nullptr,
                          program->pConstants != nullptr ? program->pConstants[index] : nullptr});
    }
    return inputs;
}

} // namespace offload::agent::level_zero
