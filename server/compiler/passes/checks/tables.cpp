#include "server/compiler/passes/checks/tables.h"

#include "server/compiler/ir/debug_info.h"
#include "server/compiler/ir/marks.h"
#include "server/contracts/check_interface.h"

#include <llvm/IR/DebugInfoMetadata.h>

namespace offload::compiler {

Tables::Tables(const Variant& variant, Manifest& manifest)
    : variant_(variant), manifest_(manifest) {
    manifest_.sites.resize(callers_site + 1);
}

uint32_t Tables::site(const llvm::Instruction& instruction, uint32_t element_bytes) {
    const llvm::DILocation* at = users_location(instruction);
    Site site{.element_bytes = element_bytes,
              .in_library = at == nullptr && manifest_.has_debug_info};
    if (at != nullptr) {
        site.place = place_of(*at);
    } else if (!variant_.fast && manifest_.has_debug_info) {
        return callers_site;
    }
    const auto [entry, fresh] =
        sites_.try_emplace({site.place.file, site.place.line, site.place.function, element_bytes},
                           manifest_.sites.size());
    if (fresh) {
        manifest_.sites.push_back(std::move(site));
    }
    return entry->second;
}

uint32_t Tables::variable(const llvm::Value& storage) {
    if (const auto marked = mark::get(&storage, mark::variable)) {
        return *marked;
    }
    const auto [entry, fresh] = variables_.try_emplace(&storage, manifest_.variables.size());
    if (!fresh) {
        return entry->second;
    }
    if (const auto* slot = llvm::dyn_cast<llvm::AllocaInst>(&storage)) {
        manifest_.variables.push_back({.size = *slot->getAllocationSize(slot->getDataLayout())});
    } else if (const auto* argument = llvm::dyn_cast<llvm::Argument>(&storage)) {
        manifest_.variables.push_back({.size = argument->getPassPointeeByValueCopySize(
                                           argument->getParent()->getDataLayout())});
    } else {
        manifest_.variables.push_back(describe_global(llvm::cast<llvm::GlobalVariable>(storage)));
    }
    return entry->second;
}

llvm::GlobalVariable* Tables::mailbox(llvm::Module& module, llvm::Type* type, int position) {
    llvm::GlobalVariable*& global = mailboxes_[{type, position}];
    if (global == nullptr) {
        global = new llvm::GlobalVariable(module, type, false, llvm::GlobalValue::PrivateLinkage,
                                          llvm::Constant::getNullValue(type));
    }
    return global;
}

} // namespace offload::compiler
