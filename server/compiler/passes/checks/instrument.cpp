#include "server/compiler/builtins/generated.h"
#include "server/compiler/ir/marks.h"
#include "server/compiler/ir/memory.h"
#include "server/compiler/passes/checks/accesses.h"
#include "server/compiler/passes/checks/checks.h"
#include "server/compiler/passes/checks/markers.h"
#include "server/contracts/check_interface.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/AttributeMask.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace offload::compiler {

using namespace llvm;

namespace {

template <typename Enum> Value* code_of(Builder& build, Enum value) {
    return build.getInt32(static_cast<uint32_t>(value));
}

void set_state(Builder& build, size_t offset, Value* value) {
    build.CreateStore(value, build.state_field(offset));
}

/// Whether the loop changes nothing, so that only another work-item's write can end it.
bool only_waits(const Loop& loop) {
    return all_of(loop.blocks(),
                  [](const BasicBlock* block) {
                      return none_of(*block, [](const Instruction& instruction) {
                          return (isa<StoreInst, CallInst>(instruction) &&
                                  !marker_of(instruction)) ||
                                 instruction.isAtomic() || instruction.isVolatile();
                      });
                  }) &&
           loop.getHeader()->phis().empty();
}

/// Adds the checks to one function. `original` has its instructions from before any were added.
class FunctionChecker {
public:
    FunctionChecker(Function& function, Tables& tables, std::vector<Instruction*> original)
        : function_(function), tables_(tables), original_(std::move(original)),
          shadows_(function, tables), provenance_(function, tables),
          accesses_(tables, provenance_, shadows_) {}

    void run() {
        find_waits();
        receive_arguments();
        for (Instruction* instruction : original_) {
            check(*instruction);
        }
        shadows_.finish();
        provenance_.finish();
    }

private:
    void find_waits() {
        const DominatorTree dominators(function_);
        const LoopInfo loops(dominators);
        for (const Loop* loop : loops.getLoopsInPreorder()) {
            loop_heads_.insert(loop->getHeader()->getTerminator());
            if (only_waits(*loop)) {
                waits_.insert(loop->getHeader()->getTerminator());
            }
        }
        for (Instruction* instruction : original_) {
            // Only a fast copy is flattened. In other copies, the polling loop may be in a caller.
            if (polls(*instruction) && (!tables_.variant().fast ||
                                        loops.getLoopFor(instruction->getParent()) != nullptr)) {
                waits_.insert(instruction);
            }
        }
    }

    GlobalVariable* mailbox(Type* type, int position) {
        return tables_.mailbox(*function_.getParent(), type, position);
    }
    Type* area_type() { return area_pointer_type(function_.getContext()); }

    void send(Builder& build, Value* value, int position) {
        build.CreateStore(shadows_.of(value),
                          mailbox(shadows_.type_for(value->getType()), position));
        if (has_pointers(value->getType())) {
            Value* areas = provenance_.area(value);
            build.CreateStore(areas, mailbox(areas->getType(), position));
        }
    }

    void receive(Builder& build, Value* value, int position) {
        Type* type = shadows_.type_for(value->getType());
        shadows_.set(value, build.CreateLoad(type, mailbox(type, position)));
        if (has_pointers(value->getType())) {
            Type* areas = Provenance::areas_type(value->getType());
            provenance_.set_area(value, build.CreateLoad(areas, mailbox(areas, position)));
        }
    }

    void receive_arguments() {
        Builder build(provenance_.start());
        for (Argument& argument : function_.args()) {
            const auto position = static_cast<int>(argument.getArgNo());
            if (argument.hasByValAttr()) {
                // The call has copied the argument's bytes. This copies their shadows and areas.
                build.call<Service::copy>(
                    {provenance_.area(&argument), build.plain_pointer(&argument),
                     build.getInt64(build.size_of(argument.getParamByValType())),
                     build.getInt32(callers_site), build.getInt32(0),
                     build.CreateLoad(area_type(), mailbox(area_type(), position)),
                     build.CreateLoad(build.getPtrTy(), mailbox(build.getPtrTy(), position)),
                     build.getInt32(0)});
            } else if (!is_trusted(&argument)) {
                receive(build, &argument, position);
            }
        }
    }

