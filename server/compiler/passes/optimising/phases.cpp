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

/// The work-items' frames lie side by side, so a larger frame would cost memory even where the
/// kernel never uses it.
constexpr uint64_t max_frame_bytes = 16 << 10;

struct Parts {
    std::vector<CallBase*> barriers;
    std::vector<AllocaInst*> variables;
};

/// The entry's barriers and variables, or nothing if the entry cannot be cut into phases.
std::optional<Parts> parts_of(Function& entry, unsigned lanes) {
    const std::string collective = service_symbol(Service::collective);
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
    return private_bytes <= lanes * max_frame_bytes ? std::optional(parts) : std::nullopt;
}

/// Whether `instruction` is safe to run at any time in a launch, and always gives the same result
/// for the same operands.
bool is_invariant(const Instruction& instruction) {
    if (const auto* load = dyn_cast<LoadInst>(&instruction)) {
        const auto* source = dyn_cast<CallInst>(getUnderlyingObject(load->getPointerOperand()));
        const bool from_area =
            source != nullptr && source->getCalledOperand()->getName().starts_with(imports::prefix);
        return (from_area || load->hasMetadata(LLVMContext::MD_invariant_load)) &&
               (load->getParent()->isEntryBlock() || isSafeToSpeculativelyExecute(load));
    }
    return !instruction.mayReadOrWriteMemory() && !isa<FreezeInst>(instruction) &&
           isSafeToSpeculativelyExecute(&instruction);
}

/// Makes an entry return at each barrier, and resume there when it is called again. Whatever the
/// work-item needs after a barrier is kept in its frame.
class PhaseCutter {
public:
    PhaseCutter(Function& entry, Parts parts, unsigned lanes)
        : entry_(entry), parts_(std::move(parts)), lanes_(lanes) {}

    /// Returns the size of a work-item's frame.
    uint64_t run() {
        find_invariant_values();
        add_dispatch();
        for (CallBase* barrier : parts_.barriers) {
            cut(*barrier);
        }
        dominators_.recalculate(entry_);
        hoist_invariant_values();
        for (Instruction* value :
             SmallVector<Instruction*>(make_pointer_range(instructions(entry_)))) {
            if (!isa<AllocaInst>(value) && crosses_barrier(*value)) {
                keep_in_frame(*value);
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
    /// Whether `value` is used in a later phase than the one that computes it.
    bool crosses_barrier(const Instruction& value) const {
        return any_of(value.uses(),
                      [&](const Use& use) { return !dominators_.dominates(&value, use); });
    }

    void find_invariant_values() {
        const auto is_known_invariant = [&](Value* operand) {
            return !isa<Instruction>(operand) || invariant_.contains(cast<Instruction>(operand));
        };
        for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&entry_)) {
            for (Instruction& value : *block) {
                if (all_of(value.operand_values(), is_known_invariant) && is_invariant(value)) {
                    invariant_.insert(&value);
                }
            }
        }
    }

    Value* in_frame(Builder& build, uint64_t offset) const {
        return build.CreatePtrAdd(frame_, build.getInt64(offset));
    }

    uint64_t allocate(uint64_t bytes, Align alignment) {
        alignment_ = std::max(alignment_, alignment);
        const uint64_t offset = alignTo(frame_bytes_, alignment);
        frame_bytes_ = offset + bytes;
        return offset;
    }

    /// Starts the entry with a switch that jumps to where the work-item last paused.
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
        Value* index = build.CreateLoad(build.getInt64Ty(),
                                        build.ids_field(offsetof(WorkItemIds, local_index)));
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
            copy(build.state_field(from), in_frame(build, to));
        }
        if (lanes_ > 1) {
            copy(build.state_field(offsetof(CheckState, arrived)),
                 in_frame(build, offsetof(Pause, arrived)));
        }
        build.CreateRetVoid();
        barrier.getNextNode()->eraseFromParent();
        barrier.eraseFromParent();

        dispatch_->addCase(build.getInt32(point), rest);
        build.SetInsertPoint(rest, rest->begin());
        copy(in_frame(build, offsetof(Pause, site)), build.state_field(offsetof(CheckState, site)));
    }

    /// Recomputes invariant values at the start of every phase. They then need no room in the
    /// frame, and LLVM takes them out of the loop over the group.
    void hoist_invariant_values() {
        BasicBlock& top = *dispatch_->getParent();
        for (Instruction* value : reverse(invariant_)) {
            if (crosses_barrier(*value)) {
                value->moveBefore(top, top.begin());
                value->dropUBImplyingAttrsAndMetadata();
                if (isa<LoadInst>(value)) {
                    value->setMetadata(LLVMContext::MD_invariant_load,
                                       MDNode::get(entry_.getContext(), {}));
                }
            }
        }
    }

    void keep_in_frame(Instruction& value) {
        Type* type = value.getType();
        const Align alignment =
            std::min(entry_.getDataLayout().getABITypeAlign(type), Align(lanes_ > 1 ? 32 : 8));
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
    unsigned lanes_;
    SetVector<Instruction*> invariant_; ///< Each comes after its operands.
    DominatorTree dominators_;
    SwitchInst* dispatch_ = nullptr;
    Instruction* frame_offset_ = nullptr;
    Value* frame_ = nullptr;
    uint64_t frame_bytes_ = sizeof(Pause);
    Align alignment_{alignof(Pause)};
};

} // namespace

bool is_group_barrier(const CallBase& call) {
    static_assert(Scope{} == Scope::work_group && Collective{} == Collective::barrier);
    const auto* kind = dyn_cast<GlobalVariable>(call.getArgOperand(0)->stripPointerCasts());
    return kind != nullptr && kind->getInitializer()->isNullValue();
}

void loop_between_barriers(Module& module, const std::vector<size_t>& kernels,
                           const Emitter& emitter, unsigned lanes) {
    bool changed = false;
    for (const size_t kernel : kernels) {
        Function& entry = *module.getFunction(entry_prefix + std::to_string(kernel));
        std::optional<Parts> parts = parts_of(entry, lanes);
        if (!parts) {
            continue;
        }
        // The attributes that LLVM inferred for the entry will not hold once it is cut.
        entry.removeFnAttr(Attribute::Memory);
        entry.removeFnAttr(Attribute::NoReturn);
        const AttrBuilder traits(module.getContext(), entry.getAttributes().getFnAttrs());
        entry.setAttributes(
            AttributeList::get(module.getContext(), AttributeList::FunctionIndex, traits));

        Type* number = Type::getInt64Ty(module.getContext());
        cast<GlobalVariable>(
            module.getOrInsertGlobal(frame_size_prefix + std::to_string(kernel), number))
            ->setInitializer(
                ConstantInt::get(number, PhaseCutter(entry, std::move(*parts), lanes).run()));
        loop_over_group(entry, kernel, lanes).addFnAttrs(traits);
        changed = true;
    }
    if (changed) {
        emitter.run_passes(module,
                           "always-inline,function(early-cse<memssa>,simplifycfg,loop-mssa(licm))");
    }
}

} // namespace offload::compiler
