#include "server/compiler/passes/optimising/optimise.h"

#include "server/compiler/ir/builder.h"
#include "server/compiler/ir/debug_info.h"
#include "server/compiler/ir/marks.h"
#include "server/compiler/passes/optimising/helpers.h"
#include "server/compiler/targets/effort.h"
#include "server/compiler/targets/emit.h"
#include "server/contracts/kernel_interface.h"
#include "server/contracts/work_item.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace offload::compiler {

using namespace llvm;

namespace {

constexpr int max_depth = 100;
/// Inlining stops after this many calls. The remaining calls are still checked, but run more
/// slowly.
constexpr size_t max_inlined_calls = 50000;

void allow_optimisation(Module& module) {
    for (Function& function : module) {
        function.removeFnAttr(Attribute::OptimizeNone);
        function.removeFnAttr(Attribute::NoInline);
        // get_global_id and its callers claim to read no memory. In a loop over a work-group, LLVM
        // would then give every work-item the same id.
        if (!function.isDeclaration()) {
            function.removeFnAttr(Attribute::Memory);
            // The built-ins have this attribute, and LLVM inlines them only into callers that have
            // it too.
            function.addFnAttr("no-builtins");
        }
        for (Instruction& instruction : instructions(function)) {
            instruction.dropDbgRecords();
            if (auto* call = dyn_cast<CallInst>(&instruction)) {
                call->removeFnAttr(Attribute::NoInline);
                call->removeFnAttr(Attribute::Memory);
                call->removeFnAttr(Attribute::OptimizeNone);
            }
        }
    }
}

/// Unoptimised SYCL reaches `id[1]` through a conversion of the constant 1, which would keep the id
/// in memory, with any accessor beside it. Only the library's code is folded, since the user's
/// indices have checks of their own.
void fold_library_casts(Module& module) {
    for (Function& function : module) {
        for (Instruction& instruction : make_early_inc_range(instructions(function))) {
            const DILocation* at = instruction.getDebugLoc().get();
            if (isa<SExtInst, ZExtInst, TruncInst>(instruction) && at != nullptr &&
                isa<ConstantInt>(instruction.getOperand(0)) &&
                cast<ConstantInt>(instruction.getOperand(0))->getValue().ult(3) &&
                is_sycl_header(file_of(*at->getScope()))) {
                instruction.replaceAllUsesWith(
                    ConstantFoldInstruction(&instruction, module.getDataLayout()));
                instruction.eraseFromParent();
            }
        }
    }
}

/// Keeps a variable in memory if it is accessed out of bounds, since LLVM would drop that access.
void pin_overrun_variables(Module& module) {
    const DataLayout& layout = module.getDataLayout();
    for (Function& function : module) {
        for (Instruction& access : instructions(function)) {
            Value* pointer = getLoadStorePointerOperand(&access);
            APInt offset(64, 0);
            auto* slot = pointer == nullptr
                             ? nullptr
                             : dyn_cast<AllocaInst>(pointer->stripAndAccumulateConstantOffsets(
                                   layout, offset, true));
            if (slot != nullptr && slot->isStaticAlloca() &&
                (offset.isNegative() ||
                 offset.getZExtValue() + layout.getTypeStoreSize(getLoadStoreType(&access)) >
                     *slot->getAllocationSize(layout))) {
                Builder build(&access);
                build.call_named(mark::pin, build.getVoidTy(), {slot});
            }
        }
    }
}

/// Runs only a few cheap passes, which lengthen no value's life. An
/// entry that stays large is kept out of the loop over its group, for the same reason.
void optimise_lightly(Module& module, const Emitter& emitter) {
    std::vector<std::pair<Function*, AttributeList>> entries;
    for (Function& function : module) {
        if (function.getName().starts_with(entry_prefix)) {
            entries.emplace_back(&function, function.getAttributes());
            function.removeFnAttr(Attribute::AlwaysInline);
            function.addFnAttr(Attribute::NoInline);
        }
    }
    emitter.run_passes(module, "always-inline,cgscc(inline),globaldce,function(sroa,dce)");
    if (none_of(module, is_huge)) {
        emitter.run_passes(module, "function(early-cse<memssa>,instsimplify,simplifycfg,adce)");
    }
    for (const auto& [function, attributes] : entries) {
        if (!is_large(*function)) {
            function->setAttributes(attributes);
        }
    }
}

} // namespace

