#include "server/compiler/passes/checks/shadows.h"

#include "server/compiler/ir/builtin_name.h"
#include "server/compiler/ir/marks.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace offload::compiler {

using namespace llvm;

namespace {

uint64_t members_of(const Type* aggregate) {
    return aggregate->isStructTy() ? aggregate->getStructNumElements()
                                   : aggregate->getArrayNumElements();
}

Value* as_bytes(Builder& build, Value* shadow) {
    const auto count = static_cast<unsigned>(shadow->getType()->getPrimitiveSizeInBits() / 8);
    return build.CreateBitCast(shadow, FixedVectorType::get(build.getInt8Ty(), count));
}

std::string builtin_name(const Instruction& instruction) {
    const auto* call = dyn_cast<CallInst>(&instruction);
    return call != nullptr ? BuiltinName(call->getCalledOperand()->getName()).base : "";
}

/// Whether `instruction` only moves bytes about, without computing anything from them.
bool is_copy(const Instruction& instruction) {
    const auto whole_bytes = [](const Type* type) {
        return !type->isIntOrIntVectorTy() || type->getScalarSizeInBits() % 8 == 0;
    };
    switch (instruction.getOpcode()) {
    case Instruction::PHI:
    case Instruction::Select:
    case Instruction::Freeze:
    case Instruction::AddrSpaceCast:
    case Instruction::ExtractElement:
    case Instruction::InsertElement:
    case Instruction::ShuffleVector:
    case Instruction::ExtractValue:
    case Instruction::InsertValue:
    case Instruction::PtrToInt:
    case Instruction::IntToPtr:
        return true;
    case Instruction::GetElementPtr:
        return cast<GetElementPtrInst>(instruction).hasAllConstantIndices();
    case Instruction::BitCast:
        return whole_bytes(instruction.getType()) &&
               whole_bytes(instruction.getOperand(0)->getType());
    case Instruction::Shl:
    case Instruction::LShr: {
        const auto* bits = dyn_cast<ConstantInt>(instruction.getOperand(1));
        return bits != nullptr && bits->getZExtValue() % 8 == 0 &&
               !mark::get(&instruction, mark::computes);
    }
    case Instruction::Trunc:
    case Instruction::ZExt:
    case Instruction::And:
    case Instruction::Or:
        return !mark::get(&instruction, mark::computes);
    default:
        return builtin_name(instruction) == "select";
    }
}

/// Whether the built-in may take its result from other work-items, or from only some lanes. An
/// unwritten operand then need not make the result unwritten.
bool picks_values(const std::string& builtin) {
    return contains(builtin, "shuffle") || contains(builtin, "broadcast") ||
           builtin.ends_with("_rotate") || builtin == "bitselect" || builtin == "bitfield_insert";
}

/// Whether the built-in's result comes from an image or another work-item, and has its own shadow.
bool fetches_value(const std::string& builtin) {
    return builtin.starts_with("read_image") ||
           (contains(builtin, "_group_") && picks_values(builtin));
}

} // namespace

bool is_zero(const Value* value) {
    const auto* constant = dyn_cast<Constant>(value);
    return constant != nullptr && constant->isNullValue();
}

bool calls_program(const CallInst& call) {
    const Function* callee = call.getCalledFunction();
    return callee != nullptr && callee->hasFnAttribute(mark::program_code);
}

std::function<Value*(Value*, Value*)> if_rarely(Builder& build, Value* condition,
                                                function_ref<void(Builder&)> rare) {
    Instruction* next = &*build.GetInsertPoint();
    const DebugLoc location = build.getCurrentDebugLocation();
    BasicBlock* head = next->getParent();
    Instruction* end = SplitBlockAndInsertIfThen(
        condition, next, false, MDBuilder(build.getContext()).createUnlikelyBranchWeights());
    Builder inside(end);
    inside.SetCurrentDebugLocation(location);
    rare(inside);
    build.SetInsertPoint(next);
    build.SetCurrentDebugLocation(location);
    return [=](Value* then, Value* otherwise) {
        PHINode* merged = PHINode::Create(then->getType(), 2, "", next->getParent()->begin());
        merged->addIncoming(then, end->getParent());
        merged->addIncoming(otherwise, head);
        return merged;
    };
}

Shadows::Shadows(Function& function, Tables& tables)
    : layout_(function.getDataLayout()), tables_(tables) {
    std::vector<Value*> sources;
    for (Argument& argument : function.args()) {
        sources.push_back(&argument);
    }
    for (Instruction& instruction : instructions(function)) {
        const auto* load = dyn_cast<LoadInst>(&instruction);
        const auto* call = dyn_cast<CallInst>(&instruction);
        if ((load != nullptr && !is_trusted(load->getPointerOperand())) ||
            (call != nullptr && (calls_program(*call) || fetches_value(builtin_name(*call))))) {
            sources.push_back(&instruction);
        } else if ((instruction.isIntDivRem() && !isa<Constant>(instruction.getOperand(1))) ||
                   mark::get(&instruction, mark::inner_array)) {
            spread(&instruction, suspect_, false);
        }
    }
    for (Value* source : sources) {
        spread(source, suspect_, false);
        spread(source, copies_, true);
    }
}