    void set_site(Builder& build, const Instruction& call) {
        if (const uint32_t site = tables_.site(call); site != callers_site) {
            set_state(build, offsetof(CheckState, site), build.getInt32(site));
        }
    }

    void check_program_call(CallInst& call) {
        Builder build(&call);
        set_site(build, call);
        for (const Use& argument : call.args()) {
            const auto position = static_cast<int>(argument.getOperandNo());
            send(build, argument, position);
            if (call.getCalledFunction()->getArg(position)->hasByValAttr()) {
                build.CreateStore(build.plain_pointer(argument),
                                  mailbox(build.getPtrTy(), position));
            }
        }
        if (!call.getType()->isVoidTy()) {
            Builder after(call.getNextNode());
            after.SetCurrentDebugLocation(call.getDebugLoc());
            receive(after, &call, -1);
        }
    }

    void announce_meeting(CallInst& call, const std::string& name) {
        Builder build(&call);
        Value* fence =
            build.getInt32(contains(name, "sub_group") ? 0 : fence::local | fence::global);
        // A barrier with no line was added by a compiler, so its own flags are ignored.
        if (name.ends_with("barrier") &&
            (call.getDebugLoc() || function_.getSubprogram() == nullptr)) {
            fence = call.getArgOperand(0);
        } else if (contains(name, "non_uniform") || contains(name, "shuffle")) {
            fence = build.getInt32(fence::optional_meeting);
        }
        set_site(build, call);
        set_state(build, offsetof(CheckState, meeting), build.getInt32(tables_.new_meeting()));
        set_state(build, offsetof(CheckState, meeting_fence), fence);
    }

    void check_builtin_call(CallInst& call) {
        const BuiltinName name(call.getCalledOperand()->getName());
        Builder build(&call);
        if (name.base == mark::pin || name.base == mark::atomic || call.isLifetimeStartOrEnd()) {
            if (name.base == mark::atomic) {
                ordering_.assign(call.arg_begin(), call.arg_end());
            }
            call.eraseFromParent();
            return;
        }
        if (name.base.starts_with(mark::printed)) {
            consume(call, call.getArgOperand(0), ValueUse::printed);
            call.eraseFromParent();
            return;
        }
        if (is_collective(name)) {
            announce_meeting(call, name.base);
        } else if (name.base.ends_with("mem_fence") || name.base == "atomic_work_item_fence") {
            build.call<Service::fence>(
                {call.getArgOperand(0), call.arg_size() > 1
                                            ? call.getArgOperand(1)
                                            : code_of(build, MemoryOrder::acquire_release)});
        } else if (contains(name.parameters, "ocl_image")) {
            set_site(build, call);
            if (name.base.starts_with("write_image")) {
                consume(call, call.getArgOperand(1), ValueUse::address);
            }
        }
        if (!check_shuffle(call, name, with_) && !check_pixel(call, name, with_)) {
            shadows_.propagate(call);
        }
    }

    /// Adds code that reports a finding at `user` if `value` depends on anything unwritten.
    void consume(Instruction& user, Value* value, ValueUse use) {
        Value* shadow = shadows_.of(value);
        if (is_zero(shadow)) {
            return;
        }
        Builder build(&user);
        Value* code = Shadows::code(build, shadow);
        if_rarely(build, build.CreateIsNotNull(code), [&](Builder& rare) {
            rare.call<Service::consume>(
                {code, rare.getInt32(tables_.site(user)), code_of(rare, use)});
        });
    }

