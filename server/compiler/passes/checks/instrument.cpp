#include "server/compiler/builtins/generated.h"
#include "server/compiler/ir/marks.h"
#include "server/compiler/passes/checks/accesses.h"
#include "server/compiler/passes/checks/checks.h"
#include "server/contracts/check_interface.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/AttributeMask.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace offload::compiler {

using namespace llvm;

namespace {

template <typename Enum> Value* number(Builder& build, Enum value) {
    return build.getInt32(static_cast<uint32_t>(value));
}

void set_state(Builder& build, size_t offset, Value* value) {
    build.CreateStore(value, build.agent_field<CheckState>("gdb_offload_state", offset));
}

/// Whether every round of the loop is like the last, unless someone else changes memory.
bool only_waits(const Loop& loop) {
    return all_of(loop.blocks(),
                  [](const BasicBlock* block) {
                      return none_of(*block, [](const Instruction& instruction) {
                          return isa<StoreInst, CallInst>(instruction) || instruction.isAtomic() ||
                                 instruction.isVolatile();
                      });
                  }) &&
           loop.getHeader()->phis().empty();
}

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
            // Unless all is inlined, the loop may be in a caller.
            if (polls(*instruction) && (!tables_.variant().fast ||
                                        loops.getLoopFor(instruction->getParent()) != nullptr)) {
                waits_.insert(instruction);
            }
        }
    }

    GlobalVariable* mailbox(Type* type, int position) {
        return tables_.mailbox(*function_.getParent(), type, position);
    }
    Type* region_type() { return Provenance::region_type(function_.getContext()); }

    void send(Builder& build, Value* value, int position) {
        build.CreateStore(shadows_.of(value),
                          mailbox(shadows_.type_for(value->getType()), position));
        if (has_pointers(value->getType())) {
            Value* regions = provenance_.region(value);
            build.CreateStore(regions, mailbox(regions->getType(), position));
        }
    }

    void receive(Builder& build, Value* value, int position) {
        Type* type = shadows_.type_for(value->getType());
        shadows_.set(value, build.CreateLoad(type, mailbox(type, position)));
        if (has_pointers(value->getType())) {
            Type* regions = Provenance::regions_type(value->getType());
            provenance_.set_region(value, build.CreateLoad(regions, mailbox(regions, position)));
        }
    }

    void receive_arguments() {
        Builder build(provenance_.start());
        for (Argument& argument : function_.args()) {
            const auto position = static_cast<int>(argument.getArgNo());
            if (argument.hasByValAttr()) {
                // The call has copied the bytes; this copies what is known about them.
                build.call("gdb_offload_copy", build.getInt64Ty(),
                           {provenance_.region(&argument), build.plain_pointer(&argument),
                            build.getInt64(build.size_of(argument.getParamByValType())),
                            build.getInt32(callers_site), build.getInt32(0),
                            build.CreateLoad(region_type(), mailbox(region_type(), position)),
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
        // A barrier that has no line is the compiler's, and stands for a whole one.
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
            consume(call, call.getArgOperand(0), Purpose::printed);
            call.eraseFromParent();
            return;
        }
        if (is_collective(name)) {
            announce_meeting(call, name.base);
        } else if (name.base.ends_with("mem_fence") || name.base == "atomic_work_item_fence") {
            build.call("gdb_offload_fence", build.getVoidTy(),
                       {call.getArgOperand(0), call.arg_size() > 1
                                                   ? call.getArgOperand(1)
                                                   : number(build, MemoryOrder::acquire_release)});
        } else if (contains(name.parameters, "ocl_image")) {
            set_site(build, call);
            if (name.base.starts_with("write_image")) {
                consume(call, call.getArgOperand(1), Purpose::address);
            }
        }
        shadows_.propagate(call);
    }

    /// Reports it if `value` depends on anything unwritten.
    void consume(Instruction& user, Value* value, Purpose use) {
        Value* shadow = shadows_.of(value);
        if (is_zero(shadow)) {
            return;
        }
        Builder build(&user);
        Value* code = Shadows::code(build, shadow);
        if_rarely(build, build.CreateIsNotNull(code), [&](Builder& rare) {
            rare.call("gdb_offload_consume", rare.getVoidTy(),
                      {code, rare.getInt32(tables_.site(user)), number(rare, use)});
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
        // What is computed from an unwritten divisor is reported as that.
        zero = build.CreateAnd(zero, build.CreateIsNull(shadows_.of(divisor)));
        if_rarely(build, zero->getType()->isVectorTy() ? build.CreateOrReduce(zero) : zero,
                  [&](Builder& rare) {
                      rare.call("gdb_offload_divide", rare.getVoidTy(),
                                {rare.getInt32(tables_.site(division))});
                  });
        shadows_.set(&division, build.CreateSelect(
                                    zero, Constant::getAllOnesValue(shadow->getType()), shadow));
    }

    void check_atomic(Instruction& access) {
        if (!isa<LoadInst>(access)) {
            consume(access,
                    access.getOperand(isa<StoreInst>(access) ? 0 : access.getNumOperands() - 1),
                    Purpose::stored);
        }
        Builder build(&access);
        if (ordering_.empty()) {
            ordering_ = {
                number(build, isa<LoadInst>(access) ? AtomicKind::load : AtomicKind::update),
                number(build, MemoryOrder::sequential), number(build, MemoryScope::device)};
        }
        accesses_.check_atomic(access, std::exchange(ordering_, {}));
    }

    void poll(Instruction& instruction) {
        Builder build(instruction.isTerminator() ? &instruction : instruction.getNextNode());
        build.SetCurrentDebugLocation(instruction.getDebugLoc());
        build.call("gdb_offload_poll", build.getVoidTy(),
                   {instruction.isTerminator() ? ConstantPointerNull::get(build.getPtrTy())
                                               : build.plain_pointer(instruction.getOperand(0)),
                    build.getInt32(tables_.site(instruction))});
    }

    /// A wait is not in vain while what it looks at keeps changing.
    static void show_decider(LoadInst& load) {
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
        build.call("gdb_offload_decide", build.getVoidTy(), {build.CreateAddReduce(value)});
    }

    static void show_progress(Instruction& instruction) {
        if (mark::get(&instruction, mark::decides)) {
            show_decider(cast<LoadInst>(instruction));
        }
        for (const auto& [name, service] : {std::pair(mark::waits, "gdb_offload_wait_again"),
                                            {mark::counts, "gdb_offload_step"},
                                            {mark::counts_in_wait, "gdb_offload_step_in_wait"}}) {
            if (mark::get(&instruction, name)) {
                Builder build(&instruction);
                build.call(service, build.getVoidTy(), {});
            }
        }
    }

    void check(Instruction& instruction) {
        // So that an endless loop can be named without debug info.
        if (loop_heads_.contains(&instruction) && tables_.variant().fast) {
            Builder build(&instruction);
            set_site(build, instruction);
        }
        if (waits_.contains(&instruction)) {
            poll(instruction);
        }
        show_progress(instruction);
        auto* call = dyn_cast<CallInst>(&instruction);
        if (instruction.isAtomic() && !isa<FenceInst>(instruction)) {
            check_atomic(instruction);
        } else if (auto* load = dyn_cast<LoadInst>(&instruction)) {
            accesses_.check(*load);
        } else if (auto* store = dyn_cast<StoreInst>(&instruction)) {
            accesses_.check(*store);
        } else if (auto* bulk = dyn_cast<MemIntrinsic>(&instruction)) {
            accesses_.check(*bulk);
        } else if (call != nullptr) {
            calls_program(*call) ? check_program_call(*call) : check_builtin_call(*call);
        } else if (isa<ReturnInst>(instruction) && instruction.getNumOperands() > 0) {
            Builder build(&instruction);
            send(build, instruction.getOperand(0), -1);
        } else if (isa<BranchInst, SwitchInst>(instruction) && instruction.getNumOperands() > 1) {
            consume(instruction, instruction.getOperand(0), Purpose::decision);
        } else if (instruction.isIntDivRem()) {
            check_division(instruction);
        } else {
            shadows_.propagate(instruction);
            provenance_.propagate(instruction);
        }
    }

    Function& function_;
    Tables& tables_;
    std::vector<Instruction*> original_;
    Shadows shadows_;
    Provenance provenance_;
    Accesses accesses_;
    DenseSet<Instruction*> waits_;
    DenseSet<Instruction*> loop_heads_;
    SmallVector<Value*> ordering_;
};

/// The checks are there because these promises may be false.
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
        if (function.isDeclaration() && function.getName().starts_with("gdb_offload_")) {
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
