#include "server/compiler/passes/bounds/footprints.h"

#include "server/base/error.h"
#include "server/base/files.h"
#include "server/compiler/ir/builtin_name.h"
#include "server/compiler/ir/debug_info.h"
#include "server/compiler/ir/marks.h"

#include <llvm/IR/IntrinsicInst.h>

namespace offload::compiler {

using namespace llvm;

namespace {

using Footprints = SmallVector<Footprint, 2>;

/// For vloadn, vstoren and their forms for halves.
Footprint vector_footprint(CallInst& call, const BuiltinName& name) {
    const bool writes = name.base.starts_with("vstore");
    Type* type = writes ? call.getArgOperand(0)->getType() : call.getType();
    const auto* vector = dyn_cast<FixedVectorType>(type);
    const uint64_t lanes = vector != nullptr ? vector->getNumElements() : 1;
    const uint64_t lane_bytes = contains(name.base, "_half") ? 2 : type->getScalarSizeInBits() / 8;
    const bool is_padded = lanes == 3 && contains(name.base, "a_half");
    return {call.getArgOperand(writes ? 2 : 1), lanes * lane_bytes, writes,
            call.getArgOperand(writes ? 1 : 0), (is_padded ? 4 : lanes) * lane_bytes};
}

Footprints atomic_footprints(CallInst& call, const BuiltinName& name) {
    const bool compares = contains(name.base, "compare_exchange");
    Type* type = call.getType();
    if (contains(name.base, "_flag_")) {
        type = Type::getInt32Ty(call.getContext());
    } else if (compares || type->isVoidTy()) {
        type = call.getArgOperand(compares ? 2 : 1)->getType();
    }
    const uint64_t bytes = call.getDataLayout().getTypeStoreSize(type);
    Footprints all{{call.getArgOperand(0), bytes, !contains(name.base, "load")}};
    if (compares) {
        all.push_back({call.getArgOperand(1), bytes, true});
    }
    return all;
}

Footprints call_footprints(CallInst& call) {
    const Function* callee = call.getCalledFunction();
    if (callee == nullptr) {
        throw Error(call.isInlineAsm() ? "it uses inline assembly" : "it calls through a pointer");
    }
    if (!callee->isDeclaration()) {
        throw Error("its call" + at_line_of(call) + " is recursive, or one too many to inline");
    }
    const BuiltinName name(callee->getName());
    const auto is_pointer = [](const Value* value) { return value->getType()->isPointerTy(); };
    if (none_of(call.args(), is_pointer) || call.isLifetimeStartOrEnd() || narrows_space(call) ||
        name.base == mark::pin || name.base == "prefetch") {
        return {};
    }
    if (name.base.starts_with("vload") || name.base.starts_with("vstore")) {
        return {vector_footprint(call, name)};
    }
    if (name.base.starts_with("atomic_") || name.base.starts_with("atom_")) {
        return atomic_footprints(call, name);
    }
    // These store a second result through their last argument.
    const bool stores_integers = contains(Strings{"frexp", "lgamma_r", "remquo"}, name.base);
    if (stores_integers || contains(Strings{"fract", "modf", "sincos"}, name.base)) {
        Type* type = stores_integers
                         ? call.getType()->getWithNewType(Type::getInt32Ty(call.getContext()))
                         : call.getType();
        return {{call.getArgOperand(call.arg_size() - 1),
                 call.getDataLayout().getTypeStoreSize(type), true}};
    }
    throw Error("it calls " + name.base + at_line_of(call));
}

} // namespace

Footprints footprints_of(Instruction& instruction) {
    const DataLayout& layout = instruction.getDataLayout();
    if (isa<LoadInst, StoreInst>(instruction)) {
        return {{getLoadStorePointerOperand(&instruction),
                 layout.getTypeStoreSize(getLoadStoreType(&instruction)),
                 isa<StoreInst>(instruction)}};
    }
    if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction)) {
        return {{instruction.getOperand(0),
                 layout.getTypeStoreSize(instruction.getOperand(1)->getType()), true}};
    }
    if (auto* bulk = dyn_cast<MemIntrinsic>(&instruction)) {
        const auto* length = dyn_cast<ConstantInt>(bulk->getLength());
        if (length == nullptr) {
            throw Error("it copies or fills a varying number of bytes" + at_line_of(*bulk));
        }
        Footprints all;
        if (auto* copy = dyn_cast<MemTransferInst>(bulk)) {
            all.push_back({copy->getRawSource(), length->getZExtValue(), false});
        }
        all.push_back({bulk->getRawDest(), length->getZExtValue(), true});
        return length->isZero() ? Footprints() : all;
    }
    auto* call = dyn_cast<CallInst>(&instruction);
    return call != nullptr ? call_footprints(*call) : Footprints();
}

bool narrows_space(const Value& value) {
    const auto* call = dyn_cast<CallInst>(&value);
    return call != nullptr && is_contained({"__to_global", "__to_local", "__to_private"},
                                           call->getCalledOperand()->getName());
}

std::string at_line_of(const Value& value) {
    const auto* instruction = dyn_cast<Instruction>(&value);
    const DILocation* at = instruction != nullptr ? users_location(*instruction) : nullptr;
    if (at == nullptr) {
        return {};
    }
    const Place place = place_of(*at);
    return " at " + Path(place.file).filename().string() + ":" + std::to_string(place.line);
}

} // namespace offload::compiler
