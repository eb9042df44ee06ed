// Tells a loop that waits for others from one that merely reads volatile or atomic memory. A loop
// is counted if its end depends on a variable that it advances by itself, and waits otherwise.
#include "server/compiler/ir/marks.h"
#include "server/compiler/ir/memory.h"
#include "server/compiler/passes/checks/checks.h"
#include "server/compiler/passes/optimising/optimise.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace offload::compiler {

using namespace llvm;

namespace {

using OrderedInstructions = SetVector<Instruction*>;

/// On an instruction of a flattened clone: the number of the instruction that it was cloned from.
constexpr const char* origin = "offload.origin";

bool has_polls(const Loop& loop) {
    return any_of(loop.blocks(), [](const BasicBlock* block) { return any_of(*block, polls); });
}

/// The address of a load, a store or an atomic access, or null for any other instruction.
const Value* address_of(const Instruction& access) {
    return isa<AtomicRMWInst, AtomicCmpXchgInst>(access) ? access.getOperand(0)
                                                         : getLoadStorePointerOperand(&access);
}

/// Whether two addresses come from the same operations on the same values. Unoptimised code
/// computes an address anew for each access, so comparing the pointers is not enough.
bool are_computed_alike(const Value* one, const Value* other, int depth = 8) {
    one = one->stripPointerCasts();
    other = other->stripPointerCasts();
    const auto* first = dyn_cast<Instruction>(one);
    const auto* second = dyn_cast<Instruction>(other);
    if (one == other || first == nullptr || second == nullptr || depth == 0) {
        return one == other;
    }
    return !isa<AllocaInst, PHINode>(first) && first->isSameOperationAs(second) &&
           all_of(zip(first->operand_values(), second->operand_values()), [&](const auto& pair) {
               return are_computed_alike(std::get<0>(pair), std::get<1>(pair), depth - 1);
           });
}

/// Whether a value that passes through `instruction` in every round of a loop can keep changing. A
/// flag that is only combined with `&` or `|` cannot.
bool advances(const Instruction& instruction) {
    return isa<GetElementPtrInst, LoadInst, CallInst, UnaryOperator>(instruction) ||
           (instruction.isBinaryOp() && instruction.getOpcode() != Instruction::And &&
            instruction.getOpcode() != Instruction::Or);
}

/// The instructions inside one loop that decide whether it goes round again.
class Deciders {
public:
    Deciders(const Loop& loop, const DominatorTree& dominators)
        : loop_(loop), dominators_(dominators) {
        loop.getLoopLatches(latches_);
        SmallVector<BasicBlock*> exiting;
        loop.getExitingBlocks(exiting);
        for (BasicBlock* block : exiting) {
            all_.insert(block->getTerminator());
            add_conditions(*block, all_);
        }
        for (BasicBlock* block : loop.blocks()) {
            for (Instruction& instruction : *block) {
                if (instruction.mayWriteToMemory() && address_of(instruction) != nullptr) {
                    writes_.push_back(&instruction);
                }
            }
        }
        // NOLINTNEXTLINE(modernize-loop-convert): the set grows meanwhile.
        for (size_t index = 0; index < all_.size(); ++index) {
            all_.set_union(inputs_of(*all_[index]));
        }
    }

    [[nodiscard]] const OrderedInstructions& all() const { return all_; }

    /// The operations that advance the loop's counters. A waiting loop has none.
    [[nodiscard]] OrderedInstructions steps() const {
        OrderedInstructions steps;
        for (PHINode& variable : loop_.getHeader()->phis()) {
            if (all_.contains(&variable)) {
                steps.set_union(steps_of(variable));
            }
        }
        return steps;
    }

private:
    /// Adds the branches that lie between `top` and `block`.
    void add_branches(const BasicBlock* top, BasicBlock& block, OrderedInstructions& found) const {
        SetVector<BasicBlock*> between;
        between.insert(pred_begin(&block), pred_end(&block));
        // NOLINTNEXTLINE(modernize-loop-convert): the set grows meanwhile.
        for (size_t index = 0; index < between.size(); ++index) {
            BasicBlock* earlier = between[index];
            if (loop_.contains(earlier)) {
                found.insert(earlier->getTerminator());
                if (earlier != top && earlier != loop_.getHeader()) {
                    between.insert(pred_begin(earlier), pred_end(earlier));
                }
            }
        }
    }

    /// Adds the branches that decide whether a round comes to `block`.
    void add_conditions(BasicBlock& block, OrderedInstructions& found) const {
        BasicBlock* unavoidable = &block;
        for (BasicBlock* latch : latches_) {
            unavoidable = dominators_.findNearestCommonDominator(unavoidable, latch);
        }
        if (unavoidable != &block) {
            add_branches(unavoidable, block, found);
        }
    }