    void check_division(Instruction& division) {
        shadows_.propagate(division);
        Value* divisor = division.getOperand(1);
        Builder build(&division);
        Value* zero = build.CreateIsNull(divisor);
        if (is_zero(zero)) {
            return;
        }
        Value* shadow = shadows_.of(&division);
        // An unwritten divisor is reported as unwritten, and not as a division by zero.
        zero = build.CreateAnd(zero, build.CreateIsNull(shadows_.of(divisor)));
        if_rarely(build, zero->getType()->isVectorTy() ? build.CreateOrReduce(zero) : zero,
                  [&](Builder& rare) {
                      rare.call<Service::divide>({rare.getInt32(tables_.site(division))});
                  });
        shadows_.set(&division, build.CreateSelect(
                                    zero, Constant::getAllOnesValue(shadow->getType()), shadow));
    }

    void check_atomic(Instruction& access) {
        if (!isa<LoadInst>(access)) {
            consume(access,
                    access.getOperand(isa<StoreInst>(access) ? 0 : access.getNumOperands() - 1),
                    ValueUse::stored);
        }
        Builder build(&access);
        if (ordering_.empty()) {
            ordering_ = {
                code_of(build, isa<LoadInst>(access) ? AtomicKind::load : AtomicKind::update),
                code_of(build, MemoryOrder::sequential), code_of(build, MemoryScope::device)};
        }
        accesses_.check_atomic(access, std::exchange(ordering_, {}));
    }

    void poll(Instruction& instruction) {
        Builder build(instruction.isTerminator() ? &instruction : instruction.getNextNode());
        build.SetCurrentDebugLocation(instruction.getDebugLoc());
        build.call<Service::poll>({instruction.isTerminator()
                                       ? ConstantPointerNull::get(build.getPtrTy())
                                       : build.plain_pointer(instruction.getOperand(0)),
                                   build.getInt32(tables_.site(instruction))});
    }

    /// Gives the engine a loaded value that decides whether a wait ends. The wait is not stuck as
    /// long as such values keep changing.
    static void report_decider(LoadInst& load) {
        Builder build(load.getNextNode());
        build.SetCurrentDebugLocation(load.getDebugLoc());
        Value* value = &load;
        if (load.getType()->isPtrOrPtrVectorTy()) {
            value = build.CreatePtrToInt(value, load.getType()->getWithNewType(build.getInt64Ty()));
        }
        const auto bits = static_cast<unsigned>(value->getType()->getPrimitiveSizeInBits());
        const unsigned words = divideCeil(bits, 64);
        value = build.CreateZExt(build.CreateBitCast(value, build.getIntNTy(bits)),
                                 build.getIntNTy(64 * words));
        value = build.CreateBitCast(value, FixedVectorType::get(build.getInt64Ty(), words));
        build.call<Service::decide>({build.CreateAddReduce(value)});
    }

    static void report_progress(Instruction& instruction) {
        if (mark::get(&instruction, mark::decides)) {
            report_decider(cast<LoadInst>(instruction));
        }
        Builder build(&instruction);
        if (mark::get(&instruction, mark::waits)) {
            build.call<Service::wait_again>({});
        }
        if (mark::get(&instruction, mark::counts)) {
            build.call<Service::step>({});
        }
        if (mark::get(&instruction, mark::counts_in_wait)) {
            build.call<Service::step_in_wait>({});
        }
    }

