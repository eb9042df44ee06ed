#include "server/compiler/passes/vectorising/pack.h"

#include "server/base/error.h"

#include <llvm/IR/MDBuilder.h>

namespace offload::compiler {

using namespace llvm;

namespace {

/// Builder::scratch shares memory by role. The checks use the lower roles.
constexpr unsigned result_role = 2;
constexpr unsigned first_operand_role = 3;

/// Memory has no single bits, so each takes a byte there.
Type* in_memory(Type* type) {
    if (type->isIntOrIntVectorTy(1)) {
        return type->getWithNewBitWidth(8);
    }
    if (type->getScalarSizeInBits() % 8 != 0) {
        throw Error("it has numbers that do not fill whole bytes");
    }
    return type;
}

Value* lane_address(Builder& build, Value* lanes, Type* type, Value* lane) {
    const uint64_t bytes = build.module().getDataLayout().getTypeStoreSize(in_memory(type));
    return build.CreatePtrAdd(lanes, build.CreateMul(lane, build.getInt64(bytes)));
}

Value* load_from(Builder& build, Type* type, Value* address) {
    return build.CreateTrunc(build.CreateAlignedLoad(in_memory(type), address, Align(1)), type);
}

void store_to(Builder& build, Value* value, Value* address) {
    build.CreateAlignedStore(build.CreateZExt(value, in_memory(value->getType())), address,
                             Align(1));
}

} // namespace

FixedVectorType* pack_type(Type* type) {
    if (!VectorType::isValidElementType(type->getScalarType())) {
        throw Error("it computes with whole structs");
    }
    return FixedVectorType::get(type->getScalarType(), pack_lanes * elements_of(type));
}

Pack::Pack(Function& function, Function& kernel, const Shapes& shapes)
    : build(function), shapes(shapes) {
    for (const auto& [original, own] : zip(kernel.args(), function.args())) {
        define(original, {&own});
    }
    const auto id = [&](size_t offset) {
        return build.CreateLoad(build.getInt64Ty(), build.ids_field(offset));
    };
    // The last pack of each row of the group may be short of work-items.
    Value* size = id(offsetof(WorkItemIds, local_size));
    Value* left = build.CreateSub(size, id(offsetof(WorkItemIds, local_id)));
    Value* count = build.CreateBinaryIntrinsic(Intrinsic::umin, left, build.getInt64(pack_lanes));
    active = build.CreateTrunc(
        build.CreateSub(build.CreateShl(build.getInt64(1), count), build.getInt64(1)),
        build.getIntNTy(pack_lanes));
}

Value* Pack::first(Value* value) {
    return isa<Instruction, Argument>(value) ? forms_.lookup(value).first : value;
}

Value* Pack::holds(Value* value) {
    return shapes.of(value).may_wrap ? forms_.lookup(value).holds : build.getTrue();
}

Value* Pack::shuffle(Value* one, Value* other, unsigned elements,
                     function_ref<int(int, int)> source) {
    SmallVector<int> sources;
    for (int lane = 0; lane < pack_lanes; ++lane) {
        for (unsigned element = 0; element < elements; ++element) {
            sources.push_back(source(lane, static_cast<int>(element)));
        }
    }
    return build.CreateShuffleVector(one, other, sources);
}

Value* Pack::lanes(Value* value) {
    if (Value* known = forms_.lookup(value).lanes) {
        return known;
    }
    const Shape shape = shapes.of(value);
    if (shape.may_wrap) {
        return widen(*cast<Instruction>(value));
    }
    Value* start = first(value);
    Type* type = value->getType();
    if (type->isVectorTy()) {
        return shuffle(start, start, elements_of(type), [](int, int element) { return element; });
    }
    if (shape.is_uniform()) {
        return build.CreateVectorSplat(pack_type(type)->getElementCount(), start);
    }
    SmallVector<Constant*> steps;
    for (uint64_t lane = 0; lane < pack_lanes; ++lane) {
        steps.push_back(ConstantInt::get(type->isPointerTy() ? build.getInt64Ty() : type,
                                         lane * static_cast<uint64_t>(shape.stride)));
    }
    return type->isPointerTy() ? build.CreatePtrAdd(start, ConstantVector::get(steps))
                               : build.CreateAdd(build.CreateVectorSplat(pack_lanes, start),
                                                 ConstantVector::get(steps));
}

Value* Pack::spill(Value* value, unsigned role) {
    // The idle lanes may hold poison, and a helper may look at all lanes at once.
    Value* all = build.CreateFreeze(lanes(value));
    Value* place = build.scratch(in_memory(all->getType()), first_operand_role + role);
    store_to(build, all, place);
    return place;
}

Value* Pack::where(Value* condition) {
    if (shapes.of(condition).is_uniform()) {
        return build.CreateSelect(first(condition), active,
                                  Constant::getNullValue(active->getType()));
    }
    // The idle lanes may hold poison, which would spread to the whole mask.
    return build.CreateAnd(
        active, build.CreateBitCast(build.CreateFreeze(lanes(condition)), active->getType()));
}

Value* Pack::is_full() {
    return build.CreateICmpEQ(active, Constant::getAllOnesValue(active->getType()));
}

Value* Pack::as_conditions(Value* mask, const Type* type) {
    Value* conditions = build.CreateBitCast(mask, pack_type(build.getInt1Ty()));
    return shuffle(conditions, conditions, elements_of(type), [](int lane, int) { return lane; });
}

BasicBlock* Pack::new_block() {
    return BasicBlock::Create(build.getContext(), "", build.GetInsertBlock()->getParent());
}

Value* Pack::branch(Value* condition, function_ref<Value*()> usually,
                    function_ref<Value*()> rarely) {
    if (condition == build.getTrue()) {
        return usually ? usually() : nullptr;
    }
    const std::array sides{new_block(), new_block()};
    BasicBlock* after = new_block();
    build.CreateCondBr(condition, sides[0], sides[1],
                       MDBuilder(build.getContext()).createLikelyBranchWeights());
    PHINode* result = nullptr;
    for (const auto& [side, fill] : zip(sides, std::array{usually, rarely})) {
        build.SetInsertPoint(side);
        if (Value* value = fill ? fill() : nullptr) {
            result = result != nullptr ? result : PHINode::Create(value->getType(), 2, "", after);
            result->addIncoming(value, build.GetInsertBlock());
        }
        build.CreateBr(after);
    }
    build.SetInsertPoint(after);
    return result;
}

Instruction* Pack::once(Instruction& instruction) {
    Instruction* copy = instruction.clone();
    for (Use& operand : copy->operands()) {
        operand.set(first(operand));
    }
    return build.Insert(copy);
}

Value* Pack::lane_by_lane(Instruction& instruction) {
    SmallVector<Value*> spilled;
    for (const Use& operand : instruction.operands()) {
        spilled.push_back(shapes.of(operand).is_uniform() ? nullptr
                                                          : spill(operand, operand.getOperandNo()));
    }
    Type* type = instruction.getType();
    Value* results =
        instruction.use_empty() ? nullptr : build.scratch(in_memory(pack_type(type)), result_role);
    Value* index = build.ids_field(offsetof(WorkItemIds, local_index));
    Value* first_index = build.CreateLoad(build.getInt64Ty(), index);

    BasicBlock* before = build.GetInsertBlock();
    BasicBlock* loop = new_block();
    build.CreateBr(loop);
    build.SetInsertPoint(loop);
    Type* mask_type = build.getInt64Ty();
    PHINode* left = build.CreatePHI(mask_type, 2);
    left->addIncoming(Builder(before->getTerminator()).CreateZExt(active, mask_type), before);
    Value* lane = build.CreateBinaryIntrinsic(Intrinsic::cttz, left, build.getTrue());
    // The engine asks the ids which work-item has called it.
    const auto* call = dyn_cast<CallInst>(&instruction);
    const bool is_for_engine =
        call != nullptr && call->getCalledOperand()->getName().starts_with(imports::prefix);
    if (is_for_engine) {
        build.CreateStore(build.CreateAdd(first_index, lane), index);
    }
    Instruction* copy = instruction.clone();
    for (const auto& [operand, place] : zip(copy->operands(), spilled)) {
        Type* own = operand->getType();
        operand.set(place != nullptr ? load_from(build, own, lane_address(build, place, own, lane))
                                     : first(operand));
    }
    build.Insert(copy);
    if (results != nullptr) {
        store_to(build, copy, lane_address(build, results, type, lane));
    }
    Value* rest = build.CreateAnd(left, build.CreateSub(left, build.getInt64(1)));
    left->addIncoming(rest, loop);
    BasicBlock* after = new_block();
    build.CreateCondBr(build.CreateIsNotNull(rest), loop, after);
    build.SetInsertPoint(after);
    if (is_for_engine) {
        build.CreateStore(first_index, index);
    }
    return results != nullptr ? load_from(build, pack_type(type), results) : nullptr;
}

} // namespace offload::compiler