void inline_calls(Function& caller, bool (*chosen)(const Function&)) {
    std::vector<std::pair<CallBase*, int>> calls;
    for (Instruction& instruction : instructions(caller)) {
        if (auto* call = dyn_cast<CallBase>(&instruction)) {
            calls.emplace_back(call, 0);
        }
    }
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile.
    for (size_t index = 0; index < calls.size(); ++index) {
        const auto [call, depth] = calls[index];
        const Function* callee = call->getCalledFunction();
        if (callee == nullptr || callee == &caller || callee->isDeclaration() || !chosen(*callee) ||
            depth >= max_depth || calls.size() > max_inlined_calls) {
            continue;
        }
        InlineFunctionInfo info;
        InlineFunction(*call, info, false, nullptr, false);
        for (CallBase* inner : info.InlinedCallSites) {
            calls.emplace_back(inner, depth + 1);
        }
    }
}

void flatten(Module& module, const std::vector<Function*>& entries, const Emitter& emitter) {
    allow_optimisation(module);
    for (Function* entry : entries) {
        inline_calls(*entry, [](const Function& callee) {
            return callee.hasFnAttribute(mark::program_code);
        });
    }
    emitter.run_passes(module, "globaldce,function(mem2reg)");
    fold_library_casts(module);
    pin_overrun_variables(module);
    emitter.run_passes(module, "function(sroa<preserve-cfg>)");
}

Function& loop_over_group(Function& entry, size_t kernel, unsigned lanes) {
    auto* group = Function::Create(entry.getFunctionType(), Function::ExternalLinkage,
                                   group_entry_prefix + std::to_string(kernel), entry.getParent());
    entry.setLinkage(Function::InternalLinkage);
    if (!entry.hasFnAttribute(Attribute::NoInline)) {
        entry.addFnAttr(Attribute::AlwaysInline);
    }
    Builder build(*group);
    const auto field = [&](size_t offset, size_t axis = 0) {
        return build.ids_field(offset + (axis * sizeof(uint64_t)));
    };
    struct Axis {
        Value* first = nullptr;
        Value* count = nullptr;
        PHINode* id = nullptr;
    };
    std::array<Axis, 3> axes;
    for (auto [number, axis] : enumerate(axes)) {
        axis = {
            build.CreateLoad(build.getInt64Ty(), field(offsetof(WorkItemIds, global_id), number)),
            build.CreateLoad(build.getInt64Ty(), field(offsetof(WorkItemIds, local_size), number))};
    }

    Value* index = build.getInt64(0);
    for (size_t number = axes.size(); number-- > 0;) {
        Axis& axis = axes[number];
        BasicBlock* before = build.GetInsertBlock();
        BasicBlock* body = BasicBlock::Create(build.getContext(), "", group);
        build.CreateBr(body);
        build.SetInsertPoint(body);
        axis.id = build.CreatePHI(build.getInt64Ty(), 2);
        axis.id->addIncoming(build.getInt64(0), before);
        build.CreateStore(axis.id, field(offsetof(WorkItemIds, local_id), number));
        build.CreateStore(build.CreateAdd(axis.first, axis.id),
                          field(offsetof(WorkItemIds, global_id), number));
        index = build.CreateAdd(build.CreateMul(index, axis.count), axis.id);
    }
    build.CreateStore(index, field(offsetof(WorkItemIds, local_index)));
    build.CreateCall(&entry, {group->getArg(0), group->getArg(1)});
    for (const Axis& axis : axes) {
        Value* next = build.CreateAdd(axis.id, build.getInt64(&axis == axes.data() ? lanes : 1));
        axis.id->addIncoming(next, build.GetInsertBlock());
        BasicBlock* after = BasicBlock::Create(build.getContext(), "", group);
        build.CreateCondBr(build.CreateICmpULT(next, axis.count), axis.id->getParent(), after);
        build.SetInsertPoint(after);
    }
    build.CreateRetVoid();
    return *group;
}

void optimise(Module& module, const Emitter& emitter) {
    StripDebugInfo(module);
    allow_optimisation(module);
    for (Function& function : module) {
        for (Instruction& instruction : instructions(function)) {
            // The helpers read an AreaHeader through the constant address space. It does not change
            // during a launch, so LLVM may take these loads out of loops.
            const auto* load = dyn_cast<LoadInst>(&instruction);
            if (load != nullptr && load->getPointerAddressSpace() == constant_space &&
                function.getName().starts_with(helper::prefix)) {
                instruction.setMetadata(LLVMContext::MD_invariant_load,
                                        MDNode::get(module.getContext(), {}));
            }
        }
    }
    // Other copies have yet to be inlined, so their size says nothing.
    const bool is_analysed = specialise_helpers(module, emitter);
    if (is_analysed && any_of(module, is_large)) {
        optimise_lightly(module, emitter);
    }
    if (!is_analysed || none_of(module, is_large)) {
        emitter.run_passes(module, "default<O2>");
    }
}

} // namespace offload::compiler
