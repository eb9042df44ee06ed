#pragma once

#include "server/compiler/ir/builder.h"
#include "server/contracts/kernel.h"

#include <map>

namespace offload::compiler {

/// What the checks of one module share: the manifest's numbers for sites and variables, and the
/// globals through which functions pass each other what they know of their arguments.
class Tables {
public:
    Tables(const Variant& variant, Manifest& manifest);

    [[nodiscard]] const Variant& variant() const { return variant_; }
    /// The user's line that stands for `instruction`. It is callers_site in library code that the
    /// user's code calls.
    uint32_t site(const llvm::Instruction& instruction, uint32_t element_bytes = 0);
    /// `storage` is an alloca, a global, or an argument that is passed by value.
    uint32_t variable(const llvm::Value& storage);
    [[nodiscard]] uint64_t size_of_variable(uint32_t index) const {
        return manifest_.variables[index].size;
    }
    uint32_t new_meeting() { return ++meetings_; }
    /// For the argument at `position`, or the result at -1.
    llvm::GlobalVariable* mailbox(llvm::Module& module, llvm::Type* type, int position);

private:
    Variant variant_;
    Manifest& manifest_;
    std::map<std::tuple<std::string, uint32_t, std::string, uint32_t>, uint32_t> sites_;
    std::map<const llvm::Value*, uint32_t> variables_;
    std::map<std::pair<llvm::Type*, int>, llvm::GlobalVariable*> mailboxes_;
    uint32_t meetings_ = 0;
};

Variable describe_global(const llvm::GlobalVariable& global);
/// The size of what an array holds, through all of its dimensions; 0 if `type` is no array.
uint32_t element_bytes(llvm::Type* type, const llvm::DataLayout& layout);

} // namespace offload::compiler
