#include "server/compiler/builtins/nvidia_maths.h"

#include "server/base/error.h"
#include "server/base/text.h"
#include "server/compiler/ir/builder.h"
#include "server/compiler/ir/builtin_name.h"
#include "server/contracts/locations.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/SourceMgr.h>

#include <numbers>

namespace offload::compiler {

using namespace llvm;

namespace {

// These lists come from comparing libclc 19 with libm, on special values and denormals too.
constexpr std::string_view exact_for_floats =
    "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf exp10 expm1 hypot log log10 log1p "
    "log2 logb pow sin sinh tan tanh";
/// These are exact for floats unless the result is a denormal.
constexpr std::string_view exact_for_normal_floats = "exp exp2";
/// These are exact for floats if they are computed as doubles.
constexpr std::string_view exact_if_widened = "erfc fmod";
constexpr std::string_view exact_for_doubles =
    "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp10 exp2 expm1 hypot "
    "ldexp log log10 log1p log2 logb pow sin sinh tan tanh";
/// These must give back a zero or a NaN as it is, and libclc's do not always.
constexpr std::string_view keeping_zeroes = "atan erf expm1 ldexp sin sinh tan";

/// A built-in that is one instruction, with a factor before and after it.
struct Approximation {
    const char* builtin;
    const char* instruction;
    double before = 1;
    double after = 1;
};

constexpr std::array<Approximation, 12> approximations{{
    {"rsqrt", "rsqrt"},
    {"sqrt", "sqrt"},
    {"native_rsqrt", "rsqrt"},
    {"native_sqrt", "sqrt"},
    {"native_sin", "sin"},
    {"native_cos", "cos"},
    {"native_exp2", "ex2"},
    {"native_exp", "ex2", std::numbers::log2e},
    {"native_exp10", "ex2", std::numbers::ln10 / std::numbers::ln2},
    {"native_log2", "lg2"},
    {"native_log", "lg2", 1, std::numbers::ln2},
    {"native_log10", "lg2", 1, std::numbers::ln2 / std::numbers::ln10},
}};

/// Replaces an operation on one or two floats, or on vectors of them, lane by lane.
void replace_by_lane(Instruction& operation, function_ref<Value*(Builder&, Value*, Value*)> lane) {
    Builder build(&operation);
    Value* first = operation.getOperand(0);
    Value* second =
        operation.getOperand(1)->getType() == first->getType() ? operation.getOperand(1) : first;
    const auto* vector = dyn_cast<FixedVectorType>(operation.getType());
    Value* result =
        vector != nullptr ? PoisonValue::get(operation.getType()) : lane(build, first, second);
    for (unsigned index = 0; vector != nullptr && index < vector->getNumElements(); ++index) {
        Value* one = build.CreateExtractElement(first, index);
        Value* value = lane(build, one, build.CreateExtractElement(second, index));
        result = build.CreateInsertElement(result, value, index);
    }
    operation.replaceAllUsesWith(result);
    operation.eraseFromParent();
}

/// This LLVM has no intrinsic for the division that is within 2 ULP over the full range.
Value* divide_fast(Builder& build, Value* dividend, Value* divisor) {
    if (const auto* known = dyn_cast<ConstantFP>(divisor);
        known != nullptr && known->getValue().getExactInverse(nullptr)) {
        return build.CreateFDiv(dividend, divisor);
    }
    Type* type = build.getFloatTy();
    CallInst* call = build.CreateCall(InlineAsm::get(FunctionType::get(type, {type, type}, false),
                                                     "div.full.f32 $0, $1, $2;", "=f,f,f", false),
                                      {dividend, divisor});
    call->setDoesNotAccessMemory();
    call->setDoesNotThrow();
    call->addFnAttr(Attribute::WillReturn);
    return call;
}

void approximate(CallInst& call, const Approximation& how) {
    replace_by_lane(call, [&](Builder& build, Value* number, Value* /*same*/) {
        const auto scale = [&](Value* value, double factor) {
            return factor == 1 ? value
                               : build.CreateFMul(value, ConstantFP::get(value->getType(), factor));
        };
        return scale(build.call_named("llvm.nvvm." + std::string(how.instruction) + ".approx.f",
                                      build.getFloatTy(), {scale(number, how.before)}),
                     how.after);
    });
}

/// Computes what `function` does with libclc's built-in `name` for numbers of `type`.
Value* call_libclc(Builder& build, Function& function, const std::string& name, Type* type) {
    std::string symbol = "_Z" + std::to_string(name.size()) + name;
    const char code = type->isFloatTy() ? 'f' : 'd';
    SmallVector<Value*> arguments;
    for (Argument& argument : function.args()) {
        const bool is_integer = argument.getType()->isIntegerTy();
        arguments.push_back(is_integer ? &argument : build.CreateFPExt(&argument, type));
        symbol += is_integer ? 'i' : code;
    }
    return build.CreateFPTrunc(build.call_named(symbol, type, arguments), function.getReturnType());
}

void define_stand_in(Function& function, const std::string& name) {
    Builder build(function);
    Type* own = function.getReturnType();
    Value* result = call_libclc(
        build, function, name, contains(split(exact_if_widened), name) ? build.getDoubleTy() : own);
    if (contains(split(keeping_zeroes), name)) {
        Value* number = function.getArg(0);
        result = build.CreateSelect(build.CreateFCmpUEQ(number, ConstantFP::getZero(own)), number,
                                    result);
    }
    if (own->isFloatTy() && contains(split(exact_for_normal_floats), name)) {
        BasicBlock* tiny = BasicBlock::Create(build.getContext(), "", &function);
        BasicBlock* normal = BasicBlock::Create(build.getContext(), "", &function);
        Value* least = ConstantFP::get(own, std::numeric_limits<float>::min());
        build.CreateCondBr(build.CreateFCmpOLT(result, least), tiny, normal);
        build.SetInsertPoint(tiny);
        build.CreateRet(call_libclc(build, function, name, build.getDoubleTy()));
        build.SetInsertPoint(normal);
    }
    build.CreateRet(result);
    // LLVM must not take it for libm's own.
    function.setName("");
}

/// For numbers whose result it does not take from a table, libclc may read far outside that table.
/// It also reads a table of bytes by vectors. A GPU would fault on both.
void keep_inside_table(LoadInst& load) {
    auto* table = dyn_cast<GlobalVariable>(getUnderlyingObject(load.getPointerOperand()));
    // The program's own variables have become internal by now.
    if (table == nullptr || !table->hasLinkOnceLinkage() || !table->getValueType()->isArrayTy()) {
        return;
    }
    Builder build(&load);
    table->setAlignment(std::max(table->getAlign().valueOrOne(), load.getAlign()));
    Value* place = load.getPointerOperand();
    for (auto* step = dyn_cast<GetElementPtrInst>(place); step != nullptr;
         step = dyn_cast<GetElementPtrInst>(step->getPointerOperand())) {
        step->setNoWrapFlags(GEPNoWrapFlags::none());
    }
    Value* inside = build.CreateICmpULT(build.CreatePtrDiff(build.getInt8Ty(), place, table),
                                        build.getInt64(build.size_of(table->getValueType())));
    load.setOperand(0, build.CreateSelect(build.CreateFreeze(inside), place, table));
}

} // namespace

void use_fast_maths(Function& kernel, bool divides_exactly) {
    for (Instruction& instruction : make_early_inc_range(instructions(kernel))) {
        auto* call = dyn_cast<CallInst>(&instruction);
        if (!instruction.getType()->getScalarType()->isFloatTy()) {
            continue;
        }
        const std::string name =
            call != nullptr ? BuiltinName(call->getCalledOperand()->getName()).base : "";
        const auto* how = std::ranges::find(approximations, name, &Approximation::builtin);
        if (name == "native_divide" ||
            (instruction.getOpcode() == Instruction::FDiv && !divides_exactly)) {
            replace_by_lane(instruction, divide_fast);
        } else if (how != approximations.end() && !(name == "sqrt" && divides_exactly)) {
            approximate(*call, *how);
        }
    }
}

void link_libm_stand_ins(Function& kernel) {
    Module& module = *kernel.getParent();
    // Our built-ins have the names of libclc's, and must not be taken for them.
    for (Function& function : module) {
        if (!function.isDeclaration() && &function != &kernel) {
            function.setName("");
        }
    }
    for (const auto& [names, suffix] : {std::pair(exact_for_floats, "f"),
                                        {exact_for_normal_floats, "f"},
                                        {exact_if_widened, "f"},
                                        {exact_for_doubles, ""}}) {
        for (const std::string& name : split(names)) {
            // libm and OpenCL have different names for one of them.
            if (Function* function =
                    module.getFunction((name == "ldexp" ? "scalbn" : name) + suffix);
                function != nullptr && function->isDeclaration()) {
                define_stand_in(*function, name);
            }
        }
    }
    SMDiagnostic error;
    std::unique_ptr<Module> libclc =
        getLazyIRFileModule(helper_path("libclc.bc").native(), error, module.getContext());
    if (!libclc) {
        throw Error("cannot read " + helper_path("libclc.bc").string());
    }
    libclc->setTargetTriple(module.getTargetTriple());
    if (Linker::linkModules(module, std::move(libclc), Linker::LinkOnlyNeeded)) {
        throw Error("the built-ins could not be linked");
    }
    for (Function& function : module) {
        for (Instruction& instruction : instructions(function)) {
            if (auto* load = dyn_cast<LoadInst>(&instruction)) {
                keep_inside_table(*load);
            }
        }
    }
}

} // namespace offload::compiler
