#include "server/compiler/passes/kernels/variables.h"

#include "server/compiler/ir/builder.h"
#include "server/compiler/ir/marks.h"
#include "server/compiler/ir/memory.h"
#include "server/compiler/ir/reach.h"
#include "server/contracts/spirv.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Operator.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/GlobalStatus.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

namespace offload::compiler {

namespace {

using llvm::GlobalVariable;
using Globals = std::vector<GlobalVariable*>;

std::string slot_name(size_t index) {
    return imports::prefix + ("slot_" + std::to_string(index));
}

bool outlasts_launches(const GlobalVariable& global) {
    return !global.isDeclaration() && !global.isConstant() &&
           global.getAddressSpace() == global_space && !global.getName().starts_with("llvm.");
}

bool has_room_for_pointer(const llvm::Type* type) {
    return type->isPointerTy() || llvm::any_of(type->subtypes(), has_room_for_pointer);
}

bool is_in_a_constant(const llvm::Constant& value) {
    return llvm::any_of(value.users(), [](const llvm::User* user) {
        if (const auto* holder = llvm::dyn_cast<GlobalVariable>(user)) {
            return !outlasts_launches(*holder) && !holder->getName().starts_with("llvm.");
        }
        return llvm::isa<llvm::Constant>(user) &&
               is_in_a_constant(*llvm::cast<llvm::Constant>(user));
    });
}

/// Writes a variable's initial value as bytes and links.
class InitialValue {
public:
    InitialValue(const Globals& all, ProgramVariable& variable)
        : all_(all), layout_(all.front()->getDataLayout()), variable_(variable) {}

    /// Returns false if the value holds an address that is not a variable's.
    bool write(const llvm::Constant& value, uint64_t offset) {
        if (value.isNullValue() || llvm::isa<llvm::UndefValue>(value)) {
            return true;
        }
        if (const auto* data = llvm::dyn_cast<llvm::ConstantDataSequential>(&value)) {
            write_bytes(data->getRawDataValues(), offset);
        } else if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(&value)) {
            write_bits(integer->getValue(), offset);
        } else if (const auto* number = llvm::dyn_cast<llvm::ConstantFP>(&value)) {
            write_bits(number->getValueAPF().bitcastToAPInt(), offset);
        } else if (llvm::isa<llvm::ConstantAggregate>(value)) {
            return llvm::all_of(value.operands(), [&](const llvm::Use& member) {
                return write(*llvm::cast<llvm::Constant>(member),
                             offset + offset_of(member, value.getType()));
            });
        } else {
            return write_address(value, offset);
        }
        return true;
    }

private:
    [[nodiscard]] uint64_t offset_of(const llvm::Use& member, llvm::Type* whole) const {
        auto* record = llvm::dyn_cast<llvm::StructType>(whole);
        return record != nullptr
                   ? layout_.getStructLayout(record)->getElementOffset(member.getOperandNo())
                   : layout_.getTypeAllocSize(member->getType()) * member.getOperandNo();
    }

    void write_bytes(llvm::StringRef bytes, uint64_t offset) {
        variable_.initial.resize(offset);
        variable_.initial += bytes;
    }

    void write_bits(const llvm::APInt& bits, uint64_t offset) {
        write_bytes(
            {reinterpret_cast<const char*>(bits.getRawData()), (bits.getBitWidth() + 7) / 8},
            offset);
    }

    bool write_address(const llvm::Constant& value, uint64_t offset) {
        const auto* cast = llvm::dyn_cast<llvm::PtrToIntOperator>(&value);
        const llvm::Value* pointer = cast != nullptr ? cast->getPointerOperand() : &value;
        if (!pointer->getType()->isPointerTy() || layout_.getTypeAllocSize(value.getType()) != 8) {
            return false;
        }
        llvm::APInt distance(64, 0);
        const llvm::Value* base =
            pointer->stripAndAccumulateConstantOffsets(layout_, distance, true);
        const auto target = llvm::find(all_, base);
        if (target != all_.end()) {
            variable_.links.push_back(
                {offset, static_cast<uint32_t>(target - all_.begin()), distance.getSExtValue()});
        }
        return target != all_.end() ||
               (llvm::isa<llvm::ConstantPointerNull>(base) && distance == 0);
    }

