#include "server/compiler/passes/optimising/phases.h"

#include "server/compiler/ir/builder.h"
#include "server/compiler/ir/reach.h"
#include "server/compiler/passes/optimising/optimise.h"
#include "server/compiler/targets/emit.h"
#include "server/contracts/check_state.h"
#include "server/contracts/kernel_interface.h"
#include "server/contracts/work_item.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>

namespace offload::compiler {

using namespace llvm;

namespace {

constexpr const char* collective = "gdb_offload_collective";
/// Frames lie side by side, so all of a larger one would cost memory, used or not.
constexpr uint64_t max_private_bytes = 16 << 10;

bool is_group_barrier(const CallBase& call) {
    static_assert(Scope{} == Scope::work_group && Collective{} == Collective::barrier);
    const auto* kind = dyn_cast<GlobalVariable>(call.getArgOperand(0)->stripPointerCasts());
    return kind != nullptr && kind->getInitializer()->isNullValue();
}

struct Parts {
    std::vector<CallBase*> barriers;
    std::vector<AllocaInst*> variables;
};

/// Nothing, if the entry cannot be cut into phases.
std::optional<Parts> parts_of(Function& entry) {
    Parts parts;
    SmallPtrSet<Function*, 16> callees;
    uint64_t private_bytes = 0;
    for (Instruction& instruction : instructions(entry)) {
        if (auto* variable = dyn_cast<AllocaInst>(&instruction)) {
            if (!variable->isStaticAlloca() || variable->getAlign() > frame_alignment) {
                return std::nullopt;
            }
            private_bytes += *variable->getAllocationSize(entry.getDataLayout());
            parts.variables.push_back(variable);
        } else if (auto* call = dyn_cast<CallBase>(&instruction)) {
            Function* callee = call->getCalledFunction();
            if (callee != nullptr && callee->getName() == collective && is_group_barrier(*call)) {
                parts.barriers.push_back(call);
            } else if (callee == nullptr ||
                       (callees.insert(callee).second && Reach(*callee).has(collective))) {
                return std::nullopt;
            }
        }
    }
    return private_bytes <= max_private_bytes ? std::optional(parts) : std::nullopt;
}

/// Whether it gives the same at any time in a launch, and may run at any time, if its operands do.
bool is_steady(const Instruction& instruction) {
    if (const auto* load = dyn_cast<LoadInst>(&instruction)) {
        const auto* source = dyn_cast<CallInst>(getUnderlyingObject(load->getPointerOperand()));
        const bool of_region =
            source != nullptr && source->getCalledOperand()->getName().starts_with("gdb_offload_");
        return (of_region || load->hasMetadata(LLVMContext::MD_invariant_load)) &&
               (load->getParent()->isEntryBlock() || isSafeToSpeculativelyExecute(load));
    }
    return !instruction.mayReadOrWriteMemory() && !isa<FreezeInst>(instruction) &&
           isSafeToSpeculativelyExecute(&instruction);
}

/// Makes an entry return at each barrier, and go on from there when it is called again.
class Cutter {
public:
    Cutter(Function& entry, Parts parts) : entry_(entry), parts_(std::move(parts)) {}

    /// Returns the size of a work-item's frame.
    uint64_t run() {
        find_steady_values();
        add_dispatch();
        for (CallBase* barrier : parts_.barriers) {
            cut(*barrier);
        }
        dominators_.recalculate(entry_);
        hoist_steady_values();
        for (Instruction* value :
             SmallVector<Instruction*>(make_pointer_range(instructions(entry_)))) {
            if (!isa<AllocaInst>(value) && survives(*value)) {
                carry(*value);
            }
        }
        for (AllocaInst* variable : parts_.variables) {
            move_to_frame(*variable);
        }
        const uint64_t size = alignTo(frame_bytes_, alignment_);
        frame_offset_->setOperand(1, ConstantInt::get(frame_offset_->getType(), size));
        return size;
    }

private:
    /// Whether it is needed in a later call than the one that computes it.
    bool survives(const Instruction& value) const {
        return any_of(value.uses(),
                      [&](const Use& use) { return !dominators_.dominates(&value, use); });
    }

    void find_steady_values() {
        const auto holds_still = [&](Value* operand) {
            return !isa<Instruction>(operand) || steady_.contains(cast<Instruction>(operand));
        };
        for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&entry_)) {
            for (Instruction& value : *block) {
                if (all_of(value.operand_values(), holds_still) && is_steady(value)) {
                    steady_.insert(&value);
                }
            }
        }
    }

    Value* in_frame(Builder& build, uint64_t offset) const {
        return build.CreatePtrAdd(frame_, build.getInt64(offset));
    }

    static Value* in_state(Builder& build, size_t offset) {
        return build.agent_field<CheckState>("gdb_offload_state", offset);
    }

    uint64_t allocate(uint64_t bytes, Align alignment) {
        alignment_ = std::max(alignment_, alignment);
        const uint64_t offset = alignTo(frame_bytes_, alignment);
        frame_bytes_ = offset + bytes;
        return offset;
    }

    void add_dispatch() {
        BasicBlock* start = &entry_.getEntryBlock();
        std::vector<Instruction*> ends;
        for (BasicBlock& block : entry_) {
            if (isa<ReturnInst>(block.getTerminator())) {
                ends.push_back(block.getTerminator());
            }
        }
        BasicBlock* idle = BasicBlock::Create(entry_.getContext(), "", &entry_);
        Builder build(ReturnInst::Create(entry_.getContext(), idle));
        build.SetInsertPoint(BasicBlock::Create(entry_.getContext(), "", &entry_, start));
        Value* index = build.CreateLoad(
            build.getInt64Ty(),
            build.agent_field<WorkItemIds>("gdb_offload_ids", offsetof(WorkItemIds, local_index)));
        frame_offset_ = build.Insert(BinaryOperator::CreateMul(index, build.getInt64(0)));
        frame_ = build.CreatePtrAdd(entry_.getArg(1), frame_offset_);
        dispatch_ = build.CreateSwitch(
            build.CreateLoad(build.getInt32Ty(), in_frame(build, offsetof(Pause, point))), idle);
        dispatch_->addCase(build.getInt32(Pause::not_started), start);
        for (Instruction* end : ends) {
            build.SetInsertPoint(end);
            build.CreateStore(build.getInt32(Pause::finished),
                              in_frame(build, offsetof(Pause, point)));
        }
    }

