// The instructions of SPIR-V to which llvm-spirv gives no name of OpenCL C's.
#include "server/base/text.h"
#include "server/compiler/builtins/generated.h"
#include "server/compiler/ir/builder.h"

namespace offload::compiler {

namespace {

/// `name` is such as SUDotAccSat, where the first letters give the operands' signs.
void define_dot_product(llvm::Function& function, std::string_view name) {
    Builder build(function);
    llvm::Type* wide = build.getIntNTy(192);
    const bool is_signed = name.starts_with('S');
    const auto lanes = [&](unsigned index, bool has_sign) {
        llvm::Value* value = function.getArg(index);
        if (!value->getType()->isVectorTy()) {
            value = build.CreateBitCast(value, llvm::FixedVectorType::get(build.getInt8Ty(), 4));
        }
        return build.CreateIntCast(value, value->getType()->getWithNewType(wide), has_sign);
    };
    llvm::Value* sum = build.CreateAddReduce(
        build.CreateMul(lanes(0, is_signed), lanes(1, name.starts_with("SDot"))));
    llvm::Type* result = function.getReturnType();
    if (contains(name, "AccSat")) {
        const auto limit = [&](const llvm::APInt& bits) {
            return build.CreateIntCast(build.getInt(bits), wide, is_signed);
        };
        const unsigned width = result->getIntegerBitWidth();
        sum = build.CreateAdd(sum, build.CreateIntCast(function.getArg(2), wide, is_signed));
        sum = build.CreateBinaryIntrinsic(llvm::Intrinsic::smin, sum,
                                          limit(is_signed ? llvm::APInt::getSignedMaxValue(width)
                                                          : llvm::APInt::getMaxValue(width)));
        sum = build.CreateBinaryIntrinsic(
            llvm::Intrinsic::smax, sum,
            limit(is_signed ? llvm::APInt::getSignedMinValue(width) : llvm::APInt::getZero(width)));
    }
    build.CreateRet(build.CreateTrunc(sum, result));
}

/// Gives the low half of the result, and the high half or the carry. The pair is returned, or is
/// stored through a first parameter.
void define_wide_arithmetic(llvm::Function& function, std::string_view name) {
    Builder build(function);
    const unsigned first = function.arg_size() - 2;
    llvm::Type* type = function.getArg(first)->getType();
    const unsigned width = type->getScalarSizeInBits();
    const auto operand = [&](unsigned index) {
        return build.CreateIntCast(function.getArg(first + index),
                                   type->getWithNewBitWidth(2 * width), name == "SMulExtended");
    };
    const auto by_name = name == "IAddCarry" ? llvm::Instruction::Add : llvm::Instruction::Mul;
    llvm::Value* whole = build.CreateBinOp(name == "ISubBorrow" ? llvm::Instruction::Sub : by_name,
                                           operand(0), operand(1));
    llvm::Value* high = build.CreateTrunc(build.CreateLShr(whole, width), type);
    llvm::Value* pair = llvm::PoisonValue::get(first == 0 ? function.getReturnType()
                                                          : llvm::StructType::get(type, type));
    pair = build.CreateInsertValue(pair, build.CreateTrunc(whole, type), 0);
    pair = build.CreateInsertValue(pair, name == "ISubBorrow" ? build.CreateNeg(high) : high, 1);
    if (first != 0) {
        build.CreateStore(pair, function.getArg(0));
    }
    build.finish(pair);
}

} // namespace

bool define_spirv_operation(llvm::Function& function, const BuiltinName& name) {
    std::string_view operation = name.base;
    if (operation == "fmax_common" || operation == "fmin_common") {
        Builder build(function);
        build.CreateRet(build.CreateBinaryIntrinsic(
            operation == "fmax_common" ? llvm::Intrinsic::maxnum : llvm::Intrinsic::minnum,
            function.getArg(0), function.getArg(1)));
        return true;
    }
    if (!take_prefix(operation, "__spirv_") || function.arg_size() < 2) {
        return false;
    }
    if (operation.starts_with("SDot") || operation.starts_with("UDot") ||
        operation.starts_with("SUDot")) {
        define_dot_product(function, operation);
    } else if (contains(Strings{"IAddCarry", "ISubBorrow", "UMulExtended", "SMulExtended"},
                        operation)) {
        define_wide_arithmetic(function, operation);
    } else if (operation == "SubgroupBlockPrefetchINTEL") {
        Builder(function).CreateRetVoid();
    }
    return !function.isDeclaration();
}

} // namespace offload::compiler
