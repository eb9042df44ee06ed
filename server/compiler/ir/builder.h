#pragma once

#include "server/compiler/ir/address_spaces.h"
#include "server/compiler/ir/services.h"
#include "server/contracts/work_item.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ValueSymbolTable.h>

namespace offload::compiler {

/// How many numbers a vector or a scalar holds.
inline unsigned elements_of(const llvm::Type* type) {
    const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
    return vector != nullptr ? vector->getNumElements() : 1;
}

/// LLVM's builder, with the few things that every pass here needs.
class Builder : public llvm::IRBuilder<> {
public:
    /// Starts the body of a function that has none.
    explicit Builder(llvm::Function& function)
        : IRBuilder(llvm::BasicBlock::Create(function.getContext(), "", &function)) {}
    explicit Builder(llvm::Instruction* before) : IRBuilder(before) {}

    llvm::Module& module() { return *GetInsertBlock()->getModule(); }
    uint64_t size_of(llvm::Type* type) { return module().getDataLayout().getTypeAllocSize(type); }

    /// Stack space in the function's entry block, where it is allocated once.
    llvm::AllocaInst* slot(llvm::Type* type) {
        llvm::BasicBlock& entry = GetInsertBlock()->getParent()->getEntryBlock();
        IRBuilder<> top(&entry, entry.begin());
        top.SetCurrentDebugLocation({});
        return top.CreateAlloca(type);
    }

    /// Stores `value` in a new stack slot, and returns the slot.
    llvm::AllocaInst* spill(llvm::Value* value) {
        llvm::AllocaInst* place = slot(value->getType());
        CreateStore(value, place);
        return place;
    }

    /// Stack space that is needed only during one call to a service. All requests in a function
    /// with the same `role` and size share it, which keeps the frame small.
    llvm::AllocaInst* scratch(llvm::Type* type, unsigned role) {
        const std::string name =
            "scratch." + std::to_string(role) + "." + std::to_string(size_of(type));
        llvm::Function& function = *GetInsertBlock()->getParent();
        if (llvm::Value* found = function.getValueSymbolTable()->lookup(name)) {
            return llvm::cast<llvm::AllocaInst>(found);
        }
        llvm::AllocaInst* made = slot(llvm::ArrayType::get(getInt8Ty(), size_of(type)));
        made->setAlignment(
            llvm::Align(llvm::PowerOf2Ceil(std::clamp<uint64_t>(size_of(type), 1, 16))));
        made->setName(name);
        return made;
    }

    /// The address of the member at `offset` in the engine's WorkItemIds.
    llvm::Value* ids_field(size_t offset) {
        return imported_field(imports::ids, sizeof(WorkItemIds), offset);
    }

    /// The address of the member at `offset` in the engine's CheckState.
    llvm::Value* state_field(size_t offset) {
        return imported_field(imports::check_state, sizeof(CheckState), offset);
    }

    /// Calls a service. Throws Error if an argument does not have the type of its parameter.
    template <Service Called> llvm::CallInst* call(const ServiceArguments<Called>& arguments) {
        return CreateCall(declare_service(module(), Called, arguments.values), arguments.values);
    }

    /// Calls a function that is not a service, declaring it from the arguments if need be.
    llvm::CallInst* call_named(llvm::StringRef name, llvm::Type* result,
                               llvm::ArrayRef<llvm::Value*> arguments) {
        llvm::SmallVector<llvm::Type*> types;
        for (const llvm::Value* argument : arguments) {
            types.push_back(argument->getType());
        }
        auto* type = llvm::FunctionType::get(result, types, false);
        return CreateCall(module().getOrInsertFunction(name, type), arguments);
    }

    /// Casts `pointer` to the default address space, in which services take their addresses.
    llvm::Value* plain_pointer(llvm::Value* pointer) {
        return CreatePointerBitCastOrAddrSpaceCast(pointer, getPtrTy());
    }

    /// Returns `value`, or nothing if the function is void.
    void finish(llvm::Value* value) {
        if (getCurrentFunctionReturnType()->isVoidTy()) {
            CreateRetVoid();
        } else {
            CreateRet(value);
        }
    }

private:
    llvm::Value* imported_field(llvm::StringRef name, size_t size, size_t offset) {
        llvm::GlobalVariable* variable = module().getNamedGlobal(name);
        if (variable == nullptr) {
            variable =
                new llvm::GlobalVariable(module(), llvm::ArrayType::get(getInt8Ty(), size), false,
                                         llvm::GlobalValue::ExternalLinkage, nullptr, name, nullptr,
                                         llvm::GlobalValue::NotThreadLocal, global_space);
        }
        return CreatePtrAdd(variable, getInt64(offset));
    }
};

} // namespace offload::compiler
