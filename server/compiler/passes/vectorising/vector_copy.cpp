#include "server/compiler/passes/vectorising/vector_copy.h"

#include "server/base/error.h"
#include "server/compiler/builtins/linker.h"
#include "server/compiler/ir/marks.h"
#include "server/compiler/ir/reach.h"
#include "server/compiler/passes/optimising/optimise.h"
#include "server/compiler/passes/optimising/phases.h"
#include "server/compiler/passes/vectorising/giving_up.h"
#include "server/compiler/passes/vectorising/pack.h"
#include "server/compiler/targets/effort.h"
#include "server/compiler/targets/emit.h"
#include "server/compiler/targets/host_target.h"
#include "server/contracts/vector_features.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IntrinsicInst.h>

namespace offload::compiler {

using namespace llvm;

namespace {

/// A larger kernel would take longer to compile than vectors are likely to save. The unit is about
/// one vector instruction.
constexpr uint64_t max_weight = 5000;
constexpr uint64_t weight_of_access = 20;
constexpr uint64_t max_private_bytes = 2048;

/// These passes simplify a kernel, and never copy a branch. That would keep lanes apart for longer.
constexpr const char* simplify_for_lanes =
    "globaldce,function(sroa,early-cse<memssa>,simplifycfg,sccp,instcombine<no-verify-fixpoint>,"
    "simplifycfg,loop-mssa(licm,loop-rotate,licm),loop(loop-unroll-full),sroa,sccp,"
    "instcombine<no-verify-fixpoint>,gvn<no-pre;no-load-pre>,dse,adce,simplifycfg,lower-switch)";

void make_self_contained(Function& entry, const Kernel& kernel, bool is_checked) {
    if (kernel.uses_sub_groups || kernel.uses_atomic_or_volatile_result ||
        Reach(entry).has(service_symbol(Service::poll))) {
        throw Error("its work-items depend on each other's progress");
    }
    inline_calls(entry, [](const Function&) { return true; });
    for (Instruction& instruction : instructions(entry)) {
        const auto* call = dyn_cast<CallInst>(&instruction);
        if (call != nullptr &&
            (call->getCalledFunction() == nullptr || !call->getCalledFunction()->empty())) {
            throw Error("its calls cannot all be inlined");
        }
        if (isa<LoadInst>(instruction) && instruction.isVolatile()) {
            throw Error("it reads a volatile variable");
        }
        if (isa<LoadInst>(instruction) &&
            getUnderlyingObject(instruction.getOperand(0))->getName() == imports::ids) {
            instruction.setMetadata(LLVMContext::MD_invariant_load,
                                    MDNode::get(entry.getContext(), {}));
        }
    }
    give_up_at_reports(entry, is_checked);
}

Value* signed_overflow(Builder& build, const WithOverflowInst& call, Value* result) {
    Value* left = call.getLHS();
    Value* right = call.getRHS();
    if (call.getBinaryOp() == Instruction::Mul) {
        Type* wide = result->getType()->getExtendedType();
        const auto widen = [&](Value* value) { return build.CreateSExt(value, wide); };
        return build.CreateICmpNE(widen(result), build.CreateMul(widen(left), widen(right)));
    }
    // A sum has overflowed if its sign differs from those of both terms.
    right = call.getBinaryOp() == Instruction::Sub ? build.CreateNot(right) : right;
    return build.CreateIsNeg(
        build.CreateAnd(build.CreateXor(left, result), build.CreateXor(right, result)));
}

/// --numeric uses intrinsics that return a struct, which a pack cannot hold.
void expand_overflow_tests(Function& entry) {
    for (Instruction& instruction : instructions(entry)) {
        const auto* part = dyn_cast<ExtractValueInst>(&instruction);
        const auto* call =
            part != nullptr ? dyn_cast<WithOverflowInst>(part->getAggregateOperand()) : nullptr;
        if (call != nullptr && call->isSigned()) {
            Builder build(&instruction);
            Value* result = build.CreateBinOp(call->getBinaryOp(), call->getLHS(), call->getRHS());
            instruction.replaceAllUsesWith(
                part->getIndices()[0] == 0 ? result : signed_overflow(build, *call, result));
        }
    }
}

bool is_only_a_hint(const Instruction& instruction) {
    const auto* call = dyn_cast<IntrinsicInst>(&instruction);
    return call != nullptr && call->isAssumeLikeIntrinsic() && call->use_empty();
}

/// Returns the size of a work-item's private variables.
uint64_t require_modest(Function& entry) {
    uint64_t weight = 0;
    uint64_t private_bytes = 0;
    const DataLayout& layout = entry.getDataLayout();
    for (Instruction& instruction : make_early_inc_range(instructions(entry))) {
        if (is_only_a_hint(instruction)) {
            instruction.eraseFromParent();
            continue;
        }
        if (const auto* variable = dyn_cast<AllocaInst>(&instruction)) {
            if (!variable->isStaticAlloca()) {
                throw Error("it has an array whose size varies");
            }
            private_bytes += alignTo(*variable->getAllocationSize(layout), variable->getAlign());
        }
        if (!id_read_by(instruction) && any_of(instruction.operand_values(), [](Value* operand) {
                return operand->getType()->isPointerTy() &&
                       getUnderlyingObject(operand)->getName() == imports::ids;
            })) {
            throw Error("it asks for an id in a dimension that varies");
        }
        weight += instruction.mayReadOrWriteMemory() ? weight_of_access : 0;
        weight += elements_of(instruction.getType());
    }
    if (weight > max_weight || private_bytes > max_private_bytes) {
        throw Error("it is too large");
    }
    return private_bytes;
}

} // namespace

void make_vector_copy(Module& module, const std::vector<Function*>& entries, const Variant& variant,
                      const Emitter& emitter, Manifest& manifest) {
    const auto for_each_kernel = [&](function_ref<void(Function&, Kernel&)> work) {
        for (const auto& [entry, kernel] : zip(entries, manifest.kernels)) {
            try {
                if (kernel.unsupported.empty()) {
                    work(*entry, kernel);
                }
            } catch (const Error& error) {
                kernel.unsupported = error.what();
            }
            if (!kernel.unsupported.empty()) {
                entry->deleteBody();
                Builder(*entry).CreateUnreachable();
            }
        }
    };
    const bool is_checked = variant.checks != Checks::none;
    StripDebugInfo(module);
    remove_call_marks(module);
    for_each_kernel([&](Function& entry, Kernel& kernel) {
        make_self_contained(entry, kernel, is_checked);
        expand_overflow_tests(entry);
    });
    adapt_to_host(module);
    emitter.run_passes(module, simplify_for_lanes);
    for_each_kernel([&](Function& entry, Kernel& kernel) {
        if (is_checked) {
            expect_no_reports(entry);
            shorten_counting(entry);
        }
        kernel.stack_bytes += pack_lanes * require_modest(entry);
    });
    emitter.run_passes(module, "function(adce,loop-simplify,lcssa)");
    std::vector<size_t> with_barriers;
    for_each_kernel([&](Function& entry, const Kernel& kernel) {
        run_as_pack(entry);
        const size_t index = &kernel - manifest.kernels.data();
        if (Reach(entry).has(service_symbol(Service::collective))) {
            with_barriers.push_back(index);
        }
    });

    link_inline_helpers(module);
    for (const auto& [index, entry] : enumerate(entries)) {
        if (!is_contained(with_barriers, index)) {
            loop_over_group(*entry, index, pack_lanes);
        }
    }
    adapt_to_host(module);
    for (Function& function : module) {
        if (!function.empty() && function.getName().starts_with(helper::prefix)) {
            function.setLinkage(Function::InternalLinkage);
        }
        function.addFnAttr("target-features", vector_features());
        function.addFnAttr("prefer-vector-width", "512");
        function.addFnAttr("min-legal-vector-width", "512");
    }
    optimise(module, emitter);
    loop_between_barriers(module, with_barriers, emitter, pack_lanes);
    if (effort_for(module) == Effort::none) {
        throw Error("it is too large");
    }
    for (const size_t index : with_barriers) {
        if (module.getFunction(group_entry_prefix + std::to_string(index)) == nullptr) {
            manifest.kernels[index].unsupported = "it cannot be cut at its barriers";
        }
    }
}

} // namespace offload::compiler
