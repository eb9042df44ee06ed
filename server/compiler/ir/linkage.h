#pragma once

#include <llvm/IR/Module.h>

namespace offload::compiler {

/// Hides all that the module defines, except `entry`, so that LLVM may remove what is not used.
inline void hide_symbols(llvm::Module& module, const llvm::Function* entry = nullptr) {
    for (llvm::GlobalObject& object : module.global_objects()) {
        if (!object.isDeclaration() && !object.getName().starts_with("llvm.")) {
            object.setVisibility(llvm::GlobalValue::DefaultVisibility);
            if (&object == entry) {
                object.setLinkage(llvm::GlobalValue::ExternalLinkage);
            } else if (!object.hasLocalLinkage()) {
                object.setLinkage(llvm::GlobalValue::InternalLinkage);
            }
            object.setComdat(nullptr);
        }
    }
}

} // namespace offload::compiler
