#include "server/compiler/targets/ptx.h"

#include "server/base/error.h"
#include "server/compiler/ir/builder.h"

#include <llvm-c/Target.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Target/TargetMachine.h>

namespace offload::compiler {

namespace {

/// This LLVM moves some vectors in one instruction whatever their alignment, on which a GPU faults.
void split_if_misaligned(llvm::Instruction& access) {
    auto* type = llvm::dyn_cast<llvm::FixedVectorType>(llvm::getLoadStoreType(&access));
    const llvm::Align alignment = llvm::getLoadStoreAlignment(&access);
    if (type == nullptr || type->getElementType()->isIntegerTy(1) ||
        alignment.value() >= access.getDataLayout().getTypeStoreSize(type)) {
        return;
    }
    Builder build(&access);
    llvm::Type* element = type->getElementType();
    llvm::Value* whole = llvm::PoisonValue::get(type);
    for (uint64_t lane = 0; lane < type->getNumElements(); ++lane) {
        llvm::Value* place =
            build.CreateConstGEP1_64(element, llvm::getLoadStorePointerOperand(&access), lane);
        const llvm::Align known = llvm::commonAlignment(alignment, lane * build.size_of(element));
        if (llvm::isa<llvm::StoreInst>(access)) {
            build.CreateAlignedStore(build.CreateExtractElement(access.getOperand(0), lane), place,
                                     known, access.isVolatile());
        } else {
            whole = build.CreateInsertElement(
                whole, build.CreateAlignedLoad(element, place, known, access.isVolatile()), lane);
        }
    }
    if (llvm::isa<llvm::LoadInst>(access)) {
        access.replaceAllUsesWith(whole);
    }
    access.eraseFromParent();
}

} // namespace

std::unique_ptr<llvm::TargetMachine> ptx_machine(uint32_t capability) {
    constexpr const char* nvidia_opencl = "nvptx64-nvidia-nvcl";
    LLVMInitializeAllTargetInfos();
    LLVMInitializeAllTargets();
    LLVMInitializeAllTargetMCs();
    LLVMInitializeAllAsmPrinters();
    std::string error;
    const llvm::Target* target = llvm::TargetRegistry::lookupTarget(nvidia_opencl, error);
    if (target == nullptr) {
        throw Error("this LLVM cannot write PTX");
    }
    // The driver compiles old PTX for any newer GPU. But a warp's threads wait for each other
    // safely only in PTX for 7.0 or later.
    return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
        nvidia_opencl, capability >= 70 ? "sm_70" : "sm_35", "+ptx63", {}, std::nullopt,
        std::nullopt, llvm::CodeGenOptLevel::Aggressive));
}

void write_ptx(llvm::Function& kernel, const Emitter& emitter, const Path& output) {
    llvm::Module& module = *kernel.getParent();
    llvm::LLVMContext& context = module.getContext();
    llvm::NamedMDNode& notes = *module.getOrInsertNamedMetadata("nvvm.annotations");
    notes.clearOperands();
    notes.addOperand(llvm::MDNode::get(
        context,
        {llvm::ValueAsMetadata::get(&kernel), llvm::MDString::get(context, "kernel"),
         llvm::ValueAsMetadata::get(llvm::ConstantInt::get(llvm::Type::getInt32Ty(context), 1))}));
    emitter.run_passes(module, "default<O3>");
    for (llvm::Function& function : module) {
        for (llvm::Instruction& access : llvm::make_early_inc_range(llvm::instructions(function))) {
            if (llvm::isa<llvm::LoadInst, llvm::StoreInst>(access)) {
                split_if_misaligned(access);
            }
        }
    }
    write_file(output, emitter.assembly(module));
}

} // namespace offload::compiler
