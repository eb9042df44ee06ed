#include "server/compiler/targets/effort.h"

#include "server/compiler/ir/marks.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace offload::compiler {

namespace {

/// Numbers of instructions.
struct Size {
    size_t function = 0;
    size_t block = 0;
};

constexpr Size large{.function = 8000, .block = 2500};
constexpr Size huge{.function = 50000, .block = 8000};
/// With longer lives for each instruction, allocating registers takes several times as long as all
/// the rest of a compilation.
constexpr uint64_t longest_mean_life = 64;

bool exceeds(const llvm::Function& function, const Size& size) {
    return function.getInstructionCount() > size.function ||
           llvm::any_of(function, [&](const auto& block) { return block.size() > size.block; });
}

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
    return exceeds(function, large);
}

bool is_huge(const llvm::Function& function) {
    return exceeds(function, huge);
}

Effort effort_for(const llvm::Module& module) {
    Effort effort = Effort::full;
    for (const llvm::Function& function : module) {
        if (is_large(function)) {
            if (is_huge(function) ||
                length_of_lives(function) > longest_mean_life * function.getInstructionCount()) {
                return Effort::none;
            }
            effort = Effort::limited;
        }
    }
    return effort;
}

std::unique_ptr<llvm::Module> split_off_helpers(llvm::Module& module) {
    // Helpers use nothing but imports, so no other symbol has to be shared.
    const auto is_helper = [](const llvm::GlobalValue* global) {
        return global->getName().starts_with(helper::prefix);
    };
    llvm::ValueToValueMapTy copies;
    std::unique_ptr<llvm::Module> helpers = llvm::CloneModule(module, copies, is_helper);
    for (llvm::Function& function : module) {
        if (is_helper(&function)) {
            function.deleteBody();
            for (llvm::Function* each :
                 {&function, llvm::cast<llvm::Function>(copies[&function])}) {
                each->setLinkage(llvm::Function::ExternalLinkage);
                each->setVisibility(llvm::Function::HiddenVisibility);
            }
        }
    }
    return helpers;
}

} // namespace offload::compiler
