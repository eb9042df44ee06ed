// Finds a function that reaches its closing brace where its caller uses a result. Unoptimised code
// keeps the result in a stack slot, which each return statement writes.
#include "server/compiler/ir/marks.h"
#include "server/compiler/passes/checks/markers.h"
#include "server/contracts/check_interface.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/DebugInfo.h>

namespace offload::compiler {

using namespace llvm;

namespace {

/// The load with which the function returns the contents of that slot; null if it has none.
LoadInst* load_of_result(Function& function) {
    for (BasicBlock& block : function) {
        const auto* exit = dyn_cast<ReturnInst>(block.getTerminator());
        auto* load = exit != nullptr ? dyn_cast_or_null<LoadInst>(exit->getReturnValue()) : nullptr;
        auto* slot = load != nullptr ? dyn_cast<AllocaInst>(load->getPointerOperand()) : nullptr;
        if (slot != nullptr && findDVRDeclares(slot).empty() &&
            all_of(slot->users(), [&](const User* user) {
                return user == load ||
                       (isa<StoreInst>(user) && getLoadStorePointerOperand(user) == slot);
            })) {
            return load;
        }
    }
    return nullptr;
}

/// Where a function keeps its result, and what writes it there.
struct ResultPlace {
    Value* storage = nullptr;
    Type* type = nullptr;
    Instruction* end = nullptr; ///< All paths through the function come to this instruction last.
    std::vector<Instruction*> writers;
};

/// A struct is returned in the caller's memory. A variable that lives there from the start may be
/// returned without being written, so a function that has one is not checked.
std::optional<ResultPlace> place_of_struct(Function& function) {
    ResultPlace place{function.getArg(0), function.getParamStructRetType(0)};
    if (function.getDataLayout().getTypeAllocSize(place.type) <= 1) {
        return std::nullopt;
    }
    for (Instruction* instruction : snapshot(function)) {
        for (const DbgVariableRecord& record : filterDbgVars(instruction->getDbgRecordRange())) {
            const Value* address = record.getVariableLocationOp(0);
            if (address != nullptr && (base_of(address) == place.storage ||
                                       any_of(base_of(address)->users(), [&](const User* user) {
                                           return base_of(user->getOperand(0)) == place.storage;
                                       }))) {
                return std::nullopt;
            }
        }
        const auto is_result = [&](const Value* value) { return base_of(value) == place.storage; };
        if (isa<StoreInst, CallInst>(instruction) &&
            any_of(instruction->operand_values(), is_result)) {
            place.writers.push_back(instruction);
        }
        place.end = isa<ReturnInst>(instruction) ? instruction : place.end;
    }
    return place.end != nullptr ? std::optional(place) : std::nullopt;
}

std::optional<ResultPlace> place_of_result(Function& function) {
    if (!function.arg_empty() && function.getParamStructRetType(0) != nullptr) {
        return place_of_struct(function);
    }
    LoadInst* load = load_of_result(function);
    if (load == nullptr) {
        return std::nullopt;
    }
    ResultPlace place{load->getPointerOperand(), load->getType(), load};
    for (User* user : place.storage->users()) {
        if (user != load) {
            place.writers.push_back(cast<Instruction>(user));
        }
    }
    return place;
}

/// Whether some path from the function's start comes to its end without writing the result.
bool may_be_unset(const ResultPlace& place) {
    SetVector<BasicBlock*> reached;
    reached.insert(&place.end->getFunction()->getEntryBlock());
    // NOLINTNEXTLINE(modernize-loop-convert): the set grows meanwhile.
    for (size_t index = 0; index < reached.size(); ++index) {
        BasicBlock* block = reached[index];
        if (any_of(place.writers, [&](auto* writer) { return writer->getParent() == block; })) {
            continue;
        }
        if (block == place.end->getParent()) {
            return true;
        }
        reached.insert(succ_begin(block), succ_end(block));
    }
    return false;
}

bool uses_result(const CallInst& call) {
    if (!call.getType()->isVoidTy()) {
        return !call.use_empty();
    }
    const Value* storage = call.getArgOperand(0);
    return !storage->hasOneUse() || !isa<AllocaInst>(base_of(storage)) ||
           !base_of(storage)->hasOneUse();
}

} // namespace

void mark_missing_return(Function& function) {
    // Without debug info for variables, one that is returned looks like the result's slot.
    const DICompileUnit* unit = function.getSubprogram()->getUnit();
    const std::optional<ResultPlace> result =
        unit != nullptr && unit->getEmissionKind() == DICompileUnit::FullDebug
            ? place_of_result(function)
            : std::nullopt;
    if (!result || !may_be_unset(*result)) {
        return;
    }
    constexpr size_t is_used = offsetof(CheckState, result_is_used);
    for (User* user : function.users()) {
        if (auto* call = dyn_cast<CallInst>(user)) {
            Builder build(call);
            build.CreateStore(build.getInt32(uses_result(*call) ? 1 : 0),
                              build.state_field(is_used));
        }
    }
    Builder build(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    build.SetCurrentDebugLocation({});
    Value* owed = build.spill(build.CreateLoad(build.getInt32Ty(), build.state_field(is_used)));
    for (Instruction* writer : result->writers) {
        Builder(writer).CreateStore(build.getInt32(0), owed);
    }
    Builder exit(result->end);
    if_rarely(
        exit, exit.CreateIsNotNull(exit.CreateLoad(exit.getInt32Ty(), owed)), [&](Builder& rare) {
            add_marker(rare, Marker::missing_return, {});
            // The missing result is a zero whose use causes no further finding.
            fill_from_unset(rare, result->storage, shadow::excused, rare.size_of(result->type));
        });
}

void check_missing_return(CallInst& marker, const Instrumentation& with) {
    Builder build(&marker);
    build.call<Service::miss_return>({build.getInt32(with.tables.site(marker))});
}

} // namespace offload::compiler
