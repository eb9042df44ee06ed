#include "server/compiler/passes/debugging/captures.h"

#include "server/compiler/ir/debug_info.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DebugProgramInstruction.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include <set>

namespace offload::compiler {

namespace {

/// The class of `this`, if the function is the body of a lambda or of a function object.
const llvm::DICompositeType* function_object_of(const llvm::DILocalVariable& self,
                                                const llvm::DISubprogram& function) {
    const llvm::DIType* type = self.getType();
    while (const auto* derived = llvm::dyn_cast_or_null<llvm::DIDerivedType>(type)) {
        type = derived->getBaseType();
    }
    const auto* object = llvm::dyn_cast_or_null<llvm::DICompositeType>(type);
    const bool is_closure =
        object != nullptr && (object->getName().empty() || object->getName().starts_with("_ZTS"));
    return is_closure || function.getName().starts_with("operator()") ? object : nullptr;
}

void add_alias(llvm::DbgVariableRecord& self, const llvm::DIDerivedType& member) {
    using namespace llvm::dwarf;
    llvm::DIType* type = member.getBaseType();
    llvm::SmallVector<uint64_t> steps{DW_OP_deref, DW_OP_plus_uconst, member.getOffsetInBits() / 8};
    // gdb would watch a reference itself, which never changes, so the alias is what it refers to.
    if (type->getTag() == DW_TAG_reference_type) {
        type = llvm::cast<llvm::DIDerivedType>(type)->getBaseType();
        steps.push_back(DW_OP_deref);
    }
    llvm::DbgVariableRecord* alias = self.clone();
    alias->setVariable(llvm::DILocalVariable::get(
        member.getContext(), self.getVariable()->getScope(), member.getName(), nullptr, 0, type, 0,
        llvm::DINode::FlagZero, 0, nullptr));
    alias->setExpression(llvm::DIExpression::append(self.getExpression(), steps));
    alias->insertBefore(&self);
}

void describe_captures_of(llvm::Function& function) {
    llvm::DISubprogram& info = *function.getSubprogram();
    llvm::DbgVariableRecord* self = nullptr;
    std::set<llvm::StringRef> taken{"", "__this"};
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
        for (llvm::DbgVariableRecord& record :
             llvm::filterDbgVars(instruction.getDbgRecordRange())) {
            const llvm::DILocalVariable& variable = *record.getVariable();
            if (variable.getScope() == &info) {
                taken.insert(variable.getName());
                self = variable.getName() == "this" && record.isDbgDeclare() ? &record : self;
            }
        }
    }
    const llvm::DICompositeType* object =
        self != nullptr ? function_object_of(*self->getVariable(), info) : nullptr;
    for (const llvm::DINode* element :
         object != nullptr ? object->getElements() : llvm::DINodeArray()) {
        const auto* member = llvm::dyn_cast<llvm::DIDerivedType>(element);
        if (member == nullptr || member->getTag() != llvm::dwarf::DW_TAG_member ||
            member->isStaticMember() || member->isBitField() || member->getBaseType() == nullptr ||
            !taken.insert(member->getName()).second) {
            continue;
        }
        add_alias(*self, *member);
    }
}

} // namespace

void describe_captures_as_locals(llvm::Module& module) {
    for (llvm::Function& function : module) {
        if (!function.isDeclaration() && is_user_code(function)) {
            describe_captures_of(function);
        }
    }
}

} // namespace offload::compiler
