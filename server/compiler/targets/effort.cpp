#include "server/compiler/targets/effort.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Module.h>

namespace offload::compiler {

namespace {

constexpr unsigned large_instructions = 8000;
/// With longer lives for each instruction, allocating registers takes several times as long as all
/// the rest of a compilation.
constexpr uint64_t longest_mean_life = 64;

/// Adds up, for all values, about how many blocks lie between the value and its last use.
uint64_t length_of_lives(const llvm::Function& function) {
    llvm::DenseMap<const llvm::BasicBlock*, uint64_t> numbers;
    for (const llvm::BasicBlock* block :
         llvm::ReversePostOrderTraversal<const llvm::Function*>(&function)) {
        numbers.try_emplace(block, numbers.size());
    }
    uint64_t length = 0;
    for (const auto& [block, first] : numbers) {
        for (const llvm::Instruction& value : *block) {
            uint64_t last = first;
            for (const llvm::User* user : value.users()) {
                last = std::max(last,
                                numbers.lookup(llvm::cast<llvm::Instruction>(user)->getParent()));
            }
            length += last - first;
        }
    }
    return length;
}

} // namespace

bool is_large(const llvm::Function& function) {
    return function.getInstructionCount() > large_instructions;
}

Effort effort_for(const llvm::Module& module) {
    Effort effort = Effort::full;
    for (const llvm::Function& function : module) {
        if (is_large(function)) {
            if (length_of_lives(function) > longest_mean_life * function.getInstructionCount()) {
                return Effort::none;
            }
            effort = Effort::limited;
        }
    }
    return effort;
}

} // namespace offload::compiler
