// The checks of --numeric. A kernel makes a quick test after each operation, and the engine judges
// the operations that fail it.
#include "server/compiler/ir/debug_info.h"
#include "server/compiler/passes/checks/markers.h"

#include <llvm/ADT/APSInt.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IntrinsicInst.h>

namespace offload::compiler {

using namespace llvm;

namespace {

using Check = Operation::Check;

/// A built-in's name without the prefix that says how exact it is.
std::string_view plain_name(std::string_view name) {
    for (const char* prefix : {"native_", "half_", "fast_"}) {
        take_prefix(name, prefix);
    }
    return name;
}

bool mixes_lanes(std::string_view builtin) {
    static const Strings names = split("cross distance dot length normalize");
    return contains(names, plain_name(builtin));
}

/// Whether the built-in can make a NaN from numbers, or an infinity from finite ones.
bool can_leave_range(std::string_view builtin) {
    static const Strings names =
        split("acos acosh acospi asin asinh asinpi atanh cos cosh cospi degrees divide exp exp10 "
              "exp2 expm1 fdim fma fmod hypot ldexp lgamma lgamma_r log log10 log1p log2 logb mad "
              "mix pow powi pown powr recip remainder remquo rootn rsqrt sin sincos sinh sinpi "
              "smoothstep sqrt tan tanpi tgamma");
    return contains(names, plain_name(builtin)) || mixes_lanes(builtin);
}

bool is_number(const Value* value) {
    return value->getType()->isFPOrFPVectorTy() || value->getType()->isIntOrIntVectorTy();
}

/// Whether converting `source` to the floating-point `type` can give an infinity.
bool can_exceed(const Value& source, const Type& type) {
    return source.getType()->isFPOrFPVectorTy()
               ? source.getType()->getScalarSizeInBits() > type.getScalarSizeInBits()
               : type.getScalarType()->isHalfTy();
}

std::optional<Operation> operation_of_call(const CallInst& call, const BuiltinName& builtin) {
    std::string name = builtin.base;
    if (call.getIntrinsicID() == Intrinsic::fmuladd) {
        return Operation{Check::non_finite, "*+"};
    }
    if (call.getIntrinsicID() != Intrinsic::not_intrinsic) {
        name = split(name, ".").at(1);
    }
    const Type& type = *call.getType();
    if (call.arg_empty() || !is_number(&call)) {
        return std::nullopt;
    }
    const Value& first = *call.getArgOperand(0);
    if (type.isFPOrFPVectorTy()) {
        const bool checked =
            name.starts_with("convert_") ? can_exceed(first, type) : can_leave_range(name);
        return checked ? std::optional(Operation{Check::non_finite, name, {}, mixes_lanes(name)})
                       : std::nullopt;
    }
    if (name == "mul24" || name == "mad24") {
        return Operation{Check::narrow_product, name};
    }
    if (name.starts_with("convert_") && !contains(name, "_sat") &&
        first.getType()->isFPOrFPVectorTy()) {
        return Operation{Check::conversion, name};
    }
    return std::nullopt;
}

std::optional<Operation> operation_of(const Instruction& instruction) {
    const auto if_signed = [&](const char* name) {
        return instruction.hasNoSignedWrap() ? std::optional(Operation{Check::overflow, name})
                                             : std::nullopt;
    };
    switch (instruction.getOpcode()) {
    case Instruction::FAdd:
        return Operation{Check::non_finite, "+"};
    case Instruction::FSub:
        return Operation{Check::non_finite, "-"};
    case Instruction::FMul:
        return Operation{Check::non_finite, "*"};
    case Instruction::FDiv:
        return Operation{Check::non_finite, "/"};
    case Instruction::FRem:
        return Operation{Check::non_finite, "fmod"};
    case Instruction::FPTrunc:
    case Instruction::SIToFP:
    case Instruction::UIToFP:
        return can_exceed(*instruction.getOperand(0), *instruction.getType())
                   ? std::optional(Operation{Check::non_finite})
                   : std::nullopt;
    case Instruction::FPToSI:
    case Instruction::FPToUI:
        return Operation{Check::conversion};
    case Instruction::Add:
        return if_signed("+");
    case Instruction::Sub:
        return if_signed("-");
    case Instruction::Mul:
        return if_signed("*");
    case Instruction::SDiv:
        return Operation{Check::overflow, "/"};
    case Instruction::SRem:
        return Operation{Check::overflow, "%"};
    case Instruction::Shl:
        return Operation{Check::shift, "<<"};
    case Instruction::LShr:
    case Instruction::AShr:
        return Operation{Check::shift, ">>"};
    default:
        const std::optional<BuiltinName> builtin = builtin_called(instruction);
        return builtin ? operation_of_call(cast<CallInst>(instruction), *builtin) : std::nullopt;
    }
}

/// Whether the value is certain to be stored or returned. An optimiser turns `x != 0 ? 1 / x : 0`
/// into a division that always runs, and whose result is thrown away if it is an infinity.
bool surely_matters(const Instruction& value, int depth = 8) {
    return any_of(value.users(), [&](const User* user) {
        const auto& next = *cast<Instruction>(user);
        if (next.getParent() != value.getParent() || depth == 0) {
            return false;
        }
        const bool passes_on = isa<CastInst, UnaryOperator, GetElementPtrInst>(next) ||
                               next.getOpcode() == Instruction::Add || operation_of(next);
        return isa<LoadInst, StoreInst, ReturnInst>(next) ||
               (passes_on && surely_matters(next, depth - 1));
    });
}

/// Whether to check the operation. A library's own integer arithmetic and casts are its authors'
/// affair, but its floating-point arithmetic and its built-ins work on the user's numbers.
bool deserves_check(const Instruction& instruction, const Operation& operation) {
    const DILocation* at = instruction.getDebugLoc().get();
    const bool is_users = at != nullptr && is_user_code(*at->getScope()->getSubprogram());
    return (is_users || operation.check == Check::non_finite || isa<CallInst>(instruction)) &&
           (is_as_written(*instruction.getFunction()) || surely_matters(instruction));
}

void mark_operation(Instruction& instruction, Operation operation, Manifest& manifest) {
    SmallVector<Value*> values;
    copy_if(instruction.operand_values(), std::back_inserter(values), is_number);
    values.push_back(&instruction);
    const std::optional<BuiltinName> builtin = builtin_called(instruction);
    const bool takes_unsigned = isa<UIToFPInst>(instruction) || (builtin && builtin->is_unsigned());
    const bool gives_unsigned =
        isa<FPToUIInst>(instruction) || operation.name.starts_with("convert_u");
    operation.values.resize(values.size());
    for (auto [value, described] : zip(values, operation.values)) {
        if (value == &instruction ? gives_unsigned : takes_unsigned) {
            described.scalar.kind = Scalar::Kind::unsigned_integer;
        }
    }
    add_operation(instruction, std::move(operation), values, manifest);
}

/// vstore_half has no result, so this repeats its conversion for the check.
void mark_half_store(Instruction& call, Manifest& manifest) {
    const std::optional<BuiltinName> name = builtin_called(call);
    if (!name || !name->base.starts_with("vstore") || !contains(name->base, "_half") ||
        (contains(name->base, "_rt") && !name->base.ends_with("_rte"))) {
        return;
    }
    Builder build(&call);
    Value* number = call.getOperand(0);
    Instruction* half =
        build.Insert(new FPTruncInst(number, number->getType()->getWithNewType(build.getHalfTy())));
    add_operation(*half, {Check::non_finite, name->base}, {number, half}, manifest);
}

/// Takes back the promises that no value is a NaN or an infinity, and that no sum overflows. LLVM
/// would use them to remove the checks.
void allow_any_number(Function& function) {
    const auto allow = [](auto& holder) {
        holder.removeFnAttr("no-nans-fp-math");
        holder.removeFnAttr("no-infs-fp-math");
        holder.removeRetAttr(Attribute::NoFPClass);
        for (unsigned index = 0; index < holder.arg_size(); ++index) {
            holder.removeParamAttr(index, Attribute::NoFPClass);
        }
    };
    allow(function);
    for (Instruction* instruction : snapshot(function)) {
        if (auto* call = dyn_cast<CallInst>(instruction)) {
            allow(*call);
        }
        if (isa<FPMathOperator>(instruction)) {
            instruction->setHasNoNaNs(false);
            instruction->setHasNoInfs(false);
        } else if (isa<BinaryOperator>(instruction)) {
            instruction->dropPoisonGeneratingFlags();
        }
    }
}

Value* overflows(Builder& build, const std::string& name, Value* left, Value* right) {
    Type* type = left->getType();
    if (name == "/" || name == "%") {
        Value* lowest = ConstantInt::get(type, APInt::getSignMask(type->getScalarSizeInBits()));
        return build.CreateAnd(build.CreateICmpEQ(right, Constant::getAllOnesValue(type)),
                               build.CreateICmpEQ(left, lowest));
    }
    const auto sum = name == "+" ? Intrinsic::sadd_with_overflow : Intrinsic::ssub_with_overflow;
    return build.CreateExtractValue(
        build.CreateBinaryIntrinsic(name == "*" ? Intrinsic::smul_with_overflow : sum, left, right),
        1);
}

Value* exceeds_24_bits(Builder& build, Value* factor, bool is_signed) {
    Type* type = factor->getType();
    return build.CreateICmpUGE(
        build.CreateAdd(factor, ConstantInt::get(type, is_signed ? 1 << 23 : 0)),
        ConstantInt::get(type, 1 << 24));
}

/// Whether `number` is outside the range of `integer` before it is rounded.
Value* is_outside(Builder& build, Value* number, const Scalar& integer) {
    const bool is_signed = integer.kind == Scalar::Kind::signed_integer;
    const auto as_number = [&](const APSInt& limit) {
        APFloat nearest(number->getType()->getScalarType()->getFltSemantics());
        nearest.convertFromAPInt(limit, is_signed, APFloat::rmTowardZero);
        return ConstantFP::get(number->getType(), nearest);
    };
    const unsigned bits = 8 * integer.bytes;
    return build.CreateOr(
        build.CreateFCmpULT(number, as_number(APSInt::getMinValue(bits, !is_signed))),
        build.CreateFCmpUGT(number, as_number(APSInt::getMaxValue(bits, !is_signed))));
}

/// An i1 for each lane of the result, which is set if that lane may have a fault.
Value* suspect_lanes(Builder& build, const Operation& operation, ArrayRef<Value*> values) {
    Type* type = values.back()->getType();
    switch (operation.check) {
    case Check::non_finite:
        return build.CreateFCmpUEQ(build.CreateUnaryIntrinsic(Intrinsic::fabs, values.back()),
                                   ConstantFP::getInfinity(type));
    case Check::overflow:
        return overflows(build, operation.name, values[0], values[1]);
    case Check::narrow_product: {
        const bool is_signed = operation.values[0].scalar.kind == Scalar::Kind::signed_integer;
        return build.CreateOr(exceeds_24_bits(build, values[0], is_signed),
                              exceeds_24_bits(build, values[1], is_signed));
    }
    case Check::conversion:
        return is_outside(build, values[0], operation.values.back().scalar);
    case Check::shift:
        return build.CreateICmpUGE(values[1], ConstantInt::get(type, type->getScalarSizeInBits()));
    default:
        return build.getTrue();
    }
}

/// Turns an i1, or a vector of them, into an integer with a bit for each lane.
Value* lane_bits(Builder& build, Value* lanes) {
    return build.CreateBitCast(lanes, build.getIntNTy(lanes->getType()->getPrimitiveSizeInBits()));
}

} // namespace

void add_operation(Instruction& after, Operation operation, ArrayRef<Value*> values,
                   Manifest& manifest) {
    Builder build(after.getNextNode());
    build.SetCurrentDebugLocation(after.getDebugLoc());
    operation.values.resize(values.size());
    uint32_t offset = 0;
    for (auto [value, described] : zip(values, operation.values)) {
        Type* type = value->getType();
        const unsigned bits = type->getScalarSizeInBits();
        const auto* vector = dyn_cast<FixedVectorType>(type);
        described.lanes = vector != nullptr ? vector->getNumElements() : 1;
        // An optimiser makes integers and vectors of sizes that the source cannot name.
        if (!is_contained({8U, 16U, 32U, 64U}, bits) || described.lanes > 16) {
            return;
        }
        described.scalar.bytes = bits / 8;
        if (type->isFPOrFPVectorTy()) {
            described.scalar.kind = Scalar::Kind::floating;
        }
        described.offset = offset;
        offset += build.size_of(type);
    }
    const auto is_same = [&](const Operation& known) {
        return known.check == operation.check && known.name == operation.name &&
               std::ranges::equal(known.values, operation.values, [](auto& one, auto& other) {
                   return one.scalar == other.scalar && one.lanes == other.lanes;
               });
    };
    const size_t index = find_if(manifest.operations, is_same) - manifest.operations.begin();
    if (index == manifest.operations.size()) {
        manifest.operations.push_back(std::move(operation));
    }
    SmallVector<Value*> arguments{build.getInt32(index)};
    arguments.append(values.begin(), values.end());
    add_marker(build, Marker::operation, arguments);
}

void mark_operations(Module& module, Manifest& manifest) {
    manifest.omits_operations = manifest.optimised || !manifest.has_debug_info;
    for (Function& function : module) {
        for (Instruction* instruction : snapshot(function)) {
            std::optional<Operation> operation = operation_of(*instruction);
            if (operation && deserves_check(*instruction, *operation)) {
                mark_operation(*instruction, std::move(*operation), manifest);
            }
            mark_half_store(*instruction, manifest);
        }
        if (is_user_code(function) && is_as_written(function)) {
            mark_promotions(function, manifest);
        }
        allow_any_number(function);
    }
}

void check_operation(CallInst& marker, const Instrumentation& with) {
    auto* index = cast<ConstantInt>(marker.getArgOperand(0));
    const Operation& operation = with.tables.manifest().operations.at(index->getZExtValue());
    const SmallVector<Value*> values(drop_begin(marker.args()));
    Builder build(&marker);
    Value* suspects = lane_bits(build, suspect_lanes(build, operation, values));
    if (is_zero(suspects)) {
        return;
    }
    // A lane that the program never set may hold poison, on which LLVM allows no branch.
    suspects = build.CreateFreeze(suspects);
    if_rarely(build, build.CreateIsNotNull(suspects), [&](Builder& rare) {
        const uint64_t size =
            operation.values.back().offset + rare.size_of(values.back()->getType());
        Value* slot = rare.scratch(ArrayType::get(rare.getInt8Ty(), size), 0);
        for (const auto [value, described] : zip(values, operation.values)) {
            rare.CreateAlignedStore(value, rare.CreatePtrAdd(slot, rare.getInt64(described.offset)),
                                    Align(1));
        }
        // A result that comes from an unwritten or made-up value has another cause.
        Value* written = lane_bits(rare, rare.CreateIsNull(with.shadows.of(values.back())));
        rare.call<Service::compute>(
            {index, slot, rare.CreateZExt(rare.CreateAnd(suspects, written), rare.getInt32Ty()),
             rare.getInt32(with.tables.site(marker))});
    });
}

} // namespace offload::compiler
