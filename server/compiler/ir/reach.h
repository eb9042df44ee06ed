#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>

namespace offload::compiler {

/// The functions and variables that a kernel can reach, including the kernel itself.
class Reach {
public:
    explicit Reach(llvm::Function& kernel) {
        globals_.insert(&kernel);
        // NOLINTNEXTLINE(modernize-loop-convert): the set grows meanwhile.
        for (size_t index = 0; index < globals_.size(); ++index) {
            if (auto* function = llvm::dyn_cast<llvm::Function>(globals_[index])) {
                for (llvm::Instruction& instruction : llvm::instructions(*function)) {
                    follow(instruction);
                }
            } else {
                follow(*globals_[index]);
            }
        }
    }

    [[nodiscard]] bool has(llvm::StringRef name) const {
        return llvm::any_of(globals_,
                            [&](const auto* global) { return global->getName() == name; });
    }
    [[nodiscard]] const auto& globals() const { return globals_; }

private:
    void follow(llvm::User& user) {
        for (llvm::Value* operand : user.operand_values()) {
            if (auto* global = llvm::dyn_cast<llvm::GlobalValue>(operand)) {
                globals_.insert(global);
            } else if (auto* constant = llvm::dyn_cast<llvm::Constant>(operand)) {
                follow(*constant);
            }
        }
    }

    llvm::SetVector<llvm::GlobalValue*> globals_;
};

} // namespace offload::compiler
