#pragma once

#include "server/agent/dispatch/variables.h"
#include "server/agent/level_zero/runtime.h"
#include "server/base/shared.h"

namespace offload::agent::level_zero {

/// The program-scope variables of a module, or of several that are linked together.
class ModuleVariables {
public:
    ModuleVariables(Context context, std::vector<ze_module_handle_t> modules)
        : context_(context), modules_(std::move(modules)) {}
    ModuleVariables(const ModuleVariables&) = delete;
    ModuleVariables& operator=(const ModuleVariables&) = delete;
    ~ModuleVariables();

    [[nodiscard]] Context context() const { return context_; }
    /// `copy` is our copy of the modules.
    ProgramVariables& of(const Module& copy);
    /// Answers zeModuleGetGlobalPointer for one of the modules.
    ze_result_t give_pointer(ze_module_handle_t module, const Module& copy, const char* name,
                             size_t* size, void** pointer);

private:
    Context context_;
    std::vector<ze_module_handle_t> modules_;
    Shared<std::unique_ptr<ProgramVariables>> variables_;
    std::vector<const void*> modelled_; ///< The host model's lock protects it.
};

} // namespace offload::agent::level_zero
