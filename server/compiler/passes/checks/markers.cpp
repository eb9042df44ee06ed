#include "server/compiler/passes/checks/markers.h"

#include "server/compiler/ir/marks.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>

namespace offload::compiler {

using namespace llvm;

namespace {

/// A marker's name goes on with its number and its arguments' types.
constexpr std::string_view marker_prefix = "gdb_offload_marker_";
static_assert(marker_prefix.starts_with(imports::prefix));

} // namespace

CallInst* add_marker(Builder& build, Marker marker, ArrayRef<Value*> arguments, Type* result) {
    std::string name = std::string(marker_prefix) + std::to_string(static_cast<int>(marker));
    for (const Value* argument : arguments) {
        raw_string_ostream(name) << " " << *argument->getType();
    }
    return build.call_named(name, result != nullptr ? result : build.getVoidTy(), arguments);
}

std::optional<Marker> marker_of(const Instruction& instruction) {
    const auto* call = dyn_cast<CallInst>(&instruction);
    StringRef name = call != nullptr ? call->getCalledOperand()->getName() : "";
    uint8_t number = 0;
    if (!name.consume_front(marker_prefix) || name.consumeInteger(10, number)) {
        return std::nullopt;
    }
    return static_cast<Marker>(number);
}

bool is_as_written(const Function& function) {
    const DISubprogram* info = function.getSubprogram();
    return function.hasOptNone() || (info != nullptr && !info->isOptimized());
}

std::vector<Instruction*> snapshot(Function& function) {
    std::vector<Instruction*> all;
    for (Instruction& instruction : instructions(function)) {
        all.push_back(&instruction);
    }
    return all;
}

std::optional<BuiltinName> builtin_called(const Instruction& instruction) {
    const auto* call = dyn_cast<CallInst>(&instruction);
    const Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
    if (callee == nullptr || !callee->isDeclaration()) {
        return std::nullopt;
    }
    return BuiltinName(callee->getName());
}

void fill_from_unset(Builder& build, Value* storage, uint8_t code, uint64_t size) {
    Constant* unset = build.module().getOrInsertGlobal(
        mark::unset_prefix + std::to_string(code), ArrayType::get(build.getInt8Ty(), UINT32_MAX));
    build.CreateMemCpy(storage, {}, unset, {}, size);
}

Value* Instrumentation::doubt(Builder& build, ArrayRef<Value*> values) const {
    Value* worst = build.getInt32(0);
    for (Value* value : values) {
        if (Value* code = Shadows::code(build, shadows.of(value)); !is_zero(code)) {
            worst = build.CreateBinaryIntrinsic(Intrinsic::umax, worst, code);
        }
    }
    return worst;
}

void check_marker(CallInst& call, Marker marker, const Instrumentation& with) {
    switch (marker) {
    case Marker::operation:
        check_operation(call, with);
        break;
    case Marker::missing_return:
        check_missing_return(call, with);
        break;
    case Marker::life_begins:
    case Marker::life_ends:
        check_life(call, marker, with);
        break;
    default:
        check_copy(call, marker, with);
    }
    call.eraseFromParent();
}

} // namespace offload::compiler
