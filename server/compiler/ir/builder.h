#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ValueSymbolTable.h>

namespace offload::compiler {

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

    llvm::AllocaInst* spill(llvm::Value* value) {
        llvm::AllocaInst* place = slot(value->getType());
        CreateStore(value, place);
        return place;
    }

    /// Stack space that lasts only for one call to the agent, so all uses of a `role` share it.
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

    /// A variable that the agent exports.
    llvm::GlobalVariable* agent_variable(llvm::StringRef name, llvm::Type* type, unsigned space) {
        if (llvm::GlobalVariable* declared = module().getNamedGlobal(name)) {
            return declared;
        }
        return new llvm::GlobalVariable(module(), type, false, llvm::GlobalValue::ExternalLinkage,
                                        nullptr, name, nullptr, llvm::GlobalValue::NotThreadLocal,
                                        space);
    }

    /// The address of a member of a structure that the agent exports.
    template <typename Structure> llvm::Value* agent_field(llvm::StringRef name, size_t offset) {
        constexpr unsigned global_space = 1;
        llvm::Type* type = llvm::ArrayType::get(getInt8Ty(), sizeof(Structure));
        return CreatePtrAdd(agent_variable(name, type, global_space), getInt64(offset));
    }

    /// Calls a function by name, declaring it from the arguments if need be.
    llvm::CallInst* call(llvm::StringRef name, llvm::Type* result,
                         llvm::ArrayRef<llvm::Value*> arguments) {
        llvm::SmallVector<llvm::Type*> types;
        for (const llvm::Value* argument : arguments) {
            types.push_back(argument->getType());
        }
        auto* type = llvm::FunctionType::get(result, types, false);
        return CreateCall(module().getOrInsertFunction(name, type), arguments);
    }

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
};

} // namespace offload::compiler
