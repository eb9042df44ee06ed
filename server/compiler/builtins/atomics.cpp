#include "server/base/text.h"
#include "server/compiler/builtins/generated.h"
#include "server/compiler/ir/builder.h"
#include "server/compiler/ir/marks.h"
#include "server/contracts/check_interface.h"

#include <llvm/ADT/StringSwitch.h>

namespace offload::compiler {

namespace {

using llvm::AtomicRMWInst;
using llvm::Value;

// This is at least as strong as any order that a kernel can ask for.
constexpr auto order = llvm::AtomicOrdering::SequentiallyConsistent;

AtomicRMWInst::BinOp update_named(llvm::StringRef name, bool floating, bool is_unsigned) {
    const auto by_type = [&](auto for_floats, auto for_unsigned, auto for_signed) {
        if (floating) {
            return for_floats;
        }
        return is_unsigned ? for_unsigned : for_signed;
    };
    using Op = AtomicRMWInst;
    return llvm::StringSwitch<Op::BinOp>(name)
        .Cases("add", "inc", floating ? Op::FAdd : Op::Add)
        .Cases("sub", "dec", floating ? Op::FSub : Op::Sub)
        .Cases("xchg", "exchange", "store", "init", Op::Xchg)
        .Case("min", by_type(Op::FMin, Op::UMin, Op::Min))
        .Case("max", by_type(Op::FMax, Op::UMax, Op::Max))
        .Case("and", Op::And)
        .Case("or", Op::Or)
        .Case("xor", Op::Xor)
        .Default(Op::BAD_BINOP);
}

/// Returns the old value and whether it was replaced.
std::pair<Value*, Value*> compare_exchange(Builder& build, Value* object, Value* expected,
                                           Value* desired) {
    llvm::Type* bits = build.getIntNTy(8 * build.size_of(desired->getType()));
    Value* pair =
        build.CreateAtomicCmpXchg(object, build.CreateBitOrPointerCast(expected, bits),
                                  build.CreateBitOrPointerCast(desired, bits), {}, order, order);
    return {build.CreateBitOrPointerCast(build.CreateExtractValue(pair, 0), desired->getType()),
            build.CreateExtractValue(pair, 1)};
}

/// Marks the atomic instruction with the kind, order and scope of the built-in, for the checks.
void note_ordering(llvm::Function& function, const BuiltinName& name, llvm::StringRef operation) {
    const auto access = llvm::find_if(
        function.getEntryBlock(), [](const auto& instruction) { return instruction.isAtomic(); });
    Builder build(&*access);
    const auto number = [&](auto value) -> Value* {
        return build.getInt32(static_cast<uint32_t>(value));
    };
    AtomicKind kind = operation == "load" ? AtomicKind::load : AtomicKind::update;
    if (contains(Strings{"store", "init", "flag_clear"}, operation)) {
        kind = AtomicKind::store;
    } else if (operation == "xchg" || operation == "exchange") {
        kind = AtomicKind::exchange;
    }
    const bool scoped = contains(name.parameters, "memory_scope");
    Value* order = number(contains(name.parameters, "_Atomic") ? MemoryOrder::sequential
                                                               : MemoryOrder::legacy);
    if (name.base.ends_with("_explicit")) {
        const unsigned orders = operation.starts_with("compare_exchange") ? 2 : 1;
        order = function.getArg(function.arg_size() - orders - (scoped ? 1 : 0));
    }
    build.call_named(
        mark::atomic, build.getVoidTy(),
        {number(kind), order,
         scoped ? function.getArg(function.arg_size() - 1) : number(MemoryScope::device)});
}

} // namespace

bool define_atomic(llvm::Function& function, const BuiltinName& name) {
    llvm::StringRef operation = name.base;
    if (!(operation.consume_front("atomic_") || operation.consume_front("atom_")) ||
        function.arg_empty() || !function.getArg(0)->getType()->isPointerTy()) {
        return false;
    }
    operation.consume_back("_explicit");
    operation.consume_front("fetch_");
    Value* object = function.getArg(0);
    llvm::Type* result = function.getReturnType();

    if (operation == "load") {
        Builder build(function);
        llvm::LoadInst* load = build.CreateLoad(result, object);
        load->setAtomic(order);
        build.finish(load);
    } else if (operation == "cmpxchg" && function.arg_size() == 3) {
        Builder build(function);
        build.finish(compare_exchange(build, object, function.getArg(1), function.getArg(2)).first);
    } else if (operation.starts_with("compare_exchange_") && function.arg_size() >= 3) {
        Builder build(function);
        Value* desired = function.getArg(2);
        Value* expected = build.CreateLoad(desired->getType(), function.getArg(1));
        const auto [old, replaced] = compare_exchange(build, object, expected, desired);
        build.CreateStore(old, function.getArg(1));
        build.finish(build.CreateZExt(replaced, result));
    } else if (operation == "flag_test_and_set" || operation == "flag_clear") {
        Builder build(function);
        Value* flag = build.getInt32(operation == "flag_clear" ? 0 : 1);
        Value* old = build.CreateAtomicRMW(AtomicRMWInst::Xchg, object, flag, {}, order);
        build.finish(result->isVoidTy() ? old
                                        : build.CreateZExt(build.CreateIsNotNull(old), result));
    } else {
        const bool counts = operation == "inc" || operation == "dec";
        if (!counts && function.arg_size() < 2) {
            return false;
        }
        Value* operand = function.getArg(counts ? 0 : 1);
        const auto update =
            update_named(operation, operand->getType()->isFloatingPointTy(), name.is_unsigned());
        if (update == AtomicRMWInst::BAD_BINOP) {
            return false;
        }
        Builder build(function);
        operand = counts ? llvm::ConstantInt::get(result, 1) : operand;
        build.finish(build.CreateAtomicRMW(update, object, operand, {}, order));
    }
    note_ordering(function, name, operation);
    return true;
}

} // namespace offload::compiler