    const Globals& all_;
    const llvm::DataLayout& layout_;
    ProgramVariable& variable_;
};

std::map<std::string, std::string> host_names_in(const Recipe& recipe) {
    std::map<std::string, std::string> names;
    for (const Unit& unit : recipe.units) {
        names.merge(spirv::host_names(unit.text));
    }
    return names;
}

/// Returns nothing if an initial value ties a variable to a constant.
std::optional<std::vector<ProgramVariable>> describe_variables(const Globals& globals,
                                                               const Recipe& recipe) {
    std::map<std::string, std::string> host_names = host_names_in(recipe);
    std::vector<ProgramVariable> variables;
    for (GlobalVariable* global : globals) {
        const std::string name = global->getName().str();
        ProgramVariable& variable = variables.emplace_back(
            describe_global(*global), global->hasLocalLinkage() ? "" : name, host_names[name]);
        variable.declared.name = variable.declared.name.empty() ? name : variable.declared.name;
        global->removeDeadConstantUsers();
        if (is_in_a_constant(*global) ||
            !InitialValue(globals, variable).write(*global->getInitializer(), 0)) {
            return std::nullopt;
        }
        llvm::GlobalStatus status;
        variable.may_be_written = llvm::GlobalStatus::analyzeGlobal(global, status) ||
                                  status.StoredType != llvm::GlobalStatus::NotStored;
        // The pointer in a device_global leads to an allocation.
        variable.may_hold_links =
            !variable.links.empty() ||
            (variable.host_name.empty() && has_room_for_pointer(global->getValueType()));
    }
    return variables;
}

llvm::SmallVector<llvm::DIGlobalVariableExpression*> debug_info_of(const GlobalVariable& global) {
    llvm::SmallVector<llvm::DIGlobalVariableExpression*> descriptions;
    global.getDebugInfo(descriptions);
    return descriptions;
}

/// The name of the variable's type, or of its elements' if it is an array.
std::string element_name(const GlobalVariable& global) {
    const auto descriptions = debug_info_of(global);
    const llvm::DIType* type =
        descriptions.empty() ? nullptr : descriptions[0]->getVariable()->getType();
    std::string name;
    while (type != nullptr && type->getTag() != llvm::dwarf::DW_TAG_pointer_type) {
        const auto* composite = llvm::dyn_cast<llvm::DICompositeType>(type);
        const auto* derived = llvm::dyn_cast<llvm::DIDerivedType>(type);
        name = name.empty() ? type->getName().str() : name;
        if (type->getTag() == llvm::dwarf::DW_TAG_array_type && !type->isVector()) {
            name.clear();
            type = composite->getBaseType();
        } else {
            type = derived != nullptr ? derived->getBaseType() : nullptr;
        }
    }
    return name;
}

void add_parameters(llvm::Function& function, const Globals& globals, const Manifest& manifest,
                    Kernel& kernel) {
    const Reach reach(function);
    const auto is_named = [&](uint32_t index) { return reach.globals().contains(globals[index]); };
    const auto indices = llvm::seq<uint32_t>(globals.size());
    // A stored pointer may lead to any of the others.
    const bool reaches_all = llvm::any_of(indices, [&](uint32_t index) {
        return is_named(index) && manifest.program_variables[index].may_hold_links;
    });
    for (const uint32_t index : indices) {
        if (reaches_all || is_named(index)) {
            const Variable& declared = manifest.program_variables[index].declared;
            Parameter parameter{.name = declared.name,
                                .kind = ParameterKind::buffer,
                                .size = sizeof(void*),
                                .element_type = element_name(*globals[index])};
            if (!parameter.element_type.empty()) {
                parameter.element_bytes =
                    declared.element_bytes != 0 ? declared.element_bytes : declared.size;
            }
            parameter.variable = index;
            kernel.parameters.push_back(std::move(parameter));
        }
    }
}

void replace_with_slot(GlobalVariable& global, size_t index) {
    llvm::PointerType* type = global.getType();
    auto* slot =
        new GlobalVariable(*global.getParent(), type, false, GlobalVariable::InternalLinkage,
                           llvm::ConstantPointerNull::get(type), slot_name(index));
    for (llvm::DIGlobalVariableExpression* description : debug_info_of(global)) {
        description->replaceOperandWith(
            1, llvm::DIExpression::get(global.getContext(), {llvm::dwarf::DW_OP_deref}));
        slot->addDebugInfo(description);
    }
    global.removeDeadConstantUsers();
    llvm::convertUsersOfConstantsToInstructions(&global);
    std::map<llvm::Function*, llvm::Value*> addresses;
    for (llvm::Use& use : llvm::make_early_inc_range(global.uses())) {
        llvm::Function* function = llvm::cast<llvm::Instruction>(use.getUser())->getFunction();
        llvm::Value*& address = addresses[function];
        if (address == nullptr) {
            Builder build(&function->getEntryBlock().front());
            build.SetCurrentDebugLocation({});
            address = build.CreateLoad(type, slot);
        }
        use.set(address);
    }
    global.eraseFromParent();
}

} // namespace

void lift_variables(llvm::Module& module, const std::vector<llvm::Function*>& kernels,
                    const Recipe& recipe, Manifest& manifest) {
    Globals globals;
    for (GlobalVariable& global : module.globals()) {
        if (outlasts_launches(global)) {
            globals.push_back(&global);
        }
    }
    auto variables = globals.empty() ? std::nullopt : describe_variables(globals, recipe);
    if (!variables) {
        return;
    }
    manifest.program_variables = std::move(*variables);
    for (const auto& [function, kernel] : llvm::zip(kernels, manifest.kernels)) {
        add_parameters(*function, globals, manifest, kernel);
    }
    llvm::removeFromUsedLists(
        module, [&](llvm::Constant* used) { return llvm::is_contained(globals, used); });
    for (GlobalVariable* global : globals) {
        global->setInitializer(nullptr);
    }
    for (size_t index = 0; index < globals.size(); ++index) {
        replace_with_slot(*globals[index], index);
    }
}

void fill_in_slots(const std::vector<llvm::Function*>& entries, const Manifest& manifest,
                   bool clears_others) {
    for (const auto& [entry, kernel] : llvm::zip(entries, manifest.kernels)) {
        Builder build(&entry->getEntryBlock().front());
        llvm::PointerType* type = build.getPtrTy(global_space);
        for (uint32_t index = 0; index < manifest.program_variables.size(); ++index) {
            GlobalVariable* slot = build.module().getNamedGlobal(slot_name(index));
            const auto found =
                std::ranges::find(kernel.parameters, std::optional(index), &Parameter::variable);
            if (found != kernel.parameters.end()) {
                const auto position = static_cast<uint32_t>(found - kernel.parameters.begin());
                llvm::Value* place = build.CreateLoad(
                    build.getPtrTy(),
                    build.CreateConstGEP1_32(build.getPtrTy(), entry->getArg(0), position));
                llvm::LoadInst* address = build.CreateLoad(type, place);
                mark::set(*address, mark::argument, position);
                build.CreateStore(address, slot);
            } else if (clears_others) {
                build.CreateStore(llvm::ConstantPointerNull::get(type), slot);
            }
        }
    }
}

} // namespace offload::compiler
