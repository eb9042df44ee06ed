#include "server/compiler/passes/vectorising/giving_up.h"

#include "server/base/error.h"
#include "server/compiler/ir/builder.h"
#include "server/compiler/ir/marks.h"
#include "server/compiler/ir/memory.h"
#include "server/compiler/passes/optimising/phases.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

namespace offload::compiler {

using namespace llvm;

namespace {

/// A call may be deleted while the list is in use, and its entry is then null.
std::vector<WeakVH> calls_to_engine(Function& function) {
    std::vector<WeakVH> calls;
    for (Instruction& instruction : instructions(function)) {
        auto* call = dyn_cast<CallInst>(&instruction);
        if (call != nullptr && call->getCalledOperand()->getName().starts_with(imports::prefix)) {
            calls.emplace_back(call);
        }
    }
    return calls;
}

bool calls_any(const CallInst& call, std::initializer_list<Service> services) {
    return any_of(services, [&](Service service) {
        return call.getCalledOperand()->getName() == service_symbol(service);
    });
}

void give_up_at(Instruction& place) {
    Builder(&place).call<Service::give_up>({})->setDoesNotReturn();
    changeToUnreachable(&place);
}

/// A pack's check gives up by itself, so the access that follows it is always right.
void assume_passes(CallInst& check) {
    using namespace PatternMatch;
    Function& helper = *check.getCalledFunction();
    helper.removeFnAttr(Attribute::WillReturn);
    helper.setOnlyAccessesInaccessibleMemory();
    if (check.getType()->isVoidTy()) {
        return;
    }
    check.replaceAllUsesWith(ConstantInt::getTrue(check.getContext()));
    // An address that may be unwritten has been replaced by one that fails the check.
    Value* doubt = nullptr;
    Value* address = nullptr;
    if (match(check.getArgOperand(1), m_Select(m_Value(doubt), m_SignMask(), m_Value(address)))) {
        check.setArgOperand(1, address);
        Builder(SplitBlockAndInsertIfThen(doubt, &check, true))
            .call<Service::give_up>({})
            ->setDoesNotReturn();
    }
}

void split_bulk_access(MemIntrinsic& bulk, uint64_t length) {
    Builder build(&bulk);
    const auto* copy = dyn_cast<MemTransferInst>(&bulk);
    std::vector<std::pair<uint64_t, Value*>> pieces;
    for (uint64_t at = 0, bytes = 0; at < length; at += bytes) {
        bytes = bit_floor(std::min<uint64_t>(length - at, 4));
        Type* type = build.getIntNTy(8 * bytes);
        pieces.emplace_back(
            at, copy != nullptr
                    ? build.CreateAlignedLoad(
                          type, build.CreatePtrAdd(copy->getRawSource(), build.getInt64(at)),
                          commonAlignment(copy->getSourceAlign().valueOrOne(), at))
                    : static_cast<Value*>(Constant::getNullValue(type)));
    }
    for (const auto& [at, value] : pieces) {
        build.CreateAlignedStore(value, build.CreatePtrAdd(bulk.getRawDest(), build.getInt64(at)),
                                 commonAlignment(bulk.getDestAlign().valueOrOne(), at));
    }
    bulk.eraseFromParent();
}

} // namespace

void split_short_copies(Function& entry) {
    constexpr uint64_t longest = 128;
    for (Instruction& instruction : make_early_inc_range(instructions(entry))) {
        auto* bulk = dyn_cast<MemIntrinsic>(&instruction);
        const auto* length = bulk != nullptr ? dyn_cast<ConstantInt>(bulk->getLength()) : nullptr;
        if (length == nullptr || length->getZExtValue() > longest) {
            continue;
        }
        const auto is_private = [](const Value* pointer) {
            return isa<AllocaInst>(base_of(pointer));
        };
        // What concerns only private variables and the arguments is checked without the engine.
        const auto* copy = dyn_cast<MemTransferInst>(bulk);
        const Value* source = copy != nullptr ? copy->getRawSource() : nullptr;
        const bool is_own = source == nullptr || is_private(source) || is_trusted(source);
        const bool can_split =
            source != nullptr
                ? !unset_code(source)
                : PatternMatch::match(cast<MemSetInst>(bulk)->getValue(), PatternMatch::m_Zero());
        if (can_split && !(is_own && is_private(bulk->getRawDest()))) {
            split_bulk_access(*bulk, length->getZExtValue());
        }
    }
}

void give_up_at_reports(Function& entry, bool may_give_up) {
    for (const WeakVH& handle : calls_to_engine(entry)) {
        auto* call = cast_or_null<CallInst>(handle);
        if (call == nullptr ||
            calls_any(*call, {Service::argument, Service::trusted, Service::variable, Service::find,
                              Service::expose, Service::atomic, Service::count})) {
            continue;
        }
        if (call->getCalledOperand()->getName().starts_with(helper::prefix)) {
            assume_passes(*call);
        } else if (calls_any(*call, {Service::fence})) {
            // A fence orders something only together with an atomic whose result is used.
            call->eraseFromParent();
        } else if (calls_any(*call, {Service::collective}) && is_group_barrier(*call)) {
            call->setConvergent();
        } else if (may_give_up) {
            give_up_at(*call);
        } else {
            throw Error("it calls " + call->getCalledOperand()->getName().str());
        }
    }
}

void expect_no_reports(Function& entry) {
    DenseSet<const BasicBlock*> doomed;
    for (BasicBlock* block : SmallVector<BasicBlock*>(post_order(&entry))) {
        const auto is_doomed = [&](const BasicBlock* next) { return doomed.contains(next); };
        Instruction* end = block->getTerminator();
        if (!isa<ReturnInst>(end) && all_of(successors(block), is_doomed)) {
            doomed.insert(block);
        } else if (any_of(successors(block), is_doomed)) {
            const unsigned good = is_doomed(end->getSuccessor(0)) ? 1 : 0;
            Builder build(end);
            Value* condition = cast<BranchInst>(end)->getCondition();
            build.call_named(mark::expect, build.getVoidTy(),
                             {good == 0 ? condition : build.CreateNot(condition)});
            end->getSuccessor(1 - good)->removePredecessor(block, true);
            build.CreateBr(end->getSuccessor(good));
            end->eraseFromParent();
        }
    }
    if (doomed.contains(&entry.getEntryBlock())) {
        throw Error("every work-item needs the engine");
    }
    EliminateUnreachableBlocks(entry);
}

void shorten_counting(Function& entry) {
    using namespace PatternMatch;
    for (const WeakVH& handle : calls_to_engine(entry)) {
        auto* call = cast<CallInst>(handle);
        if (!calls_any(*call, {Service::count}) || !call->hasOneUse()) {
            continue;
        }
        SmallVector<Instruction*> steps{call, call->user_back()};
        if (isa<AddrSpaceCastInst>(steps.back()) && steps.back()->hasOneUse()) {
            steps.push_back(steps.back()->user_back());
        }
        auto* update = dyn_cast<AtomicRMWInst>(steps.back());
        const auto* scope = dyn_cast<ConstantInt>(call->getArgOperand(7));
        if (update == nullptr || update->getParent() != call->getParent() ||
            !match(call->getArgOperand(4), m_Zero()) || scope == nullptr ||
            !is_wide(static_cast<MemoryScope>(scope->getZExtValue()))) {
            continue;
        }
        Builder build(update);
        Value* amount = update->getOperation() == AtomicRMWInst::Sub
                            ? build.CreateNeg(update->getValOperand())
                            : update->getValOperand();
        Value* counted = build.call_named(
            helper::try_count, build.getInt1Ty(),
            {call->getArgOperand(0),
             build.CreatePtrToInt(call->getArgOperand(1), build.getInt64Ty()), amount});
        Instruction* end = SplitBlockAndInsertIfElse(counted, update, false);
        for (Instruction* step : steps) {
            step->moveBefore(end);
        }
    }
}

} // namespace offload::compiler
