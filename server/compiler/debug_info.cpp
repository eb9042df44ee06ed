#include "server/compiler/debug_info.h"

#include "server/common/files.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DebugProgramInstruction.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include <set>

namespace offload::compiler {

namespace {

/// Drops "constu N, swap, xderef", which names an address space and which gdb rejects.
llvm::DIExpression* without_address_space(llvm::DIExpression* expression) {
    using namespace llvm::dwarf;
    llvm::SmallVector<llvm::DIExpression::ExprOperand> kept;
    for (const auto& operation : expression->expr_ops()) {
        if (operation.getOp() == DW_OP_xderef && kept.size() >= 2) {
            kept.pop_back_n(2);
        } else {
            kept.push_back(operation);
        }
    }
    llvm::SmallVector<uint64_t> elements;
    for (const auto& operation : kept) {
        operation.appendToVector(elements);
    }
    return llvm::DIExpression::get(expression->getContext(), elements);
}

void prepare_globals(llvm::Module& module) {
    const auto prepare = [](llvm::DIGlobalVariableExpression* variable) {
        variable->replaceOperandWith(1, without_address_space(variable->getExpression()));
    };
    for (llvm::GlobalVariable& global : module.globals()) {
        llvm::SmallVector<llvm::DIGlobalVariableExpression*> variables;
        global.getDebugInfo(variables);
        llvm::for_each(variables, prepare);
    }
}

} // namespace

std::string file_of(const llvm::DIScope& scope) {
    return (Path(scope.getDirectory().str()) / scope.getFilename().str()).lexically_normal();
}

bool is_user_code(const llvm::Function& function) {
    const llvm::DISubprogram* info = function.getSubprogram();
    if (info == nullptr || info->isArtificial()) {
        return false;
    }
    const std::string file = file_of(*info);
    return !is_sycl_header(file) && !contains(file, "/include/c++/");
}

void prepare_debug_info(llvm::Module& module, Manifest& manifest) {
    module.setIsNewDbgInfoFormat(true);
    prepare_globals(module);
    std::set<std::string> files;
    for (llvm::Function& function : module) {
        for (llvm::Instruction& instruction : llvm::instructions(function)) {
            for (llvm::DbgVariableRecord& record :
                 llvm::filterDbgVars(instruction.getDbgRecordRange())) {
                record.setExpression(without_address_space(record.getExpression()));
            }
        }
        if (llvm::DISubprogram* info = function.getSubprogram()) {
            manifest.has_debug_info = true;
            if (is_user_code(function)) {
                files.insert(file_of(*info));
                manifest.optimised |= info->isOptimized();
            }
        }
    }
    manifest.files.assign(files.begin(), files.end());
}

} // namespace offload::compiler
