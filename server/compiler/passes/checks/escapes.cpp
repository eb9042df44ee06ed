// Finds uses of a private variable after its function has returned. The few variables whose address
// may leave their function get an area that begins and ends with each call, and the engine checks
// every access to those.
#include "server/compiler/ir/marks.h"
#include "server/compiler/passes/checks/markers.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IntrinsicInst.h>

namespace offload::compiler {

using namespace llvm;

namespace {

/// Follows a variable's address through its function.
class AddressFlow {
public:
    /// Whether the address may be returned, or stored outside the function's own variables. A
    /// wrong yes costs only time.
    bool leaves(AllocaInst& variable) {
        reached_.insert({&variable, direct});
        // NOLINTNEXTLINE(modernize-loop-convert): the set grows meanwhile.
        for (size_t index = 0; index < reached_.size() && !leaves_; ++index) {
            const auto [pointer, level] = reached_[index];
            for (User* user : pointer->users()) {
                follow(*cast<Instruction>(user), pointer, level);
            }
        }
        return leaves_;
    }

private:
    /// A pointer leads into the variable itself, or into another one that holds such a pointer.
    enum Level : unsigned { direct, indirect };

    void store_at(const Value* destination) {
        const Value* base = base_of(destination);
        if (isa<AllocaInst>(base)) {
            reached_.insert({const_cast<Value*>(base), indirect});
        } else {
            leaves_ = true;
        }
    }

    /// A call may return the pointer, or put it in a struct that it returns or constructs.
    void follow_call(CallInst& call) {
        if (call.getType()->isPointerTy()) {
            reached_.insert({&call, direct});
        }
        const Function& caller = *call.getFunction();
        const Type* built = call.getParamStructRetType(0);
        if (!caller.arg_empty() && base_of(call.getArgOperand(0)) == caller.getArg(0) &&
            built == nullptr) {
            built = caller.getParamStructRetType(0);
        }
        if (built != nullptr && has_pointers(built)) {
            store_at(call.getArgOperand(0));
        }
    }

    void follow(Instruction& user, const Value* pointer, unsigned level) {
        if (isa<GetElementPtrInst, AddrSpaceCastInst, PHINode, SelectInst>(user)) {
            reached_.insert({&user, level});
        } else if (isa<ReturnInst>(user)) {
            leaves_ |= level == direct;
        } else if (isa<LoadInst>(user) && level == indirect && user.getType()->isPointerTy()) {
            reached_.insert({&user, direct});
        } else if (isa<StoreInst>(user) && level == direct && user.getOperand(0) == pointer) {
            store_at(user.getOperand(1));
        } else if (const auto* copy = dyn_cast<MemTransferInst>(&user)) {
            if (level == indirect && copy->getRawSource() == pointer) {
                store_at(copy->getRawDest());
            }
        } else if (auto* call = dyn_cast<CallInst>(&user);
                   call != nullptr && !call->arg_empty() && !builtin_called(user)) {
            follow_call(*call);
        }
    }

    SetVector<std::pair<Value*, unsigned>> reached_;
    bool leaves_ = false;
};

/// Whether `user` is one of the marks that mark_for_checks has put on a variable.
bool is_variables_mark(const User* user) {
    const auto* call = dyn_cast<CallInst>(user);
    const auto* copy = dyn_cast<MemTransferInst>(user);
    return call != nullptr && (call->getCalledOperand()->getName() == mark::pin ||
                               (copy != nullptr && unset_code(copy->getRawSource())));
}

} // namespace

void mark_escapes(Function& function) {
    std::vector<AllocaInst*> escaping;
    for (Instruction& instruction : function.getEntryBlock()) {
        auto* variable = dyn_cast<AllocaInst>(&instruction);
        if (variable != nullptr && mark::get(variable, mark::variable) &&
            AddressFlow().leaves(*variable)) {
            escaping.push_back(variable);
        }
    }
    for (AllocaInst* variable : escaping) {
        Builder build(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
        build.SetCurrentDebugLocation({});
        Value* living = add_marker(build, Marker::life_begins, {variable}, variable->getType());
        variable->replaceUsesWithIf(living, [&](const Use& use) {
            return use.getUser() != living && !is_variables_mark(use.getUser());
        });
        for (BasicBlock& block : function) {
            if (isa<ReturnInst>(block.getTerminator())) {
                Builder exit(block.getTerminator());
                add_marker(exit, Marker::life_ends, {living});
            }
        }
    }
}

void check_life(CallInst& call, Marker marker, const Instrumentation& with) {
    Value* variable = call.getArgOperand(0);
    Builder build(&call);
    if (marker == Marker::life_ends) {
        build.call<Service::end_life>({with.provenance.area(variable)});
        return;
    }
    // The program gets a copy of the pointer, which is not known to be private. Accesses through
    // it are therefore checked against its area.
    Value* living = build.CreateFreeze(variable);
    with.provenance.set_area(living, build.call<Service::begin_life>(
                                         {variable, with.provenance.private_place(variable)->shadow,
                                          build.getInt32(with.tables.variable(*variable))}));
    call.replaceAllUsesWith(living);
}

} // namespace offload::compiler