    void cut(CallBase& barrier) {
        const uint32_t point = dispatch_->getNumCases();
        BasicBlock* rest = barrier.getParent()->splitBasicBlock(barrier.getNextNode());
        Builder build(&barrier);
        const auto copy = [&](Value* from, Value* to) {
            build.CreateStore(build.CreateLoad(build.getInt32Ty(), from), to);
        };
        build.CreateStore(build.getInt32(point), in_frame(build, offsetof(Pause, point)));
        for (const auto& [from, to] :
             {std::pair(offsetof(CheckState, site), offsetof(Pause, site)),
              std::pair(offsetof(CheckState, meeting), offsetof(Pause, meeting)),
              std::pair(offsetof(CheckState, meeting_fence), offsetof(Pause, fence))}) {
            copy(in_state(build, from), in_frame(build, to));
        }
        build.CreateRetVoid();
        barrier.getNextNode()->eraseFromParent();
        barrier.eraseFromParent();

        dispatch_->addCase(build.getInt32(point), rest);
        build.SetInsertPoint(rest, rest->begin());
        copy(in_frame(build, offsetof(Pause, site)), in_state(build, offsetof(CheckState, site)));
    }

    /// These need no room in a frame, and LLVM then takes them out of the loop over the group.
    void hoist_steady_values() {
        BasicBlock& top = *dispatch_->getParent();
        for (Instruction* value : reverse(steady_)) {
            if (survives(*value)) {
                value->moveBefore(top, top.begin());
                value->dropUBImplyingAttrsAndMetadata();
                if (isa<LoadInst>(value)) {
                    value->setMetadata(LLVMContext::MD_invariant_load,
                                       MDNode::get(entry_.getContext(), {}));
                }
            }
        }
    }

    void carry(Instruction& value) {
        Type* type = value.getType();
        const Align alignment = std::min(entry_.getDataLayout().getABITypeAlign(type), Align(8));
        Builder build(dispatch_);
        Value* slot =
            in_frame(build, allocate(entry_.getDataLayout().getTypeAllocSize(type), alignment));
        DenseMap<BasicBlock*, Value*> copies;
        for (Use& use : make_early_inc_range(value.uses())) {
            if (dominators_.dominates(&value, use)) {
                continue;
            }
            const auto* phi = dyn_cast<PHINode>(use.getUser());
            BasicBlock* block = phi != nullptr ? phi->getIncomingBlock(use)
                                               : cast<Instruction>(use.getUser())->getParent();
            Value*& copy = copies[block];
            if (copy == nullptr) {
                build.SetInsertPoint(block, block->getFirstInsertionPt());
                copy = build.CreateAlignedLoad(type, slot, alignment);
            }
            use.set(copy);
        }
        build.SetInsertPoint(&**value.getInsertionPointAfterDef());
        build.CreateAlignedStore(&value, slot, alignment);
    }

    void move_to_frame(AllocaInst& variable) {
        for (User* user : make_early_inc_range(variable.users())) {
            if (cast<Instruction>(user)->isLifetimeStartOrEnd()) {
                cast<Instruction>(user)->eraseFromParent();
            }
        }
        Builder build(dispatch_);
        variable.replaceAllUsesWith(
            in_frame(build, allocate(*variable.getAllocationSize(entry_.getDataLayout()),
                                     variable.getAlign())));
        variable.eraseFromParent();
    }

    Function& entry_;
    Parts parts_;
    SetVector<Instruction*> steady_; ///< Each after its operands.
    DominatorTree dominators_;
    SwitchInst* dispatch_ = nullptr;
    Instruction* frame_offset_ = nullptr;
    Value* frame_ = nullptr;
    uint64_t frame_bytes_ = sizeof(Pause);
    Align alignment_{alignof(Pause)};
};

} // namespace

void loop_between_barriers(Module& module, const std::vector<size_t>& kernels,
                           const Emitter& emitter) {
    bool changed = false;
    for (const size_t kernel : kernels) {
        Function& entry = *module.getFunction(entry_prefix + std::to_string(kernel));
        std::optional<Parts> parts = parts_of(entry);
        if (!parts) {
            continue;
        }
        // What LLVM has found out about it no longer holds.
        entry.removeFnAttr(Attribute::Memory);
        entry.removeFnAttr(Attribute::NoReturn);
        const AttrBuilder traits(module.getContext(), entry.getAttributes().getFnAttrs());
        entry.setAttributes(
            AttributeList::get(module.getContext(), AttributeList::FunctionIndex, traits));

        Type* number = Type::getInt64Ty(module.getContext());
        cast<GlobalVariable>(
            module.getOrInsertGlobal(frame_size_prefix + std::to_string(kernel), number))
            ->setInitializer(ConstantInt::get(number, Cutter(entry, std::move(*parts)).run()));
        loop_over_group(entry, kernel).addFnAttrs(traits);
        changed = true;
    }
    if (changed) {
        emitter.run_passes(module,
                           "always-inline,function(early-cse<memssa>,simplifycfg,loop-mssa(licm))");
    }
}

} // namespace offload::compiler
