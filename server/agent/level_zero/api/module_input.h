#pragma once

#include "server/agent/level_zero/api/functions.h"

namespace offload::agent::level_zero {

/// One of the pieces of code from which zeModuleCreate makes a module.
struct ModuleInput {
    std::string_view bytes;
    const char* flags = nullptr;
    const ze_module_constants_t* constants = nullptr;

    /// Its SPIR-V, with the constants' values written in.
    [[nodiscard]] std::string specialised() const;
};

/// There are several if the description has the extension for linking them.
std::vector<ModuleInput> inputs_of(const ze_module_desc_t& description);

} // namespace offload::agent::level_zero
