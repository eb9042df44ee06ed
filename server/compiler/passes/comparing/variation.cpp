#include "server/compiler/passes/comparing/variation.h"

#include "server/base/text.h"
#include "server/compiler/ir/builder.h"
#include "server/compiler/ir/builtin_name.h"

#include <llvm/IR/InstIterator.h>

namespace offload::compiler {

using namespace llvm;

namespace {

/// What OpenCL allows a half_ function. It leaves native_ ones open, and they are held to this too.
constexpr uint32_t native_ulps = 8192;

bool is_among(std::string_view name, std::string_view names) {
    return contains(split(names), std::string(name));
}

/// The error that OpenCL allows a maths function, but at least 4; 0 for one that is exact.
uint32_t ulps_of(std::string_view name) {
    if (is_among(name, "lgamma lgamma_r")) {
        return native_ulps;
    }
    if (is_among(name, "pow pown powr powi rootn erf erfc tgamma")) {
        return 16;
    }
    if (is_among(name, "tan tanh tanpi atan atanh atanpi atan2 atan2pi asinpi acospi")) {
        return 6;
    }
    return is_among(name, "sqrt rsqrt cbrt hypot fma degrees radians exp exp2 exp10 expm1 log log2 "
                          "log10 log1p sin sinh sinpi sincos cos cosh cospi asin asinh acos acosh")
               ? 4
               : 0;
}

/// Whether a built-in does several operations, in an order and a precision of the device's choice.
bool is_compound(std::string_view name) {
    return is_among(name, "dot cross length distance normalize mix smoothstep") ||
           (contains(name, "group") && (name.ends_with("_add") || name.ends_with("_mul")));
}

std::string name_of_callee(const CallInst& call) {
    const StringRef symbol = call.getCalledOperand()->getName();
    return symbol.starts_with("llvm.") ? symbol.drop_front(5).split('.').first.str()
                                       : BuiltinName(symbol).base;
}

class Varier {
public:
    void visit(Instruction& instruction) {
        auto* call = dyn_cast<CallInst>(&instruction);
        const Function* called = call != nullptr ? call->getCalledFunction() : nullptr;
        if (called != nullptr && called->isDeclaration()) {
            return visit_builtin(*call, name_of_callee(*call));
        }
        switch (instruction.getOpcode()) {
        case Instruction::FAdd:
        case Instruction::FSub:
            return vary_result(instruction, Rounded::sum);
        case Instruction::FMul:
            return vary_result(instruction, Rounded::product);
        case Instruction::FDiv:
            return vary_result(instruction, Rounded::quotient);
        default:
            return;
        }
    }

private:
    void visit_builtin(CallInst& call, std::string_view name) {
        if (name.starts_with("atom") &&
            (contains(name, "xchg") || contains(name, "exchange") || contains(name, "store"))) {
            Builder build(&call);
            vary(build, ConstantFP::get(build.getDoubleTy(), 0), {}, Rounded::exchange, 0);
        }
        if (!call.getType()->isFPOrFPVectorTy()) {
            return;
        }
        if (name == "mad" || name == "fmuladd") {
            return split_multiply_add(call);
        }
        if (name == "read_imagef" || name == "read_imageh") {
            const bool may_filter = any_of(
                call.args(), [](const Use& given) { return given->getType()->isFPOrFPVectorTy(); });
            return vary_result(call, may_filter ? Rounded::filtered_pixel : Rounded::pixel);
        }
        const bool is_native = take_prefix(name, "native_") || take_prefix(name, "half_") ||
                               take_prefix(name, "fast_");
        const bool compound = is_compound(name);
        for (Use& given : call.args()) {
            if (Builder build(&call); compound && given->getType()->isFPOrFPVectorTy()) {
                given.set(vary(build, given, {}, Rounded::operand, 4));
            }
        }
        const uint32_t ulps = compound ? 4 : ulps_of(name);
        if (is_native || (ulps != 0 && is_relaxed(call))) {
            const bool is_curve = is_among(name, "sin cos sincos tan log log2 log10");
            vary_result(call, is_curve ? Rounded::native_curve : Rounded::native_function,
                        native_ulps);
        } else if (ulps != 0) {
            vary_result(call, Rounded::function, ulps);
        }
    }

    /// Whether fast-math options let the device use its native function. They apply only to floats.
    static bool is_relaxed(const CallInst& call) {
        return call.getType()->getScalarType()->isFloatTy() &&
               (call.hasApproxFunc() || call.hasAllowReassoc());
    }

    void split_multiply_add(CallInst& call) {
        const auto insert = [&](Instruction* made) {
            made->setDebugLoc(call.getDebugLoc());
            made->insertBefore(&call);
            return made;
        };
        Instruction* product =
            insert(BinaryOperator::CreateFMul(call.getArgOperand(0), call.getArgOperand(1)));
        Instruction* sum = insert(BinaryOperator::CreateFAdd(product, call.getArgOperand(2)));
        call.replaceAllUsesWith(sum);
        call.eraseFromParent();
        vary_result(*product, Rounded::product);
        vary_result(*sum, Rounded::sum);
    }

    void vary_result(Instruction& result, Rounded operation, uint32_t ulps = 4) {
        const SmallVector<Use*> uses(make_pointer_range(result.uses()));
        Builder build(result.getNextNode());
        build.SetCurrentDebugLocation(result.getDebugLoc());
        std::array<Value*, 2> operands{};
        if (isa<BinaryOperator>(result)) {
            Value* second = result.getOperand(1);
            operands = {result.getOperand(0), result.getOpcode() == Instruction::FSub
                                                  ? build.CreateFNeg(second)
                                                  : second};
        }
        Value* varied = vary(build, &result, operands, operation, ulps);
        for (Use* use : uses) {
            use->set(varied);
        }
    }

    /// Calls the service for each lane of `value`. The operands may be null.
    Value* vary(Builder& build, Value* value, std::array<Value*, 2> operands, Rounded operation,
                uint32_t ulps) {
        const auto* vector = dyn_cast<FixedVectorType>(value->getType());
        Type* number = value->getType()->getScalarType();
        Value* result = value;
        for (unsigned lane = 0; lane < (vector != nullptr ? vector->getNumElements() : 1); ++lane) {
            const auto widened = [&](Value* given) -> Value* {
                if (given == nullptr) {
                    return ConstantFP::get(build.getDoubleTy(), 0);
                }
                return build.CreateFPExt(vector != nullptr ? build.CreateExtractElement(given, lane)
                                                           : given,
                                         build.getDoubleTy());
            };
            Value* varied = build.call<Service::vary>(
                {widened(value), widened(operands[0]), widened(operands[1]),
                 build.getInt32(static_cast<uint32_t>(operation)),
                 build.getInt32(number->getFPMantissaWidth()), build.getInt32(ulps),
                 build.getInt32(++places_)});
            if (!number->isDoubleTy()) {
                varied =
                    build.CreateFPTrunc(build.CreateFPTrunc(varied, build.getFloatTy()), number);
            }
            result = vector != nullptr ? build.CreateInsertElement(result, varied, lane) : varied;
        }
        return result;
    }

    uint32_t places_ = 0;
};

} // namespace

void add_variation(Module& module) {
    std::vector<Instruction*> original;
    for (Function& function : module) {
        append_range(original, make_pointer_range(instructions(function)));
    }
    Varier varier;
    for (Instruction* instruction : original) {
        varier.visit(*instruction);
    }
}

} // namespace offload::compiler
