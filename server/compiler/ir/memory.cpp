#include "server/compiler/ir/memory.h"

#include "server/compiler/ir/address_spaces.h"
#include "server/compiler/ir/debug_info.h"
#include "server/compiler/ir/marks.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

namespace offload::compiler {

using namespace llvm;

namespace {

bool is_argument_list(const Value* pointer) {
    const auto* argument = dyn_cast<Argument>(base_of(pointer));
    return argument != nullptr && argument->getParent()->getName().starts_with(entry_prefix) &&
           argument->getParent()->hasExternalLinkage();
}

} // namespace

const Value* base_of(const Value* pointer) {
    while (isa<GEPOperator, AddrSpaceCastOperator>(pointer)) {
        pointer = cast<User>(pointer)->getOperand(0);
    }
    return pointer;
}

bool polls(const Instruction& instruction) {
    return (instruction.isAtomic() || (isa<LoadInst>(instruction) && instruction.isVolatile())) &&
           !instruction.use_empty() && !isa<AllocaInst>(base_of(instruction.getOperand(0)));
}

bool is_trusted(const Value* pointer) {
    const Value* base = base_of(pointer);
    const auto* load = dyn_cast<LoadInst>(base);
    return is_argument_list(base) ||
           (load != nullptr && is_argument_list(load->getPointerOperand())) ||
           (isa<GlobalValue>(base) && base->getName().starts_with(imports::prefix) &&
            !unset_code(base));
}

std::optional<uint8_t> unset_code(const Value* pointer) {
    const Value* base = base_of(pointer);
    StringRef name = isa<GlobalValue>(base) ? base->getName() : "";
    return name.consume_front(mark::unset_prefix) ? parse_number(name) : std::nullopt;
}

Variable describe_global(const GlobalVariable& global) {
    Variable variable{.size = global.getDataLayout().getTypeAllocSize(global.getValueType()),
                      .space = global.getAddressSpace() == local_space ? Variable::Space::local
                                                                       : Variable::Space::constant};
    variable.element_bytes = element_bytes(global.getValueType(), global.getDataLayout());
    SmallVector<DIGlobalVariableExpression*> descriptions;
    global.getDebugInfo(descriptions);
    if (!descriptions.empty() && descriptions[0]->getVariable()->getFile() != nullptr) {
        const DIGlobalVariable& info = *descriptions[0]->getVariable();
        variable.name = info.getName().str();
        variable.place = {file_of(*info.getFile()), info.getLine()};
    }
    return variable;
}

uint32_t element_bytes(Type* type, const DataLayout& layout) {
    if (!type->isArrayTy()) {
        return 0;
    }
    Type* element = type->getArrayElementType();
    return element->isArrayTy() ? element_bytes(element, layout)
                                : layout.getTypeAllocSize(element).getFixedValue();
}

} // namespace offload::compiler
