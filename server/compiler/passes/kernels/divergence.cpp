#include "server/compiler/passes/kernels/divergence.h"

#include "server/compiler/builtins/generated.h"
#include "server/compiler/ir/builder.h"
#include "server/contracts/check_interface.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

namespace offload::compiler {

namespace {

using Callees = llvm::SetVector<llvm::Function*>;

/// DPC++ compiles the barrier of a non-uniform group to a bare fence, and counts on the lanes
/// running in step. The executor's lanes take turns, so they have to meet there.
void meet_at_sub_group_fences(llvm::Module& module) {
    llvm::Function* fence =
        module.getFunction("_Z22atomic_work_item_fencej12memory_order12memory_scope");
    if (fence == nullptr) {
        return;
    }
    for (llvm::User* user : fence->users()) {
        auto* call = llvm::cast<llvm::CallInst>(user);
        const auto* scope = llvm::dyn_cast<llvm::ConstantInt>(call->getArgOperand(2));
        if (call->getFunction()->getName().contains("5spirv14ControlBarrier") ||
            (scope != nullptr && scope->equalsInt(static_cast<uint32_t>(MemoryScope::sub_group)))) {
            Builder build(call);
            build.call_named("_Z29sub_group_non_uniform_barrierj", build.getVoidTy(),
                             {call->getArgOperand(0)});
        }
    }
}

/// The sub-group collectives, and all functions that lead to one. It is empty if every collective
/// needs the whole sub-group anyway.
Callees ways_to_collectives(llvm::Module& module) {
    Callees found;
    bool may_diverge = false;
    for (llvm::Function& function : module) {
        const std::optional<CollectiveCall> call =
            function.isDeclaration() ? collective_named(BuiltinName(function.getName()))
                                     : std::nullopt;
        if (call && call->scope == Scope::sub_group) {
            found.insert(&function);
            may_diverge |= call->among_active != 0;
        }
    }
    // NOLINTNEXTLINE(modernize-loop-convert): the set grows meanwhile.
    for (size_t index = 0; index < found.size(); ++index) {
        for (llvm::User* user : found[index]->users()) {
            if (auto* call = llvm::dyn_cast<llvm::CallInst>(user)) {
                found.insert(call->getFunction());
            }
        }
    }
    return may_diverge ? found : Callees();
}

void add_points(llvm::Function& function, const Callees& callees) {
    const auto leads_on = [&](const llvm::Instruction& instruction) {
        const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
        return call != nullptr && callees.contains(call->getCalledFunction());
    };
    const llvm::DominatorTree dominators(function);
    const llvm::LoopInfo loops(dominators);
    Builder start(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    start.SetCurrentDebugLocation({});
    llvm::Value* base = start.call<Service::path_length>({});
    uint32_t points = 0;
    const auto pass = [&](llvm::Instruction& before, unsigned depth) {
        Builder build(&before);
        build.call<Service::pass_point>(
            {build.CreateAdd(base, build.getInt32(depth)), build.getInt32(points++)});
    };
    // In this order, a point has a higher number than all that lead to it without a jump back.
    for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal<llvm::Function*>(&function)) {
        const unsigned depth = loops.getLoopDepth(block);
        if (loops.isLoopHeader(block) &&
            llvm::any_of(loops.getLoopFor(block)->blocks(), [&](const llvm::BasicBlock* inside) {
                return llvm::any_of(*inside, leads_on);
            })) {
            pass(*block->getFirstInsertionPt(), depth - 1);
        }
        for (llvm::Instruction& instruction : *block) {
            if (leads_on(instruction)) {
                pass(instruction, depth);
            }
        }
    }
}

} // namespace

void follow_divergence(llvm::Module& module) {
    meet_at_sub_group_fences(module);
    const Callees callees = ways_to_collectives(module);
    for (llvm::Function* function : callees) {
        if (!function->isDeclaration()) {
            add_points(*function, callees);
        }
    }
}

} // namespace offload::compiler
