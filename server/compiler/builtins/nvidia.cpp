#include "server/compiler/builtins/nvidia.h"

#include "server/base/error.h"
#include "server/compiler/builtins/linker.h"
#include "server/compiler/builtins/nvidia_maths.h"
#include "server/compiler/ir/builtin_name.h"
#include "server/compiler/ir/extra_parameters.h"
#include "server/compiler/ir/linkage.h"
#include "server/compiler/ir/marks.h"
#include "server/compiler/ir/reach.h"
#include "server/compiler/targets/emit.h"

#include <llvm/Transforms/Utils/Cloning.h>

namespace offload::compiler {

using namespace llvm;

namespace {

/// PTX's number for constant memory.
constexpr unsigned ptx_constant_space = 4;

/// Builds the answers of the built-ins that describe the work-item and its range.
class Position {
public:
    Position(Builder& build, uint32_t first_number) : build_(build), first_number_(first_number) {}

    /// Null if `name` is not one of those that take a dimension.
    Value* along(const std::string& name, uint32_t axis) {
        const auto read = [&](const char* special) {
            return build_.CreateZExt(build_.call_named(std::string("llvm.nvvm.read.ptx.sreg.") +
                                                           special + "." + "xyz"[axis],
                                                       build_.getInt32Ty(), {}),
                                     build_.getInt64Ty());
        };
        for (const auto& [builtin, special] : {std::pair("get_local_id", "tid"),
                                               {"get_local_size", "ntid"},
                                               {"get_enqueued_local_size", "ntid"},
                                               {"get_group_id", "ctaid"},
                                               {"get_num_groups", "nctaid"}}) {
            if (name == builtin) {
                return read(special);
            }
        }
        if (name == "get_global_offset") {
            return number_parameter(build_, first_number_ + 1 + axis);
        }
        if (name != "get_global_size" && name != "get_global_id") {
            return nullptr;
        }
        Value* size = read("ntid");
        if (name == "get_global_size") {
            return build_.CreateMul(read("nctaid"), size);
        }
        Value* id = build_.CreateMul(read("ctaid"), size);
        id = build_.CreateAdd(id, read("tid"));
        return build_.CreateAdd(id, along("get_global_offset", axis));
    }

    /// Null if the call is of no such built-in.
    Value* answer(const std::string& name, const CallInst& call) {
        if (name == "get_work_dim") {
            return build_.CreateTrunc(number_parameter(build_, first_number_), call.getType());
        }
        if (name == "get_global_linear_id" || name == "get_local_linear_id") {
            return linear_id(name == "get_global_linear_id");
        }
        if (call.arg_size() != 1 || along(name, 0) == nullptr) {
            return nullptr;
        }
        Value* result = build_.getInt64(contains(name, "size") || contains(name, "num") ? 1 : 0);
        for (uint32_t axis = 0; axis < 3; ++axis) {
            Value* is_asked = build_.CreateICmpEQ(call.getArgOperand(0), build_.getInt32(axis));
            result = build_.CreateSelect(is_asked, along(name, axis), result);
        }
        return result;
    }

private:
    Value* linear_id(bool is_global) {
        Value* index = build_.getInt64(0);
        for (uint32_t axis = 3; axis-- > 0;) {
            Value* id = along(is_global ? "get_global_id" : "get_local_id", axis);
            id = is_global ? build_.CreateSub(id, along("get_global_offset", axis)) : id;
            index = build_.CreateMul(index,
                                     along(is_global ? "get_global_size" : "get_local_size", axis));
            index = build_.CreateAdd(index, id);
        }
        return index;
    }

    Builder& build_;
    uint32_t first_number_;
};

/// Replaces a call that asks where the work-item is, or that synchronises, by PTX's instructions.
void use_instructions(CallInst& call, const std::string& name, uint32_t first_number) {
    Builder build(&call);
    if (name == "barrier" || (name == "work_group_barrier" && call.arg_size() == 1)) {
        build.call_named("llvm.nvvm.barrier0", build.getVoidTy(), {});
    } else if (name.ends_with("mem_fence")) {
        build.call_named("llvm.nvvm.membar.gl", build.getVoidTy(), {});
    } else if (Value* answer = Position(build, first_number).answer(name, call)) {
        call.replaceAllUsesWith(answer);
    } else {
        return;
    }
    call.eraseFromParent();
}

[[noreturn]] void refuse_builtin(const std::string& name) {
    throw Error("it calls " + name + ", which gdb-offload cannot build for NVIDIA's GPUs");
}

/// Whether the function needs the executor, or its one address space.
bool needs_host(Function& function) {
    const auto mixes_spaces = [](const Instruction& instruction) {
        const auto* cast = dyn_cast<AddrSpaceCastInst>(&instruction);
        return cast != nullptr &&
               (cast->getDestAddressSpace() == ptx_constant_space ||
                (cast->getSrcAddressSpace() != 0 && cast->getDestAddressSpace() != 0));
    };
    const Reach reach(function);
    return any_of(reach.globals(), [&](const GlobalValue* global) {
        const auto* part = dyn_cast<Function>(global);
        return global->isDeclaration()
                   ? part == nullptr || !part->isIntrinsic()
                   : part != nullptr && any_of(instructions(*part), mixes_spaces);
    });
}

/// The libraries were compiled for other targets, and LLVM inlines only functions that agree.
void unify_conventions(Module& module, const Function& kernel) {
    for (Function& function : module) {
        function.setCallingConv(CallingConv::C);
        for (Instruction& instruction : instructions(function)) {
            if (auto* call = dyn_cast<CallInst>(&instruction)) {
                call->setCallingConv(CallingConv::C);
            }
        }
        if (!function.isDeclaration()) {
            function.removeFnAttr("target-cpu");
            function.removeFnAttr("target-features");
            function.addFnAttr("no-builtins");
        }
    }
    hide_symbols(module, &kernel);
}

} // namespace

void link_nvidia_builtins(Function& kernel, uint32_t first_number, bool divides_exactly,
                          const Emitter& emitter) {
    Module& module = *kernel.getParent();
    use_fast_maths(kernel, divides_exactly);
    Strings wanted;
    for (Function& function : module) {
        const BuiltinName name(function.getName());
        if (!function.isDeclaration() || name.parameters.empty()) {
            continue;
        }
        for (User* call : make_early_inc_range(function.users())) {
            use_instructions(*cast<CallInst>(call), name.base, first_number);
        }
        // This LLVM ignores the order and the scope of an atomic operation.
        if (contains(name.parameters, "_Atomic") || contains(name.parameters, "memory_order")) {
            refuse_builtin(name.base);
        }
        if (!function.use_empty()) {
            wanted.push_back(function.getName().str());
        }
    }
    // All that the executor computes without the engine is the same here.
    link_builtins(module, Processor::nvidia_gpu);
    link_inline_helpers(module);
    const auto linked = to_vector(
        map_range(wanted, [&](const std::string& symbol) { return module.getFunction(symbol); }));
    link_libm_stand_ins(kernel);
    for (const auto& [symbol, function] : zip(wanted, linked)) {
        if (needs_host(*function)) {
            refuse_builtin(BuiltinName(symbol).base);
        }
    }
    unify_conventions(module, kernel);
    emitter.run_passes(module, "globaldce");
    for (const Function& function : module) {
        if (function.isDeclaration() && !function.isIntrinsic() &&
            !function.getName().starts_with(imports::prefix)) {
            refuse_builtin(function.getName().str());
        }
    }
}

} // namespace offload::compiler
