#include "server/compiler/passes/debugging/gates.h"

#include "server/compiler/ir/builder.h"
#include "server/compiler/ir/debug_info.h"
#include "server/contracts/gate.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>

#include <set>

namespace offload::compiler {

void add_gates(llvm::Module& module) {
    module.appendModuleInlineAsm(std::string(".text\noffload_gate:\n.cfi_startproc\njmp *") +
                                 imports::gate + "@GOTPCREL(%rip)\n.cfi_endproc");
    auto* type = llvm::FunctionType::get(llvm::Type::getVoidTy(module.getContext()), false);
    auto* idle = llvm::InlineAsm::get(
        type, ".byte " + std::to_string(gate_idle) + "\n.long offload_gate - . - 4", "", true);
    auto* nop = llvm::InlineAsm::get(type, "nop", "", true);
    for (llvm::Function& function : module) {
        // A gate's call and gdb's switch to another work-item can push onto the stack at any point,
        // which would overwrite a red zone.
        function.addFnAttr(llvm::Attribute::NoRedZone);
        if (!is_user_code(function) || function.getSubprogram()->isOptimized()) {
            continue;
        }
        // gdb breaks at the first code of a line in each block of the source.
        std::set<std::pair<unsigned, const llvm::DIScope*>> started;
        for (llvm::Instruction& instruction : llvm::instructions(function)) {
            const llvm::DILocation* at = instruction.getDebugLoc().get();
            if (at == nullptr || at->getLine() == 0 ||
                llvm::isa<llvm::PHINode, llvm::AllocaInst>(instruction) ||
                !started.emplace(at->getLine(), at->getScope()).second) {
                continue;
            }
            Builder build(&instruction);
            build.CreateCall(idle)->setDebugLoc({});
            build.CreateCall(nop);
        }
    }
}

} // namespace offload::compiler
