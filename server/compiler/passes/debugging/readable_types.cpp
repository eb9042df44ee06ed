#include "server/compiler/passes/debugging/readable_types.h"

#include "server/compiler/ir/debug_info.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DebugProgramInstruction.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace offload::compiler {

namespace {

using MetadataNodes = llvm::SetVector<llvm::MDNode*>;

// LLVM has no setters for these operands.
constexpr unsigned base_type_operand = 3;
constexpr unsigned variable_type_operand = 3;

/// LLVM's own finder leaves out the types that only a variable's record refers to.
MetadataNodes all_debug_nodes(llvm::Module& module) {
    MetadataNodes nodes;
    nodes.insert(module.debug_compile_units_begin(), module.debug_compile_units_end());
    for (llvm::Function& function : module) {
        if (function.getSubprogram() != nullptr) {
            nodes.insert(function.getSubprogram());
        }
        for (const llvm::Instruction& instruction : llvm::instructions(function)) {
            for (const llvm::DbgVariableRecord& record :
                 llvm::filterDbgVars(instruction.getDbgRecordRange())) {
                nodes.insert(record.getVariable());
            }
        }
    }
    for (size_t index = 0; index < nodes.size(); ++index) {
        for (const llvm::MDOperand& operand : nodes[index]->operands()) {
            if (auto* node = llvm::dyn_cast_or_null<llvm::MDNode>(operand.get())) {
                nodes.insert(node);
            }
        }
    }
    return nodes;
}

/// gdb shows a vector of bytes as numbers only if no typedef hides the type of its elements.
void expose_byte_elements(llvm::DICompositeType& vector) {
    llvm::DIType* element = vector.getBaseType();
    while (const auto* alias = llvm::dyn_cast_or_null<llvm::DIDerivedType>(element)) {
        element = alias->getBaseType();
    }
    if (element != nullptr && element->getSizeInBits() == 8) {
        vector.replaceOperandWith(base_type_operand, element);
    }
}

/// SYCL's half and bfloat16 are classes, so gdb cannot compute with them, and a cast would read
/// their bytes as something else. Returns the number type that gdb has for such a class, or null.
llvm::DIType* number_type_for(const llvm::Metadata* node) {
    const auto* type = llvm::dyn_cast_or_null<llvm::DICompositeType>(node);
    if (type == nullptr || (type->getName() != "half" && type->getName() != "bfloat16") ||
        !is_sycl_header(file_of(*type))) {
        return nullptr;
    }
    return llvm::DIBasicType::get(type->getContext(), llvm::dwarf::DW_TAG_base_type,
                                  type->getName() == "half" ? "_Float16" : "__bf16", 16, 0,
                                  llvm::dwarf::DW_ATE_float, llvm::DINode::FlagZero);
}

void use_number_type(llvm::MDNode& node, unsigned operand) {
    if (llvm::DIType* number = number_type_for(node.getOperand(operand))) {
        node.replaceOperandWith(operand, number);
    }
}

void use_number_types(llvm::MDNode& node) {
    if (const auto* function = llvm::dyn_cast<llvm::DISubroutineType>(&node)) {
        for (unsigned index = 0; index < function->getTypeArray().size(); ++index) {
            use_number_type(*function->getTypeArray(), index);
        }
    } else if (llvm::isa<llvm::DIVariable>(node)) {
        use_number_type(node, variable_type_operand);
    } else if (llvm::isa<llvm::DIDerivedType, llvm::DICompositeType>(node) &&
               llvm::cast<llvm::DIType>(node).getTag() != llvm::dwarf::DW_TAG_inheritance) {
        use_number_type(node, base_type_operand);
    }
}

/// In the methods of a half, `this` must still point to the class, since gdb looks for members
/// there. So it gets a type of its own, which is not among the nodes that are changed.
void separate_object_pointers(const MetadataNodes& nodes) {
    for (llvm::MDNode* node : nodes) {
        auto* variable = llvm::dyn_cast<llvm::DILocalVariable>(node);
        if (variable == nullptr || variable->getName() != "this") {
            continue;
        }
        llvm::DIScope* owner = variable->getScope()->getSubprogram()->getScope();
        const auto* pointer = llvm::dyn_cast_or_null<llvm::DIDerivedType>(variable->getType());
        if (pointer != nullptr && number_type_for(owner) != nullptr) {
            llvm::TempDIDerivedType copy = pointer->clone();
            copy->replaceOperandWith(base_type_operand, owner);
            variable->replaceOperandWith(variable_type_operand,
                                         llvm::MDNode::replaceWithDistinct(std::move(copy)));
        }
    }
}

/// gdb finds a method's code by its mangled name, and looks in the host's program first. The host's
/// copy of a method may expect another layout, or be a stub that returns 0. So the kernels' methods
/// get names of their own. Adding `volatile` does that and changes nothing in a backtrace.
void set_apart_from_host(llvm::DISubprogram& method) {
    const std::string name = method.getLinkageName().str();
    if (!name.empty() && llvm::isa_and_nonnull<llvm::DICompositeType>(method.getScope())) {
        method.replaceLinkageName(llvm::MDString::get(
            method.getContext(),
            name.starts_with("_ZN") ? "_ZNV" + name.substr(3) : name + ".kernel"));
    }
}

} // namespace

void make_types_readable(llvm::Module& module) {
    const MetadataNodes nodes = all_debug_nodes(module);
    separate_object_pointers(nodes);
    for (llvm::MDNode* node : nodes) {
        use_number_types(*node);
        if (auto* vector = llvm::dyn_cast<llvm::DICompositeType>(node);
            vector != nullptr && vector->isVector()) {
            expose_byte_elements(*vector);
        } else if (auto* function = llvm::dyn_cast<llvm::DISubprogram>(node)) {
            set_apart_from_host(*function);
        }
    }
}

} // namespace offload::compiler
