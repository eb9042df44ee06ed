#include "server/compiler/passes/vectorising/flow.h"

#include "server/base/error.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/CFG.h>

namespace offload::compiler {

using namespace llvm;

Flow::Flow(Function& function) : dominators_(function), loops_(dominators_) {
    ReversePostOrderTraversal<Function*> blocks(&function);
    if (containsIrreducibleCFG<BasicBlock*>(blocks, loops_) ||
        !all_of(loops_.getLoopsInPreorder(), std::mem_fn(&Loop::isLoopSimplifyForm))) {
        throw Error("it jumps into a loop");
    }
    for (BasicBlock* block : drop_begin(blocks)) {
        BasicBlock* parent = dominators_.getNode(block)->getIDom()->getBlock();
        // What follows a loop runs only when all lanes have left that loop.
        for (const Loop* loop = loops_.getLoopFor(parent);
             loop != nullptr && !loop->contains(block); loop = loop->getParentLoop()) {
            parent = loop->getLoopPreheader();
        }
        children_[parent].push_back(block);
    }
    add_to_order(function.getEntryBlock());
}

void Flow::add_to_order(BasicBlock& block) {
    positions_[&block] = order_.size();
    order_.push_back(&block);
    for (BasicBlock* child : children(block)) {
        add_to_order(*child);
    }
}

ArrayRef<BasicBlock*> Flow::children(const BasicBlock& block) const {
    const auto found = children_.find(&block);
    return found != children_.end() ? ArrayRef(found->second) : ArrayRef<BasicBlock*>();
}

const Loop* Flow::loop_headed_by(const BasicBlock& block) const {
    return loops_.isLoopHeader(&block) ? loops_.getLoopFor(&block) : nullptr;
}

bool Flow::always_follows(const BasicBlock& child, const BasicBlock& parent) const {
    SetVector<const BasicBlock*> between;
    between.insert(&parent);
    // NOLINTNEXTLINE(modernize-loop-convert): the set grows meanwhile.
    for (size_t index = 0; index < between.size(); ++index) {
        if (succ_empty(between[index])) {
            return false;
        }
        for (const BasicBlock* next : successors(between[index])) {
            if (!is_before(&parent, next) || is_before(&child, next)) {
                return false;
            }
            if (next != &child) {
                between.insert(next);
            }
        }
    }
    return true;
}

/// Each way out of the fork is named after its first block, and that name is handed on from block
/// to block. Where two names arrive, lanes meet, and the block gives them its own name.
void Flow::part_at(const BasicBlock& fork) {
    if (!forks_.insert(&fork).second) {
        return;
    }
    DenseMap<const BasicBlock*, const BasicBlock*> ways{{&fork, &fork}};
    const auto meet_at = [&](const BasicBlock* block) {
        meetings_.insert(block);
        ways[block] = block;
    };
    const Loop* around = loops_.getLoopFor(&fork);
    for (const BasicBlock* block : drop_begin(order_, positions_.lookup(&fork))) {
        for (; around != nullptr && !around->contains(block); around = around->getParentLoop()) {
            SmallVector<BasicBlock*> exits;
            around->getUniqueExitBlocks(exits);
            const BasicBlock* staying = ways.lookup(around->getLoopLatch());
            if (any_of(exits, [&](auto* exit) {
                    return ways.contains(exit) && ways.lookup(exit) != staying;
                })) {
                leaky_.insert(around);
                for_each(exits, meet_at);
            }
        }
        const BasicBlock* way = ways.lookup(block);
        for (const BasicBlock* next : successors(block)) {
            const BasicBlock* name = block == &fork ? next : way;
            if (way != nullptr && is_before(block, next) &&
                ways.try_emplace(next, name).first->second != name) {
                meet_at(next);
            }
        }
    }
}

} // namespace offload::compiler