void Shadows::spread(Value* source, DenseSet<Value*>& reached, bool copies_only) {
    for (SmallVector<Value*> pending{source}; !pending.empty();) {
        Value* value = pending.pop_back_val();
        if (!reached.insert(value).second) {
            continue;
        }
        for (User* user : value->users()) {
            if (!isa<LoadInst>(user) && (!copies_only || is_copy(*cast<Instruction>(user)))) {
                pending.push_back(user);
            }
        }
    }
}

Type* Shadows::type_for(Type* type) const {
    if (const auto* record = dyn_cast<StructType>(type)) {
        SmallVector<Type*> members;
        for (Type* member : record->elements()) {
            members.push_back(type_for(member));
        }
        return StructType::get(type->getContext(), members, record->isPacked());
    }
    if (type->isArrayTy()) {
        return ArrayType::get(type_for(type->getArrayElementType()), type->getArrayNumElements());
    }
    return type->getWithNewType(IntegerType::get(
        type->getContext(), layout_.getTypeStoreSizeInBits(type->getScalarType())));
}

Value* Shadows::of(Value* value) const {
    Value* known = shadows_.lookup(value);
    return known != nullptr ? known : Constant::getNullValue(type_for(value->getType()));
}

Value* Shadows::code(Builder& build, Value* shadow) {
    Value* found = build.getInt32(0);
    if (is_zero(shadow)) {
        return found;
    }
    if (!shadow->getType()->isAggregateType()) {
        return build.CreateZExt(build.CreateIntMaxReduce(as_bytes(build, shadow)),
                                build.getInt32Ty());
    }
    for (unsigned index = 0; index < members_of(shadow->getType()); ++index) {
        found = build.CreateBinaryIntrinsic(Intrinsic::umax, found,
                                            code(build, build.CreateExtractValue(shadow, index)));
    }
    return found;
}

Value* Shadows::filled(Builder& build, Value* code, Type* type) const {
    Type* wanted = type_for(type);
    if (wanted->isAggregateType()) {
        Value* whole = Constant::getNullValue(wanted);
        for (unsigned index = 0; index < members_of(wanted); ++index) {
            whole = build.CreateInsertValue(
                whole, filled(build, code, ExtractValueInst::getIndexedType(type, index)), index);
        }
        return whole;
    }
    if (wanted->isVectorTy() && !code->getType()->isVectorTy()) {
        code = build.CreateVectorSplat(elements_of(wanted), code);
    }
    const APInt ones = APInt::getSplat(wanted->getScalarSizeInBits(), APInt(8, 1));
    return build.CreateMul(build.CreateZExt(code, wanted), ConstantInt::get(wanted, ones));
}

/// Notes that `user` uses `operand`, and returns the resulting codes: an i8 for each lane.
Value* Shadows::used(Instruction& user, Value* operand) {
    Builder build(&user);
    Value* shadow = of(operand);
    Type* type = shadow->getType();
    if (type->isAggregateType()) {
        return build.CreateTrunc(code(build, shadow), build.getInt8Ty());
    }
    if (copies_.contains(operand)) {
        Value* noted = nullptr;
        Value* bits = build.CreateBitCast(shadow, build.getIntNTy(type->getPrimitiveSizeInBits()));
        const auto merge = if_rarely(build, build.CreateIsNotNull(bits), [&](Builder& rare) {
            Value* slot = rare.scratch(type, 0);
            rare.CreateStore(shadow, slot);
            rare.call<Service::use>({slot, rare.getInt32(elements_of(type)),
                                     rare.getInt32(type->getScalarSizeInBits() / 8),
                                     rare.getInt32(tables_.site(user))});
            noted = rare.CreateLoad(type, slot);
        });
        shadow = merge(noted, Constant::getNullValue(type));
    }
    return build.CreateTrunc(shadow, type->getWithNewBitWidth(8));
}

