// The part of Pack that computes values.
#include "server/compiler/passes/vectorising/pack.h"

#include <llvm/Analysis/VectorUtils.h>

namespace offload::compiler {

using namespace llvm;

namespace {

/// An address is mostly needed for its first lane alone, so its other lanes are computed only in
/// the rare branches that use them. This limits how much code each of those branches repeats.
constexpr unsigned max_deferred = 12;

} // namespace

void Pack::compute(Instruction& instruction) {
    const Shape shape = shapes.of(&instruction);
    if (shape.is_uniform()) {
        define(instruction, {once(instruction)});
    } else if (shape.is_strided()) {
        compute_strided(instruction);
    } else {
        Value* all = widen(instruction);
        define(instruction, {.lanes = all != nullptr ? all : lane_by_lane(instruction)});
    }
}

void Pack::compute_strided(Instruction& instruction) {
    // The first lane may be idle, so the instruction's promises need not hold for it. That also
    // goes for the promise that makes an `or` a sum.
    Form form{.holds = build.getTrue(), .deferred = 1};
    if (instruction.getOpcode() == Instruction::Or) {
        form.first =
            build.CreateAdd(first(instruction.getOperand(0)), first(instruction.getOperand(1)));
    } else {
        form.first = once(instruction);
        cast<Instruction>(form.first)->dropPoisonGeneratingAnnotations();
    }
    for (Value* operand : instruction.operand_values()) {
        form.holds = build.CreateAnd(form.holds, holds(operand));
        form.deferred += shapes.of(operand).may_wrap ? forms_.lookup(operand).deferred : 0;
    }
    if (may_break_stride(instruction)) {
        const auto span = [&](Value* value) {
            return ConstantInt::getSigned(value->getType(),
                                          (pack_lanes - 1) * shapes.of(value).stride);
        };
        Value* operand = instruction.getOperand(0);
        Instruction* last = cast<Instruction>(form.first)->clone();
        last->setOperand(0, build.CreateAdd(first(operand), span(operand)));
        Value* distance = build.CreateSub(build.Insert(last), form.first);
        form.holds = build.CreateAnd(form.holds, build.CreateICmpEQ(distance, span(&instruction)));
    }
    if (shapes.of(&instruction).may_wrap && form.deferred > max_deferred) {
        form.lanes = widen(instruction);
        form.deferred = 0;
    }
    define(instruction, form);
}

Value* Pack::widen_call(CallInst& call) {
    const Intrinsic::ID id = call.getIntrinsicID();
    if (!isTriviallyVectorizable(id)) {
        return nullptr;
    }
    SmallVector<Type*> overloads;
    if (isVectorIntrinsicWithOverloadTypeAtArg(id, -1)) {
        overloads.push_back(pack_type(call.getType()));
    }
    SmallVector<Value*> arguments;
    for (const Use& argument : call.args()) {
        const unsigned position = argument.getOperandNo();
        const bool is_scalar = isVectorIntrinsicWithScalarOpAtArg(id, position);
        if (is_scalar && !shapes.of(argument).is_uniform()) {
            return nullptr;
        }
        arguments.push_back(is_scalar ? first(argument) : lanes(argument));
        if (isVectorIntrinsicWithOverloadTypeAtArg(id, static_cast<int>(position))) {
            overloads.push_back(arguments.back()->getType());
        }
    }
    return build.CreateIntrinsic(id, overloads, arguments,
                                 isa<FPMathOperator>(call) ? &call : nullptr);
}

Value* Pack::widen_division(Instruction& division) {
    const auto opcode = cast<BinaryOperator>(division).getOpcode();
    Value* dividend = lanes(division.getOperand(0));
    Value* divisor = lanes(division.getOperand(1));
    Type* type = divisor->getType();
    if (const auto* known = dyn_cast<ConstantInt>(division.getOperand(1));
        known != nullptr && !known->isZero() && !known->isMinusOne()) {
        return build.CreateBinOp(opcode, dividend, divisor);
    }
    if (type->getScalarSizeInBits() > 32) {
        return build.CreateBinOp(opcode, dividend,
                                 build.CreateSelect(as_conditions(active, division.getType()),
                                                    divisor, ConstantInt::get(type, 1)));
    }
    // x86 has no vector division of integers. A double has so many bits that its quotient is never
    // rounded up to the next integer, and it does not trap in an idle lane.
    const bool is_signed = opcode == Instruction::SDiv || opcode == Instruction::SRem;
    const auto as_double = [&](Value* value) {
        return build.CreateCast(is_signed ? Instruction::SIToFP : Instruction::UIToFP, value,
                                type->getWithNewType(build.getDoubleTy()));
    };
    Value* numerator = as_double(dividend);
    Value* quotient = build.CreateCast(is_signed ? Instruction::FPToSI : Instruction::FPToUI,
                                       build.CreateFDiv(numerator, as_double(divisor)), type);
    return opcode == Instruction::SDiv || opcode == Instruction::UDiv
               ? quotient
               : build.CreateSub(dividend, build.CreateMul(quotient, divisor));
}

Value* Pack::widen_shuffle(Instruction& instruction) {
    Value* vector = lanes(instruction.getOperand(0));
    const auto width = static_cast<int>(elements_of(instruction.getOperand(0)->getType()));
    const int other = pack_lanes * width;
    if (const auto* original = dyn_cast<ShuffleVectorInst>(&instruction)) {
        return shuffle(vector, lanes(instruction.getOperand(1)), elements_of(original->getType()),
                       [&](int lane, int element) {
                           const int from = original->getMaskValue(element);
                           return from < 0
                                      ? from
                                      : (from / width * other) + (lane * width) + (from % width);
                       });
    }
    const auto* index = dyn_cast<ConstantInt>(instruction.operands().end()[-1]);
    if (index == nullptr || index->uge(width)) {
        return nullptr;
    }
    const auto at = static_cast<int>(index->getZExtValue());
    if (isa<ExtractElementInst>(instruction)) {
        return shuffle(vector, vector, 1, [&](int lane, int) { return (lane * width) + at; });
    }
    Value* added = lanes(instruction.getOperand(1));
    added = shuffle(added, added, width, [](int lane, int) { return lane; });
    return shuffle(vector, added, width, [&](int lane, int element) {
        return (element == at ? other : 0) + (lane * width) + element;
    });
}

Value* Pack::widen(Instruction& instruction) {
    if (auto* call = dyn_cast<CallInst>(&instruction)) {
        return widen_call(*call);
    }
    if (instruction.isIntDivRem()) {
        return widen_division(instruction);
    }
    if (isa<ShuffleVectorInst, ExtractElementInst, InsertElementInst>(instruction)) {
        return widen_shuffle(instruction);
    }
    const bool is_step = isa<GetElementPtrInst>(instruction);
    if (is_step ? instruction.getType()->isVectorTy()
                : !isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst, FreezeInst>(
                      instruction)) {
        return nullptr;
    }
    SmallVector<Value*> operands;
    for (const Use& operand : instruction.operands()) {
        const bool chooses_whole = isa<SelectInst>(instruction) && operand.getOperandNo() == 0 &&
                                   !operand->getType()->isVectorTy();
        Value* own = (is_step || chooses_whole) && shapes.of(operand).is_uniform() ? first(operand)
                                                                                   : lanes(operand);
        if (chooses_whole && own->getType()->isVectorTy()) {
            own = shuffle(own, own, elements_of(instruction.getType()),
                          [](int lane, int) { return lane; });
        }
        operands.push_back(own);
    }
    Type* type = pack_type(instruction.getType());
    Instruction* copy = instruction.clone();
    copy->mutateType(type);
    copy->dropUnknownNonDebugMetadata();
    for (const auto& [operand, own] : zip(copy->operands(), operands)) {
        operand.set(own);
    }
    return build.Insert(copy);
}

} // namespace offload::compiler
