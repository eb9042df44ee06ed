#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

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
