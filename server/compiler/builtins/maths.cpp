// Makes each overload of a maths built-in from the function for one lane in library/maths.cl.
#include "server/compiler/builtins/generated.h"
#include "server/compiler/ir/builder.h"

namespace offload::compiler {

namespace {

using namespace llvm;

/// The function for lanes of `type`, or else for the next wider type that has one.
const Function* find_lane_function(const Module& library, const std::string& stem,
                                   const Type& type) {
    for (const auto& [suffix, bits] :
         {std::pair("_half", 16U), {"_float", 32U}, {"_double", 64U}}) {
        const Function* found = library.getFunction(imports::prefix + stem + suffix);
        if (found != nullptr && bits >= type.getScalarSizeInBits()) {
            return found;
        }
    }
    return nullptr;
}

bool are_alike(const Type* one, const Type* other) {
    return (one->isFPOrFPVectorTy() && other->isFPOrFPVectorTy()) ||
           (one->isIntOrIntVectorTy() && other->isIntOrIntVectorTy());
}

/// Whether `function` has the shape of `lane`. It may not, since a program can declare an overload
/// of its own and never define it.
bool fits(const Function& function, const Function& lane, bool stores) {
    return function.arg_size() == lane.arg_size() + (stores ? 1 : 0) &&
           (!stores || function.getFunctionType()->params().back()->isPointerTy()) &&
           are_alike(function.getReturnType(), lane.getReturnType()) &&
           all_of(lane.args(), [&](const Argument& parameter) {
               return are_alike(parameter.getType(),
                                function.getArg(parameter.getArgNo())->getType());
           });
}

Value* resize(Builder& build, Value* value, Type* type) {
    return type->isFloatingPointTy() ? build.CreateFPCast(value, type)
                                     : build.CreateSExtOrTrunc(value, type);
}

/// Calls `lane` on each lane of the arguments. A scalar argument serves all lanes.
Value* for_each_lane(Builder& build, Function& function, const Function& lane, Type* type) {
    const auto* vector = dyn_cast<FixedVectorType>(type);
    Value* result = PoisonValue::get(type);
    for (unsigned index = 0; index < (vector != nullptr ? vector->getNumElements() : 1); ++index) {
        SmallVector<Value*> arguments;
        for (const Argument& parameter : lane.args()) {
            Value* argument = function.getArg(parameter.getArgNo());
            if (argument->getType()->isVectorTy()) {
                argument = build.CreateExtractElement(argument, index);
            }
            arguments.push_back(resize(build, argument, parameter.getType()));
        }
        Value* value =
            resize(build, build.call_named(lane.getName(), lane.getReturnType(), arguments),
                   type->getScalarType());
        result = vector != nullptr ? build.CreateInsertElement(result, value, index) : value;
    }
    return result;
}

} // namespace

bool define_maths(Function& function, const BuiltinName& name, const Module& library) {
    if (function.arg_empty() || name.parameters.empty()) {
        return false;
    }
    Type* result = function.getReturnType();
    const Type& number = result->isFPOrFPVectorTy() ? *result : *function.getArg(0)->getType();
    const Function* lane = find_lane_function(library, "lane_" + name.base, number);
    const Function* stored = find_lane_function(library, "stored_" + name.base, number);
    if (lane == nullptr || !fits(function, *lane, stored != nullptr)) {
        return false;
    }
    Builder build(function);
    if (stored != nullptr) {
        Type* type = stored->getReturnType()->isIntegerTy()
                         ? result->getWithNewType(stored->getReturnType())
                         : result;
        build.CreateStore(for_each_lane(build, function, *stored, type),
                          function.getArg(stored->arg_size()));
    }
    build.CreateRet(for_each_lane(build, function, *lane, result));
    return true;
}

} // namespace offload::compiler