Value* Shadows::compute(Instruction& instruction, ArrayRef<Value*> operands) {
    Value* worst = nullptr;
    const unsigned lanes = elements_of(instruction.getType());
    for (Value* operand : operands) {
        if (!operand->getType()->isSized() || is_zero(of(operand))) {
            continue;
        }
        Value* codes = used(instruction, operand);
        Builder build(&instruction);
        if (codes->getType()->isVectorTy() &&
            (elements_of(codes->getType()) != lanes || !instruction.getType()->isVectorTy())) {
            codes = build.CreateIntMaxReduce(codes);
        }
        if (instruction.getType()->isVectorTy() && !codes->getType()->isVectorTy()) {
            codes = build.CreateVectorSplat(lanes, codes);
        }
        worst =
            worst != nullptr ? build.CreateBinaryIntrinsic(Intrinsic::umax, worst, codes) : codes;
    }
    Builder build(&instruction);
    return worst != nullptr ? filled(build, worst, instruction.getType()) : of(&instruction);
}

Value* Shadows::copy_bits(Instruction& instruction) {
    Builder build(&instruction);
    Value* first = of(instruction.getOperand(0));
    Value* other = instruction.getOperand(1);
    if (instruction.isShift()) {
        return build.CreateBinOp(cast<BinaryOperator>(instruction).getOpcode(), first,
                                 build.CreateZExt(other, first->getType()));
    }
    Value* bytes = as_bytes(build, first);
    if (instruction.getOpcode() == Instruction::And && isa<Constant>(other)) {
        Value* kept =
            build.CreateIsNotNull(as_bytes(build, build.CreateZExt(other, first->getType())));
        bytes = build.CreateSelect(kept, bytes, Constant::getNullValue(bytes->getType()));
    } else {
        bytes = build.CreateBinaryIntrinsic(Intrinsic::umax, bytes, as_bytes(build, of(other)));
    }
    return build.CreateBitCast(bytes, first->getType());
}

Value* Shadows::copy(Instruction& instruction) {
    Builder build(&instruction);
    Type* type = type_for(instruction.getType());
    const auto shadow_at = [&](unsigned index) { return of(instruction.getOperand(index)); };
    if (auto* phi = dyn_cast<PHINode>(&instruction)) {
        phis_.push_back(phi);
        return build.CreatePHI(type, phi->getNumIncomingValues());
    }
    if (isa<SelectInst, CallInst>(instruction)) {
        const bool builtin = isa<CallInst>(instruction);
        Value* condition = instruction.getOperand(builtin ? 2 : 0);
        Value* doubt = compute(instruction, {condition});
        Builder after(&instruction);
        if (builtin) {
            condition = condition->getType()->isVectorTy() ? after.CreateIsNeg(condition)
                                                           : after.CreateIsNotNull(condition);
        }
        Value* chosen = after.CreateSelect(condition, shadow_at(1), shadow_at(builtin ? 0 : 2));
        return is_zero(doubt) || type->isAggregateType()
                   ? chosen
                   : after.CreateSelect(after.CreateIsNull(doubt), chosen, doubt);
    }
    if (const auto* shuffle = dyn_cast<ShuffleVectorInst>(&instruction)) {
        // Lanes that the mask leaves undefined count as written, since the user did not ask for
        // them.
        SmallVector<Constant*> open;
        for (const int lane : shuffle->getShuffleMask()) {
            open.push_back(build.getInt1(lane < 0));
        }
        return build.CreateSelect(
            ConstantVector::get(open), Constant::getNullValue(type),
            build.CreateShuffleVector(shadow_at(0), shadow_at(1), shuffle->getShuffleMask()));
    }
    switch (instruction.getOpcode()) {
    case Instruction::ExtractElement:
        return build.CreateExtractElement(shadow_at(0), instruction.getOperand(1));
    case Instruction::InsertElement:
        return build.CreateInsertElement(shadow_at(0), shadow_at(1), instruction.getOperand(2));
    case Instruction::ExtractValue:
        return build.CreateExtractValue(shadow_at(0),
                                        cast<ExtractValueInst>(instruction).getIndices());
    case Instruction::InsertValue:
        return build.CreateInsertValue(shadow_at(0), shadow_at(1),
                                       cast<InsertValueInst>(instruction).getIndices());
    case Instruction::BitCast:
        return build.CreateBitCast(shadow_at(0), type);
    default:
        return isa<BinaryOperator>(instruction) ? copy_bits(instruction)
                                                : build.CreateZExtOrTrunc(shadow_at(0), type);
    }
}

void Shadows::propagate(Instruction& instruction) {
    if (!suspect_.contains(&instruction) || mark::get(&instruction, mark::partial) ||
        !instruction.getType()->isSized() || picks_values(builtin_name(instruction))) {
        return;
    }
    const SmallVector<Value*> operands(instruction.operand_values());
    Value* shadow = is_copy(instruction) ? copy(instruction) : compute(instruction, operands);
    shadows_[&instruction] = shadow;
}

void Shadows::finish() {
    for (PHINode* phi : phis_) {
        for (const Use& value : phi->incoming_values()) {
            cast<PHINode>(shadows_[phi])->addIncoming(of(value), phi->getIncomingBlock(value));
        }
    }
}

} // namespace offload::compiler
