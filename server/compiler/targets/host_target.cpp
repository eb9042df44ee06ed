#include "server/compiler/targets/host_target.h"

#include "server/compiler/ir/builder.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace offload::compiler {

namespace {

/// Divides by 1 instead wherever x86 would trap: for a divisor of 0, and for the lowest integer
/// divided by -1.
void keep_from_trapping(llvm::Instruction& division) {
    llvm::Value* divisor = division.getOperand(1);
    llvm::Type* type = divisor->getType();
    const bool is_signed = division.getOpcode() == llvm::Instruction::SDiv ||
                           division.getOpcode() == llvm::Instruction::SRem;
    if (const auto* known = llvm::dyn_cast<llvm::ConstantInt>(divisor);
        known != nullptr && !known->isZero() && !known->isMinusOne()) {
        return;
    }
    Builder build(&division);
    llvm::Value* traps = build.CreateIsNull(divisor);
    if (is_signed) {
        llvm::Value* lowest = llvm::ConstantInt::get(
            type, llvm::APInt::getSignedMinValue(type->getScalarSizeInBits()));
        llvm::Value* overflows =
            build.CreateAnd(build.CreateICmpEQ(division.getOperand(0), lowest),
                            build.CreateICmpEQ(divisor, llvm::Constant::getAllOnesValue(type)));
        traps = build.CreateOr(traps, overflows);
    }
    division.setOperand(1, build.CreateSelect(traps, llvm::ConstantInt::get(type, 1), divisor));
}

/// x86 uses instructions that fault on a misaligned address only if 16 bytes or more are promised.
template <typename Access> void relax_alignment(llvm::Instruction& instruction) {
    if (auto* access = llvm::dyn_cast<Access>(&instruction)) {
        access->setAlignment(std::min(access->getAlign(), llvm::Align(8)));
    }
}

void adapt(llvm::Instruction& instruction) {
    if (auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction)) {
        call->setCallingConv(llvm::CallingConv::C);
    }
    if (instruction.isIntDivRem()) {
        keep_from_trapping(instruction);
    }
    relax_alignment<llvm::LoadInst>(instruction);
    relax_alignment<llvm::StoreInst>(instruction);
    if (auto* bulk = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction)) {
        bulk->setDestAlignment(llvm::Align(1));
    }
    if (auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&instruction)) {
        copy->setSourceAlignment(llvm::Align(1));
    }
}

} // namespace

void adapt_to_host(llvm::Module& module) {
    for (llvm::GlobalObject& object : module.global_objects()) {
        if (object.isDeclaration()) {
            object.setDSOLocal(false);
        }
    }
    for (llvm::Function& function : module) {
        function.setCallingConv(llvm::CallingConv::C);
        function.removeFnAttr("target-cpu");
        function.removeFnAttr("target-features");
        function.setUWTableKind(llvm::UWTableKind::Async);
        function.addFnAttr("frame-pointer", "all");
        // A large frame must fault at the end of its stack, rather than jump over the protected
        // page there into another work-item's stack.
        function.addFnAttr("probe-stack", "inline-asm");
        for (llvm::Instruction& instruction : llvm::instructions(function)) {
            adapt(instruction);
        }
    }
}

} // namespace offload::compiler
