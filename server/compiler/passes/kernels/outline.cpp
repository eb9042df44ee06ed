#include "server/compiler/passes/kernels/outline.h"

#include "server/base/error.h"
#include "server/compiler/ir/reach.h"
#include "server/contracts/kernel_interface.h"

#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/SourceMgr.h>

namespace offload::compiler {

namespace {

/// Reads the bodies of the functions that `entry` can reach. Each round goes one call deeper.
Reach read_bodies(llvm::Function& entry) {
    while (true) {
        Reach reach(entry);
        bool has_grown = false;
        for (llvm::GlobalValue* global : reach.globals()) {
            has_grown |= global->isMaterializable();
            if (llvm::Error error = global->materialize()) {
                throw Error("LLVM cannot read its outline: " + llvm::toString(std::move(error)));
            }
        }
        if (!has_grown) {
            return reach;
        }
    }
}

void erase_all_but(llvm::Module& module, const Reach& reach) {
    for (llvm::GlobalValue& global : llvm::make_early_inc_range(module.global_values())) {
        if (!reach.globals().contains(&global)) {
            // Only others that are about to be erased can still use it.
            global.replaceAllUsesWith(llvm::PoisonValue::get(global.getType()));
            global.eraseFromParent();
        }
    }
}

} // namespace

void write_outline(const llvm::Module& module, const Path& file) {
    std::string bytes;
    llvm::raw_string_ostream stream(bytes);
    llvm::WriteBitcodeToFile(module, stream);
    write_file(file, bytes);
}

LoneKernel read_kernel(const Path& outline, uint32_t index, llvm::LLVMContext& context) {
    llvm::SMDiagnostic error;
    std::unique_ptr<llvm::Module> module =
        llvm::getLazyIRFileModule(outline.native(), error, context);
    if (!module) {
        throw Error("cannot read " + outline.string() + ": " + error.getMessage().str());
    }
    llvm::Function* entry = module->getFunction(entry_prefix + std::to_string(index));
    if (entry == nullptr) {
        throw Error("it is missing from " + outline.string());
    }
    erase_all_but(*module, read_bodies(*entry));
    module->setIsNewDbgInfoFormat(true);
    entry->setName(std::string(entry_prefix) + "0");
    return {std::move(module), entry};
}

} // namespace offload::compiler
