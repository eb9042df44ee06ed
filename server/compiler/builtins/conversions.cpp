#include "server/compiler/builtins/conversions.h"

#include "server/compiler/ir/builder.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <cmath>

namespace offload::compiler {

namespace {

using namespace llvm;

Value* saturate(Builder& build, Value* number, Type* type, bool is_signed) {
    return build.CreateIntrinsic(type, is_signed ? Intrinsic::fptosi_sat : Intrinsic::fptoui_sat,
                                 {number});
}

Value* sign_bit(Type* type) {
    return ConstantInt::get(type, APInt::getSignMask(type->getScalarSizeInBits()));
}

/// x86's cvttss2si gives the lowest integer for any number that does not fit.
Value* x86_signed(Builder& build, Value* number, Type* type) {
    Value* limit = ConstantFP::get(
        number->getType(), std::ldexp(1, static_cast<int>(type->getScalarSizeInBits()) - 1));
    Value* fits = build.CreateFCmpOLT(build.CreateUnaryIntrinsic(Intrinsic::fabs, number), limit);
    return build.CreateSelect(fits, build.CreateFPToSI(number, type), sign_bit(type));
}

/// AVX-512's vcvttss2usi gives the highest integer for any number that does not fit.
Value* avx512_unsigned(Builder& build, Value* number, Type* type) {
    Value* fits = build.CreateFCmpOGT(number, ConstantFP::get(number->getType(), -1));
    return build.CreateSelect(fits, saturate(build, number, type, false),
                              Constant::getAllOnesValue(type));
}

/// Before AVX-512, x86 has no unsigned conversion, so compilers build one from signed conversions.
Value* x86_unsigned(Builder& build, Value* number, Type* type) {
    Type* wide = type->getWithNewBitWidth(64);
    Value* low = x86_signed(build, number, wide);
    if (type != wide) {
        return build.CreateTrunc(low, type);
    }
    Value* high = x86_signed(
        build, build.CreateFSub(number, ConstantFP::get(number->getType(), 0x1p63)), wide);
    return build.CreateSelect(build.CreateIsNeg(low), build.CreateOr(low, high), low);
}

/// PTX's cvt saturates. It turns a NaN into zero, unless one of the two types has 64 bits.
Value* nvidia(Builder& build, Value* number, Type* type, bool is_signed) {
    Value* result = saturate(build, number, type, is_signed);
    if (number->getType()->getScalarSizeInBits() < 64 && type->getScalarSizeInBits() < 64) {
        return result;
    }
    return build.CreateSelect(build.CreateFCmpUNO(number, number), sign_bit(type), result);
}

Value* convert_to_integer(Builder& build, Value* number, Type* type, bool is_signed,
                          Processor processor) {
    if (number->getType()->getScalarSizeInBits() < 32) {
        number = build.CreateFPExt(number, number->getType()->getWithNewType(build.getFloatTy()));
    }
    // Most compilers convert to 32 bits, and keep the low ones for a char or a short.
    const bool narrow = type->getScalarSizeInBits() < 32;
    Type* wide = narrow ? type->getWithNewBitWidth(32) : type;
    switch (processor) {
    case Processor::x86:
    case Processor::x86_avx512:
        if (is_signed || narrow) {
            return build.CreateTrunc(x86_signed(build, number, wide), type);
        }
        return (processor == Processor::x86 ? x86_unsigned : avx512_unsigned)(build, number, type);
    case Processor::nvidia_gpu:
        // NVIDIA's compiler converts to 16 bits instead.
        return build.CreateTrunc(
            nvidia(build, number, narrow ? type->getWithNewBitWidth(16) : type, is_signed), type);
    case Processor::amd_gpu:
        return build.CreateTrunc(saturate(build, number, wide, is_signed), type);
    default:
        return saturate(build, number, type, is_signed);
    }
}

/// Returns a function that does `cast` as the device would. Calling a function lets the checks and
/// gdb still see one operation.
Function* converter_for(Instruction& cast, Processor processor) {
    Type* from = cast.getOperand(0)->getType();
    std::string name;
    raw_string_ostream(name) << cast.getOpcodeName() << " " << *from << " " << *cast.getType();
    Function* function = cast.getModule()->getFunction(name);
    if (function == nullptr) {
        function = Function::Create(FunctionType::get(cast.getType(), {from}, false),
                                    Function::InternalLinkage, name, cast.getModule());
        Builder build(*function);
        build.CreateRet(convert_to_integer(build, function->getArg(0), cast.getType(),
                                           isa<FPToSIInst>(cast), processor));
    }
    return function;
}

enum class Rounding : uint8_t { nearest, to_zero, up, down };

Rounding rounding_of(std::string_view name, Rounding unless_named) {
    for (const auto& [suffix, rounding] : {std::pair("_rte", Rounding::nearest),
                                           {"_rtz", Rounding::to_zero},
                                           {"_rtp", Rounding::up},
                                           {"_rtn", Rounding::down}}) {
        if (name.ends_with(suffix)) {
            return rounding;
        }
    }
    return unless_named;
}

Value* to_integer(Builder& build, Value* number, Type* type, std::string_view name,
                  Processor processor) {
    if (const Rounding rounding = rounding_of(name, Rounding::to_zero);
        rounding != Rounding::to_zero) {
        const auto directed = rounding == Rounding::up ? Intrinsic::ceil : Intrinsic::floor;
        number = build.CreateUnaryIntrinsic(
            rounding == Rounding::nearest ? Intrinsic::rint : directed, number);
    }
    const bool is_signed = !name.starts_with("convert_u");
    if (contains(name, "_sat")) {
        return saturate(build, number, type, is_signed);
    }
    // Unlike a cast, NVIDIA's built-in saturates a char too.
    if (processor == Processor::nvidia_gpu) {
        return nvidia(build, number, type, is_signed);
    }
    return is_signed ? build.CreateFPToSI(number, type) : build.CreateFPToUI(number, type);
}

/// Rounds to the nearest number, and steps to its neighbour if the rounding mode asks for that one.
Value* to_floating(Builder& build, Value* source, Type* type, const BuiltinName& name) {
    const auto nearest_in = [&](Type* wanted) {
        if (source->getType()->isFPOrFPVectorTy()) {
            return build.CreateFPCast(source, wanted);
        }
        return name.is_unsigned() ? build.CreateUIToFP(source, wanted)
                                  : build.CreateSIToFP(source, wanted);
    };
    Value* nearest = nearest_in(type);
    const Rounding rounding = rounding_of(name.base, Rounding::nearest);
    if (rounding == Rounding::nearest) {
        return nearest;
    }
    Value* rounded = build.CreateFPCast(nearest, type->getWithNewType(build.getDoubleTy()));
    if (source->getType()->isIntOrIntVectorTy(64)) {
        rounded = build.CreateFPExt(rounded,
                                    type->getWithNewType(Type::getX86_FP80Ty(build.getContext())));
    }
    Value* exact = nearest_in(rounded->getType());
    Value* too_high = build.CreateFCmpOGT(rounded, exact);
    Value* too_low = build.CreateFCmpOLT(rounded, exact);
    Value* bits = build.CreateBitCast(
        nearest, type->getWithNewType(build.getIntNTy(type->getScalarSizeInBits())));
    Value* negative = build.CreateIsNeg(bits);
    Value* too_far = build.CreateSelect(negative, too_low, too_high);
    Value* wrong = too_far;
    if (rounding != Rounding::to_zero) {
        wrong = rounding == Rounding::up ? too_low : too_high;
    }
    Value* one = ConstantInt::get(bits->getType(), 1);
    Value* next =
        build.CreateSelect(too_far, build.CreateSub(bits, one), build.CreateAdd(bits, one));
    return build.CreateBitCast(build.CreateSelect(wrong, next, bits), type);
}

std::vector<Instruction*> find_all(Module& module, bool (*is_wanted)(const Instruction&)) {
    std::vector<Instruction*> found;
    for (Function& function : module) {
        for (Instruction& instruction : instructions(function)) {
            if (is_wanted(instruction)) {
                found.push_back(&instruction);
            }
        }
    }
    return found;
}

Intrinsic::ID intrinsic_of(const Instruction& instruction) {
    const auto* call = dyn_cast<IntrinsicInst>(&instruction);
    return call != nullptr ? call->getIntrinsicID() : Intrinsic::not_intrinsic;
}

} // namespace

void restore_casts(Module& module) {
    for (Instruction* call : find_all(module, [](const Instruction& instruction) {
             return is_contained({Intrinsic::fptosi_sat, Intrinsic::fptoui_sat},
                                 intrinsic_of(instruction));
         })) {
        const auto opcode = intrinsic_of(*call) == Intrinsic::fptosi_sat ? Instruction::FPToSI
                                                                         : Instruction::FPToUI;
        // The cast is created directly, because a builder would fold a constant one to an undefined
        // value.
        call->replaceAllUsesWith(
            Builder(call).Insert(CastInst::Create(opcode, call->getOperand(0), call->getType())));
        call->eraseFromParent();
    }
}

bool define_conversion(Function& function, const BuiltinName& name, Processor processor) {
    if (!name.base.starts_with("convert_") || name.parameters.empty() || function.arg_size() != 1) {
        return false;
    }
    Value* source = function.getArg(0);
    Type* type = function.getReturnType();
    const auto is_number = [](const Type* some) {
        return some->isFPOrFPVectorTy() || some->isIntOrIntVectorTy();
    };
    if (!is_number(type) || !is_number(source->getType()) ||
        source->getType()->getWithNewType(type->getScalarType()) != type ||
        (type->isIntOrIntVectorTy() && source->getType()->isIntOrIntVectorTy())) {
        return false;
    }
    Builder build(function);
    build.CreateRet(type->isFPOrFPVectorTy()
                        ? to_floating(build, source, type, name)
                        : to_integer(build, source, type, name.base, processor));
    return true;
}

void convert_as_device(Module& module, Processor processor) {
    for (Instruction* cast : find_all(module, [](const Instruction& instruction) {
             return isa<FPToSIInst, FPToUIInst>(instruction);
         })) {
        Function* converter = converter_for(*cast, processor);
        cast->replaceAllUsesWith(Builder(cast).CreateCall(converter, {cast->getOperand(0)}));
        cast->eraseFromParent();
    }
}

} // namespace offload::compiler