    [[nodiscard]] OrderedInstructions inputs_of(Instruction& instruction) const {
        OrderedInstructions inputs;
        for (Value* operand : instruction.operand_values()) {
            if (auto* input = dyn_cast<Instruction>(operand);
                input != nullptr && loop_.contains(input)) {
                inputs.insert(input);
            }
        }
        BasicBlock& block = *instruction.getParent();
        if (isa<PHINode>(instruction) && &block != loop_.getHeader()) {
            add_branches(dominators_.getNode(&block)->getIDom()->getBlock(), block, inputs);
        } else if (isa<PHINode>(instruction)) {
            for_each(latches_, [&](BasicBlock* latch) { add_conditions(*latch, inputs); });
        } else if (const Value* address = address_of(instruction)) {
            // The loop may end itself, by setting the very flag that it polls.
            for (Instruction* write : writes_) {
                if (write != &instruction && are_computed_alike(address, address_of(*write))) {
                    inputs.insert(write);
                    add_conditions(*write->getParent(), inputs);
                }
            }
        }
        return inputs;
    }

    /// The operations that advance `variable`, if its next value is computed from its last one.
    /// Dependences through memory or a branch do not count: the engine sees for itself when memory
    /// changes, and a branch only picks between values.
    [[nodiscard]] OrderedInstructions steps_of(PHINode& variable) const {
        OrderedInstructions steps;
        SetVector<std::pair<Instruction*, unsigned>> reached;
        reached.insert({&variable, 0});
        // NOLINTNEXTLINE(modernize-loop-convert): the set grows meanwhile.
        for (size_t index = 0; index < reached.size(); ++index) {
            const auto [instruction, advanced] = reached[index];
            if (advanced == 0 && advances(*instruction)) {
                steps.insert(instruction);
            }
            const bool only_address = instruction->isAtomic();
            for (Value* operand : instruction->operand_values()) {
                auto* input = dyn_cast<Instruction>(operand);
                if (input != nullptr && loop_.contains(input) &&
                    (!only_address || input == address_of(*instruction))) {
                    reached.insert({input, advances(*instruction) ? 1 : advanced});
                }
            }
        }
        return reached.contains({&variable, 1}) ? steps : OrderedInstructions();
    }

    const Loop& loop_;
    const DominatorTree& dominators_;
    SmallVector<BasicBlock*> latches_;
    std::vector<Instruction*> writes_;
    OrderedInstructions all_;
};

void mark_nest(const Loop& loop, const DominatorTree& dominators, bool within_wait) {
    if (!has_polls(loop)) {
        return;
    }
    const Deciders deciders(loop, dominators);
    const OrderedInstructions steps = deciders.steps();
    for (Instruction* step : steps) {
        mark::set(*step, within_wait ? mark::counts_in_wait : mark::counts);
    }
    if (steps.empty() && !within_wait) {
        mark::set(*loop.getHeader()->getTerminator(), mark::waits);
    }
    for (Instruction* decider : deciders.all()) {
        if (steps.empty() && isa<LoadInst>(decider) && !decider->getType()->isAggregateType()) {
            mark::set(*decider, mark::decides);
        }
    }
    for (const Loop* inner : loop) {
        mark_nest(*inner, dominators, within_wait || steps.empty());
    }
}

} // namespace

void mark_waits(Module& module) {
    for (Function& function : module) {
        if (function.hasFnAttribute(mark::program_code) && any_of(instructions(function), polls)) {
            const DominatorTree dominators(function);
            for (const LoopInfo loops(dominators); const Loop* outermost : loops) {
                mark_nest(*outermost, dominators, false);
            }
        }
    }
}

void mark_waits_by_flat_copy(Module& module, const std::vector<Function*>& entries,
                             const Emitter& emitter) {
    if (none_of(module, [](Function& function) { return any_of(instructions(function), polls); })) {
        return;
    }
    ValueToValueMapTy copies;
    const std::unique_ptr<Module> flat = CloneModule(module, copies);
    std::vector<Instruction*> originals;
    for (Function& function : module) {
        for (Instruction& instruction : instructions(function)) {
            if (advances(instruction) || instruction.isTerminator()) {
                mark::set(*cast<Instruction>(copies[&instruction]), origin, originals.size());
                originals.push_back(&instruction);
            }
        }
    }
    std::vector<Function*> flat_entries;
    flat_entries.reserve(entries.size());
    for (Function* entry : entries) {
        flat_entries.push_back(cast<Function>(copies[entry]));
    }
    flatten(*flat, flat_entries, emitter);
    mark_waits(*flat);
    for (Function& function : *flat) {
        for (const Instruction& instruction : instructions(function)) {
            const std::optional<uint32_t> number = mark::get(&instruction, origin);
            for (const char* name :
                 {mark::counts, mark::counts_in_wait, mark::waits, mark::decides}) {
                if (number && mark::get(&instruction, name)) {
                    mark::set(*originals[*number], name);
                }
            }
        }
    }
}

} // namespace offload::compiler
