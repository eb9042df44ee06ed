#pragma once

#include "server/compiler/ir/builder.h"
#include "server/compiler/ir/memory.h"
#include "server/contracts/kernel.h"

#include <map>

namespace offload::compiler {

/// What the checks of one module share: the manifest's numbers for sites and variables, and the
/// mailboxes. A mailbox is a global through which a call passes the shadow or the area of an
/// argument or result, so that no function's signature has to change.
class Tables {
public:
    Tables(const Variant& variant, Manifest& manifest);

    [[nodiscard]] const Variant& variant() const { return variant_; }
    [[nodiscard]] const Manifest& manifest() const { return manifest_; }
    /// The number of the site at which `instruction` is reported. For library code that was not
    /// inlined it is callers_site, which stands for the user's line that made the call.
    uint32_t site(const llvm::Instruction& instruction, uint32_t element_bytes = 0);
    /// The index of a variable in the manifest. `storage` is an alloca, a global, or an argument
    /// that is passed by value.
    uint32_t variable(const llvm::Value& storage);
    /// Numbers a call of a collective, so that the engine sees if work-items meet at different
    /// calls.
    uint32_t new_meeting() { return ++meetings_; }
    /// The mailbox for the argument at `position`, or for the result if `position` is -1.
    llvm::GlobalVariable* mailbox(llvm::Module& module, llvm::Type* type, int position);

private:
    Variant variant_;
    Manifest& manifest_;
    std::map<std::tuple<std::string, uint32_t, std::string, uint32_t>, uint32_t> sites_;
    std::map<const llvm::Value*, uint32_t> variables_;
    std::map<std::pair<llvm::Type*, int>, llvm::GlobalVariable*> mailboxes_;
    uint32_t meetings_ = 0;
};

} // namespace offload::compiler