    void check(Instruction& instruction) {
        // A fast copy has no debug info, so it records the site from which an endless loop is
        // named.
        if (loop_heads_.contains(&instruction) && tables_.variant().fast) {
            Builder build(&instruction);
            set_site(build, instruction);
        }
        if (waits_.contains(&instruction)) {
            poll(instruction);
        }
        report_progress(instruction);
        auto* call = dyn_cast<CallInst>(&instruction);
        if (instruction.isAtomic() && !isa<FenceInst>(instruction)) {
            check_atomic(instruction);
        } else if (auto* load = dyn_cast<LoadInst>(&instruction)) {
            accesses_.check(*load);
        } else if (auto* store = dyn_cast<StoreInst>(&instruction)) {
            accesses_.check(*store);
        } else if (auto* bulk = dyn_cast<MemIntrinsic>(&instruction)) {
            accesses_.check(*bulk);
        } else if (const std::optional<Marker> marker = marker_of(instruction)) {
            check_marker(*call, *marker, with_);
        } else if (call != nullptr) {
            calls_program(*call) ? check_program_call(*call) : check_builtin_call(*call);
        } else if (isa<ReturnInst>(instruction) && instruction.getNumOperands() > 0) {
            Builder build(&instruction);
            send(build, instruction.getOperand(0), -1);
        } else if (isa<BranchInst, SwitchInst>(instruction) && instruction.getNumOperands() > 1) {
            consume(instruction, instruction.getOperand(0), ValueUse::decision);
        } else if (instruction.isIntDivRem()) {
            check_division(instruction);
        } else {
            shadows_.propagate(instruction);
            provenance_.propagate(instruction);
            if (isa<GetElementPtrInst>(instruction) && mark::get(&instruction, mark::inner_array)) {
                check_inner_array(cast<GetElementPtrInst>(instruction), with_);
            }
        }
    }

    Function& function_;
    Tables& tables_;
    std::vector<Instruction*> original_;
    Shadows shadows_;
    Provenance provenance_;
    Accesses accesses_;
    Instrumentation with_{tables_, provenance_, shadows_};
    DenseSet<Instruction*> waits_;
    DenseSet<Instruction*> loop_heads_;
    SmallVector<Value*> ordering_;
};

/// Removes the attributes that promise valid pointers and values. A faulty kernel breaks those
/// promises, and LLVM could use them to remove the checks.
template <typename Holder> void drop_promises(Holder& holder) {
    AttributeMask promises;
    for (const auto kind : {Attribute::NoAlias, Attribute::NonNull, Attribute::Dereferenceable,
                            Attribute::NoUndef, Attribute::NoCapture, Attribute::ReadOnly,
                            Attribute::ReadNone, Attribute::WriteOnly, Attribute::Memory}) {
        promises.addAttribute(kind);
    }
    holder.removeFnAttrs(promises);
    holder.removeRetAttrs(promises);
    for (unsigned index = 0; index < holder.arg_size(); ++index) {
        holder.removeParamAttrs(index, promises);
    }
}

void check_function(Function& function, Tables& tables) {
    EliminateUnreachableBlocks(function);
    drop_promises(function);
    // In this order, an instruction comes after its operands, unless it is a phi.
    std::vector<Instruction*> original;
    for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&function)) {
        for (Instruction& instruction : *block) {
            original.push_back(&instruction);
            for (const unsigned kind :
                 {LLVMContext::MD_tbaa, LLVMContext::MD_alias_scope, LLVMContext::MD_noalias}) {
                instruction.setMetadata(kind, nullptr);
            }
            if (auto* call = dyn_cast<CallInst>(&instruction);
                call != nullptr && calls_program(*call)) {
                drop_promises(*call);
            }
        }
    }
    FunctionChecker(function, tables, std::move(original)).run();
}

} // namespace

void add_checks(Module& module, const Variant& variant, Manifest& manifest) {
    Tables tables(variant, manifest);
    for (Function& function : module) {
        if (function.hasFnAttribute(mark::program_code) && !function.isDeclaration()) {
            check_function(function, tables);
        }
    }
    for (Function& function : module) {
        if (function.isDeclaration() && function.getName().starts_with(imports::prefix)) {
            function.setDoesNotThrow();
            function.setWillReturn();
        }
    }
    for (GlobalVariable& global : make_early_inc_range(module.globals())) {
        if (unset_code(&global)) {
            global.replaceAllUsesWith(ConstantPointerNull::get(global.getType()));
            global.eraseFromParent();
        }
    }
}

} // namespace offload::compiler
