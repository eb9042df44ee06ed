// Turns a kernel's branches into masks. For `if (id < n) a[id] = 0;` the pack works out which lanes
// have `id < n`, and runs the store for just those, or skips it if there are none.
#include "server/compiler/passes/vectorising/pack.h"

#include <llvm/IR/IntrinsicInst.h>

namespace offload::compiler {

using namespace llvm;

namespace {

class PackWriter {
public:
    PackWriter(Function& function, Function& kernel)
        : flow_(kernel), shapes_(flow_), pack_(function, kernel, shapes_), build_(pack_.build) {
        add_block(kernel.getEntryBlock());
        build_.CreateRetVoid();
    }

private:
    /// Where the lanes that are on their way to a block wait, with the values for its phis. LLVM
    /// later moves all of this into registers.
    void prepare_for(BasicBlock& block) {
        waiting_[&block] = build_.spill(Constant::getNullValue(pack_.active->getType()));
        for (PHINode& phi : block.phis()) {
            const Shape shape = shapes_.of(&phi);
            const auto slot = [&](Type* type) { return build_.spill(PoisonValue::get(type)); };
            const bool varies = shape.kind == Shape::Kind::varying;
            const Form slots{varies ? nullptr : slot(phi.getType()),
                             shape.may_wrap ? slot(build_.getInt1Ty()) : nullptr,
                             varies || shape.may_wrap ? slot(pack_type(phi.getType())) : nullptr};
            slots_[&phi] = slots;
        }
    }

    Value* load(Value* slot) {
        return slot == nullptr
                   ? nullptr
                   : build_.CreateLoad(cast<AllocaInst>(slot)->getAllocatedType(), slot);
    }

    void send(Value* mask, BasicBlock& from, BasicBlock& to) {
        build_.CreateStore(build_.CreateOr(load(waiting_[&to]), mask), waiting_[&to]);
        for (PHINode& phi : to.phis()) {
            Value* value = phi.getIncomingValueForBlock(&from);
            const Form slots = slots_[&phi];
            if (slots.first != nullptr) {
                build_.CreateStore(pack_.first(value), slots.first);
            }
            if (slots.holds != nullptr) {
                build_.CreateStore(pack_.holds(value), slots.holds);
            }
            if (slots.lanes != nullptr) {
                Value* lanes = pack_.lanes(value);
                if (flow_.is_meeting(to)) {
                    Value* conditions = pack_.as_conditions(mask, phi.getType());
                    lanes = build_.CreateSelect(conditions, lanes, load(slots.lanes));
                }
                build_.CreateStore(lanes, slots.lanes);
            }
        }
    }

    void add_branch(BranchInst& branch) {
        Value* taken = branch.isConditional() ? pack_.where(branch.getCondition()) : pack_.active;
        send(taken, *branch.getParent(), *branch.getSuccessor(0));
        if (branch.isConditional()) {
            send(build_.CreateXor(pack_.active, taken), *branch.getParent(),
                 *branch.getSuccessor(1));
        }
    }

    void add_instruction(Instruction& instruction) {
        auto* call = dyn_cast<CallInst>(&instruction);
        if (isa<PHINode>(instruction)) {
            const Form slots = slots_[&instruction];
            pack_.define(instruction, {load(slots.first), load(slots.holds), load(slots.lanes)});
        } else if (auto* branch = dyn_cast<BranchInst>(&instruction)) {
            add_branch(*branch);
        } else if (auto* variable = dyn_cast<AllocaInst>(&instruction)) {
            AllocaInst* all = build_.slot(
                ArrayType::get(build_.getInt8Ty(), pack_lanes * shapes_.of(variable).stride));
            all->setAlignment(variable->getAlign());
            pack_.define(instruction, {all});
        } else if (isa<LoadInst, StoreInst>(instruction) && !instruction.isAtomic() &&
                   !instruction.isVolatile()) {
            access_memory(pack_, instruction);
        } else if (!instruction.isTerminator() && (call == nullptr || !call_engine(pack_, *call))) {
            pack_.compute(instruction);
        }
    }

    void add_child(BasicBlock& child, BasicBlock& parent) {
        if (flow_.always_follows(child, parent)) {
            return add_block(child);
        }
        Value* arrived = load(waiting_[&child]);
        BasicBlock* inside = pack_.new_block();
        BasicBlock* after = pack_.new_block();
        build_.CreateCondBr(build_.CreateIsNotNull(arrived), inside, after);
        build_.SetInsertPoint(inside);
        // After a uniform branch, either all of the parent's lanes come or none does.
        if (child.getSinglePredecessor() != &parent ||
            !shapes_.has_uniform_operands(*parent.getTerminator())) {
            pack_.active = arrived;
        }
        add_block(child);
        build_.CreateBr(after);
        build_.SetInsertPoint(after);
    }

    void add_block(BasicBlock& block) {
        const Loop* loop = flow_.loop_headed_by(block);
        BasicBlock* round = loop != nullptr ? pack_.new_block() : nullptr;
        if (loop != nullptr) {
            build_.CreateBr(round);
            build_.SetInsertPoint(round);
            pack_.active = flow_.loses_lanes(*loop) ? load(waiting_[&block]) : pack_.active;
            build_.CreateStore(Constant::getNullValue(pack_.active->getType()), waiting_[&block]);
        }
        for (BasicBlock* child : flow_.children(block)) {
            prepare_for(*child);
        }
        for (Instruction& instruction : block) {
            add_instruction(instruction);
        }
        Value* own_lanes = pack_.active;
        for (BasicBlock* child : flow_.children(block)) {
            pack_.active = own_lanes;
            add_child(*child, block);
        }
        if (loop != nullptr) {
            BasicBlock* after = pack_.new_block();
            build_.CreateCondBr(build_.CreateIsNotNull(load(waiting_[&block])), round, after);
            build_.SetInsertPoint(after);
        }
    }

    Flow flow_;
    Shapes shapes_;
    Pack pack_;
    Builder& build_;
    DenseMap<const BasicBlock*, Value*> waiting_;
    DenseMap<const Value*, Form> slots_;
};

} // namespace

void run_as_pack(Function& entry) {
    // If this throws, the unfinished function must not stay in the module.
    const std::unique_ptr<Function, void (*)(Function*)> draft(
        Function::Create(entry.getFunctionType(), Function::InternalLinkage, "", entry.getParent()),
        [](Function* function) { function->eraseFromParent(); });
    {
        const PackWriter writer(*draft, entry);
    }
    entry.deleteBody();
    entry.setAttributes({});
    entry.splice(entry.end(), draft.get());
    for (const auto& [own, kept] : zip(draft->args(), entry.args())) {
        own.replaceAllUsesWith(&kept);
    }
}

} // namespace offload::compiler
