// Tells the engine about asynchronous copies and the waits for them. The built-ins still do the
// copying, but a checked copy of a kernel gets its events from the engine.
#include "server/compiler/ir/marks.h"
#include "server/compiler/ir/reach.h"
#include "server/compiler/passes/checks/markers.h"

namespace offload::compiler {

using namespace llvm;

namespace {

bool is_async_copy(const GlobalValue* function) {
    const std::string name = BuiltinName(function->getName()).base;
    return name == "async_work_group_copy" || name == "async_work_group_strided_copy";
}

void mark_copy(CallInst& copy) {
    Builder build(&copy);
    Value* stride = copy.arg_size() == 5 ? copy.getArgOperand(3) : build.getInt64(1);
    copy.replaceAllUsesWith(
        add_marker(build, Marker::copy_starts,
                   {copy.getArgOperand(0), copy.getArgOperand(1), copy.getArgOperand(2), stride,
                    copy.getArgOperand(copy.arg_size() - 1)},
                   copy.getType()));
    Builder after(copy.getNextNode());
    after.SetCurrentDebugLocation(copy.getDebugLoc());
    add_marker(after, Marker::share_ends, {});
}

void mark_kernels_end(Function& kernel) {
    for (BasicBlock& block : kernel) {
        if (!isa<ReturnInst>(block.getTerminator())) {
            continue;
        }
        // gdb's user has left the kernel by the time that body_ends is called.
        Instruction* end = block.getTerminator();
        const auto* last = dyn_cast_or_null<CallInst>(end->getPrevNode());
        if (last != nullptr &&
            last->getCalledOperand()->getName() == service_symbol(Service::body_ends)) {
            end = end->getPrevNode();
        }
        Builder build(end);
        add_marker(build, Marker::kernel_ends, {});
    }
}

} // namespace

void mark_copies(Module& module) {
    bool has_copies = false;
    for (Function& function : module) {
        const bool copies = is_async_copy(&function);
        if (!function.isDeclaration() ||
            (!copies && BuiltinName(function.getName()).base != "wait_group_events")) {
            continue;
        }
        has_copies |= copies;
        for (User* user : function.users()) {
            auto* call = cast<CallInst>(user);
            if (Builder build(call); copies) {
                mark_copy(*call);
            } else {
                add_marker(build, Marker::copies_awaited,
                           {call->getArgOperand(1), call->getArgOperand(0)});
            }
        }
    }
    for (Function& function : module) {
        // A kernel that another one calls may leave its copies for that one to wait for.
        if (has_copies && function.getCallingConv() == CallingConv::SPIR_KERNEL &&
            function.use_empty() && any_of(Reach(function).globals(), is_async_copy)) {
            mark_kernels_end(function);
        }
    }
}

void mark_copiers(Module& module) {
    for (Function& function : module) {
        if (function.hasFnAttribute(mark::program_code) || !is_async_copy(&function)) {
            continue;
        }
        for (Instruction& instruction : instructions(function)) {
            if (isa<LoadInst, StoreInst>(instruction)) {
                mark::set(instruction, mark::copies);
            }
        }
    }
}

void check_copy(CallInst& call, Marker marker, const Instrumentation& with) {
    Builder build(&call);
    const SmallVector<Value*> given(call.args());
    if (marker == Marker::share_ends) {
        build.CreateStore(build.getInt32(0), build.state_field(offsetof(CheckState, copier)));
        return;
    }
    if (marker == Marker::kernel_ends) {
        build.call<Service::end_copies>({});
        return;
    }
    Value* site = build.getInt32(with.tables.site(call));
    Value* doubt = with.doubt(build, given);
    if (marker == Marker::copies_awaited) {
        build.call<Service::await_copies>(
            {with.provenance.area(given[0]), build.plain_pointer(given[0]), given[1], site, doubt});
        return;
    }
    Value* event = build.call<Service::start_copy>(
        {build.plain_pointer(given[0]), build.plain_pointer(given[1]), given[2], given[3],
         build.CreatePtrToInt(given[4], build.getInt64Ty()), site, doubt});
    call.replaceAllUsesWith(build.CreateIntToPtr(event, call.getType()));
}

} // namespace offload::compiler
