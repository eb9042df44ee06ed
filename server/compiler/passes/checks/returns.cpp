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

/// Whether some path from the function's start comes to `load` without writing its slot.
bool may_be_unset(LoadInst& load) {
    SetVector<BasicBlock*> reached;
    reached.insert(&load.getFunction()->getEntryBlock());
    // NOLINTNEXTLINE(modernize-loop-convert): the set grows meanwhile.
    for (size_t index = 0; index < reached.size(); ++index) {
        BasicBlock* block = reached[index];
        if (any_of(load.getPointerOperand()->users(), [&](const User* user) {
                return user != &load && cast<Instruction>(user)->getParent() == block;
            })) {
            continue;
        }
        if (block == load.getParent()) {
            return true;
        }
        reached.insert(succ_begin(block), succ_end(block));
    }
    return false;
}

} // namespace

void mark_missing_return(Function& function) {
    // Without debug info for variables, one that is returned looks like the result's slot.
    const DICompileUnit* unit = function.getSubprogram()->getUnit();
    LoadInst* result = unit != nullptr && unit->getEmissionKind() == DICompileUnit::FullDebug
                           ? load_of_result(function)
                           : nullptr;
    if (result == nullptr || !may_be_unset(*result)) {
        return;
    }
    constexpr size_t is_used = offsetof(CheckState, result_is_used);
    for (User* user : function.users()) {
        if (auto* call = dyn_cast<CallInst>(user)) {
            Builder build(call);
            build.CreateStore(build.getInt32(call->use_empty() ? 0 : 1),
                              build.state_field(is_used));
        }
    }
    Value* slot = result->getPointerOperand();
    Builder build(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    build.SetCurrentDebugLocation({});
    Value* owed = build.spill(build.CreateLoad(build.getInt32Ty(), build.state_field(is_used)));
    for (User* user : slot->users()) {
        if (auto* store = dyn_cast<StoreInst>(user)) {
            Builder(store).CreateStore(build.getInt32(0), owed);
        }
    }
    // The missing result is a zero whose use causes no further finding.
    fill_from_unset(build, slot, shadow::excused, build.size_of(result->getType()));
    Builder exit(result);
    add_marker(exit, Marker::missing_return, {exit.CreateLoad(exit.getInt32Ty(), owed)});
}

void check_missing_return(CallInst& marker, const Instrumentation& with) {
    Builder build(&marker);
    if_rarely(build, build.CreateIsNotNull(marker.getArgOperand(0)), [&](Builder& rare) {
        rare.call<Service::miss_return>({rare.getInt32(with.tables.site(marker))});
    });
}

} // namespace offload::compiler
