#include "server/compiler/frontends/reader.h"

#include "server/base/error.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/SourceMgr.h>

namespace offload::compiler {

namespace {

using ModulePointer = std::unique_ptr<llvm::Module>;

bool is_opaque(const llvm::Type* type) {
    return type->isTargetExtTy() || llvm::any_of(type->subtypes(), is_opaque);
}

bool uses_opaque_types(const llvm::Module& module) {
    for (const llvm::GlobalValue& global : module.global_values()) {
        if (is_opaque(global.getValueType())) {
            return true;
        }
    }
    for (const llvm::Function& function : module) {
        for (const llvm::Instruction& instruction : llvm::instructions(function)) {
            const auto* slot = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
            if (is_opaque(slot != nullptr ? slot->getAllocatedType() : instruction.getType())) {
                return true;
            }
        }
    }
    return false;
}

ModulePointer parse_module(const std::string& bytes, llvm::LLVMContext& context) {
    llvm::SMDiagnostic error;
    ModulePointer module = llvm::parseIR(llvm::MemoryBufferRef(bytes, "kernels"), error, context);
    if (!module) {
        throw Error("LLVM cannot read it: " + error.getMessage().str());
    }
    return module;
}

/// Replaces SPIR-V's opaque types, on which the x86 back end crashes, with plain pointers. LLVM
/// cannot change a type in place, so this edits the module's text. Quotes inside strings are
/// escaped there, so the search matches only types.
ModulePointer without_opaque_types(ModulePointer module) {
    std::string text;
    llvm::raw_string_ostream(text) << *module;
    std::string replaced;
    size_t start = 0;
    for (size_t at = 0; (at = text.find("target(\"spirv.", start)) != std::string::npos;) {
        replaced.append(text, start, at - start).append("ptr");
        start = text.find(')', at) + 1;
    }
    return parse_module(replaced.append(text, start), module->getContext());
}

/// llvm-spirv translates the flags of a barrier or an atomic with a switch, and marks values that
/// have no case, such as "no fence", as unreachable. This makes those values translate to 0.
void add_default_to_flag_translator(llvm::Function& function) {
    if (!function.getName().starts_with("__translate_spirv_")) {
        return;
    }
    for (llvm::BasicBlock& block : function) {
        if (llvm::isa<llvm::UnreachableInst>(block.getTerminator())) {
            block.getTerminator()->eraseFromParent();
            llvm::ReturnInst::Create(function.getContext(),
                                     llvm::Constant::getNullValue(function.getReturnType()),
                                     &block);
        }
    }
}

} // namespace

ModulePointer read_units(const std::vector<Path>& units, llvm::LLVMContext& context) {
    ModulePointer whole;
    for (const Path& path : units) {
        ModulePointer unit = parse_module(read_file(path), context);
        if (uses_opaque_types(*unit)) {
            unit = without_opaque_types(std::move(unit));
        }
        // Several units may define the same inline function, and weak linkage lets them link.
        for (llvm::Function& function : *unit) {
            add_default_to_flag_translator(function);
            if (!function.isDeclaration() && !function.hasLocalLinkage()) {
                function.setLinkage(llvm::GlobalValue::WeakAnyLinkage);
            }
        }
        if (!whole) {
            whole = std::move(unit);
        } else if (llvm::Linker::linkModules(*whole, std::move(unit))) {
            throw Error("its units could not be linked");
        }
    }
    if (!whole) {
        throw Error("it has no source");
    }
    return whole;
}

} // namespace offload::compiler
