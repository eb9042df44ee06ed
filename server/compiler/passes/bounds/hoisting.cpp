// A branch before each access keeps a GPU from overlapping the loads of a loop. So where a loop's
// offsets advance by fixed steps, its first and last are tested before it. If they pass, a version
// of the loop without those tests runs. If not, the other version finds the very access at fault.
#include "server/compiler/passes/bounds/bounds.h"
#include "server/compiler/passes/checks/markers.h"
#include "server/compiler/targets/emit.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

namespace offload::compiler {

using namespace llvm;

namespace {

/// Below this, no index of 32 bits wraps, and no product of two numbers overflows.
constexpr uint64_t no_wrap = uint64_t{1} << 31;

/// A number that must stay below a limit throughout a loop.
struct Demand {
    const SCEV* number;
    const SCEV* limit;
};

/// Rewrites an offset as though its narrow counters had 64 bits, and demands that they do not wrap.
class Widener : public SCEVRewriteVisitor<Widener> {
public:
    Widener(ScalarEvolution& evolution, const Loop& loop, SmallVector<Demand>& demands)
        : SCEVRewriteVisitor(evolution), loop_(loop), demands_(demands) {}

    // LLVM's visitor calls these by name, in the place of its own.
    // NOLINTBEGIN(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)
    const SCEV* visitSignExtendExpr(const SCEVSignExtendExpr* cast) { return widen(*cast); }
    const SCEV* visitZeroExtendExpr(const SCEVZeroExtendExpr* cast) { return widen(*cast); }
    // NOLINTEND(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)

private:
    const SCEV* widen(const SCEVCastExpr& cast) {
        const auto* counter = dyn_cast<SCEVAddRecExpr>(cast.getOperand());
        if (counter == nullptr || counter->getLoop() != &loop_ || !counter->isAffine() ||
            !counter->getType()->isIntegerTy(32) || !cast.getType()->isIntegerTy(64)) {
            return &cast;
        }
        const SCEV* wide =
            SE.getAddRecExpr(SE.getSignExtendExpr(counter->getStart(), cast.getType()),
                             SE.getSignExtendExpr(counter->getStepRecurrence(SE), cast.getType()),
                             &loop_, SCEV::FlagAnyWrap);
        demands_.push_back({wide, SE.getConstant(cast.getType(), no_wrap)});
        return wide;
    }

    const Loop& loop_;
    SmallVector<Demand>& demands_;
};

bool is_bounds_test(const Instruction& instruction) {
    const auto* call = dyn_cast<CallInst>(&instruction);
    return call != nullptr && call->getCalledOperand()->getName() == below_marker;
}

/// Whether several work-items must reach the built-in together.
bool is_meeting(const Function& function) {
    const std::string name = BuiltinName(function.getName()).base;
    return !name.starts_with("get_") &&
           (contains(name, "barrier") || contains(name, "group") || contains(name, "fence") ||
            name.starts_with("intel_") || name.starts_with("__spirv"));
}

/// clang treats every call as a meeting, which keeps it in its loop and the loop in one version.
void free_calls(Function& kernel) {
    for (Instruction& instruction : instructions(kernel)) {
        auto* call = dyn_cast<CallInst>(&instruction);
        if (call == nullptr || call->getCalledFunction()->isIntrinsic()) {
            continue;
        }
        Function& callee = *call->getCalledFunction();
        call->setNotConvergent();
        is_meeting(callee) ? callee.setConvergent() : callee.setNotConvergent();
        if (BuiltinName(callee.getName()).base.starts_with("get_")) {
            callee.setDoesNotAccessMemory();
            callee.setDoesNotThrow();
            callee.setWillReturn();
            callee.setSpeculatable();
        }
    }
}

/// The tests that a loop can do without, if `condition` holds before it.
struct Hoisting {
    Loop* loop = nullptr;
    Value* condition = nullptr;
    SmallVector<Instruction*> tests;
};

class Hoister {
public:
    explicit Hoister(Function& kernel)
        : library_facts_(Triple(kernel.getParent()->getTargetTriple())), library_(library_facts_),
          assumptions_(kernel), dominators_(kernel), loops_(dominators_),
          evolution_(kernel, library_, assumptions_, dominators_, loops_),
          expander_(evolution_, kernel.getDataLayout(), "hoisted") {}

    void run() {
        std::vector<Hoisting> all;
        for (Loop* loop : loops_.getLoopsInPreorder()) {
            unroll_if_short(*loop);
            if (Hoisting hoisting = plan(*loop); !hoisting.tests.empty()) {
                all.push_back(std::move(hoisting));
            }
        }
        expander_.clear();
        for (const Hoisting& hoisting : all) {
            formLCSSA(*hoisting.loop, dominators_, &loops_, nullptr);
        }
        for (const Hoisting& hoisting : all) {
            split(hoisting);
        }
    }

private:
    /// A short loop would be unrolled but for the size of its tests, many of which then fold away.
    void unroll_if_short(Loop& loop) {
        constexpr size_t most_instructions = 1000;
        size_t size = 0;
        for (const BasicBlock* block : loop.blocks()) {
            size += block->size();
        }
        const size_t rounds = evolution_.getSmallConstantTripCount(&loop);
        if (loop.isInnermost() && rounds != 0 && rounds * size <= most_instructions &&
            hasUnrollTransformation(&loop) == TM_Unspecified) {
            LLVMContext& context = loop.getHeader()->getContext();
            loop.setLoopID(makePostTransformationMetadata(
                context, loop.getLoopID(), {},
                {MDNode::get(context, MDString::get(context, "llvm.loop.unroll.full"))}));
        }
    }

    /// The number's first value and its step, or nothing if it does not advance by a fixed step.
    std::optional<std::pair<const SCEV*, const SCEV*>> line_of(const SCEV* number,
                                                               const Loop& loop) {
        if (is_known_before(number, loop)) {
            return std::pair(number, evolution_.getZero(number->getType()));
        }
        const auto* line = dyn_cast<SCEVAddRecExpr>(number);
        if (line == nullptr || line->getLoop() != &loop || !line->isAffine() ||
            !is_known_before(line->getStart(), loop) ||
            !is_known_before(line->getOperand(1), loop)) {
            return std::nullopt;
        }
        return std::pair(line->getStart(), line->getOperand(1));
    }

    bool is_known_before(const SCEV* number, const Loop& loop) {
        return !isa<SCEVCouldNotCompute>(number) && evolution_.isLoopInvariant(number, &loop) &&
               expander_.isSafeToExpandAt(number, loop.getLoopPreheader()->getTerminator());
    }

    Hoisting plan(Loop& loop) {
        const auto instructions_of = [](BasicBlock* block) { return make_pointer_range(*block); };
        SmallVector<Instruction*> body;
        for (BasicBlock* block : loop.blocks()) {
            append_range(body, instructions_of(block));
        }
        // Work-items that took different versions would not meet, nor keep in step as old code
        // with volatile accesses expects of a warp.
        const bool meets = any_of(body, [](const Instruction* instruction) {
            const auto* call = dyn_cast<CallInst>(instruction);
            return instruction->isVolatile() || (call != nullptr && call->isConvergent());
        });
        if (!loop.isInnermost() || !loop.isLoopSimplifyForm() || meets) {
            return {};
        }
        // If the rounds cannot be counted, only the tests that are the same in each are hoisted.
        const SCEV* laps = evolution_.getSymbolicMaxBackedgeTakenCount(&loop);
        const bool is_counted =
            is_known_before(laps, loop) && laps->getType()->getIntegerBitWidth() <= 64;
        laps = is_counted ? laps
                          : evolution_.getZero(Type::getInt64Ty(loop.getHeader()->getContext()));
        Hoisting hoisting{&loop};
        SmallVector<Demand> demands;
        for (Instruction* test : make_filter_range(body, [](const Instruction* instruction) {
                 return is_bounds_test(*instruction);
             })) {
            SmallVector<Demand> own;
            const SCEV* offset =
                Widener(evolution_, loop, own).visit(evolution_.getSCEV(test->getOperand(0)));
            own.push_back({offset, evolution_.getSCEV(test->getOperand(1))});
            if (all_of(own, [&](const Demand& demand) {
                    const auto line = line_of(demand.number, loop);
                    return line && (is_counted || line->second->isZero()) &&
                           is_known_before(demand.limit, loop);
                })) {
                hoisting.tests.push_back(test);
                demands.append(own);
            }
        }
        hoisting.condition = demands.empty() ? nullptr : test_before(loop, laps, demands);
        return hoisting;
    }

    Value* test_before(const Loop& loop, const SCEV* laps, ArrayRef<Demand> demands) {
        Instruction* before = loop.getLoopPreheader()->getTerminator();
        Builder build(before);
        const auto value_of = [&](const SCEV* number) {
            return build.CreateZExt(expander_.expandCodeFor(number, nullptr, before),
                                    build.getInt64Ty());
        };
        Value* highest = build.getInt64(no_wrap);
        Value* count = value_of(laps);
        Value* passes = build.CreateICmpULT(count, highest);
        const auto require = [&](Value* number, Value* limit) {
            passes = build.CreateAnd(passes, build.CreateICmpULT(number, limit));
        };
        for (const Demand& demand : demands) {
            const auto [start, stride] = *line_of(demand.number, loop);
            Value* first = value_of(start);
            Value* step = value_of(stride);
            Value* limit = value_of(demand.limit);
            limit = build.CreateSelect(build.CreateICmpULT(limit, highest), limit, highest);
            require(build.CreateAdd(step, highest), build.getInt64(2 * no_wrap));
            require(first, limit);
            require(build.CreateAdd(first, build.CreateMul(count, step)), limit);
        }
        // The loop itself might never have computed a number that overflows here.
        return build.CreateFreeze(passes);
    }

    static void split(const Hoisting& hoisting) {
        const Loop& loop = *hoisting.loop;
        BasicBlock* choosing = loop.getLoopPreheader();
        SmallVector<BasicBlock*> blocks{SplitBlock(choosing, choosing->getTerminator())};
        append_range(blocks, loop.blocks());
        SmallVector<BasicBlock*> exits;
        loop.getUniqueExitBlocks(exits);
        ValueToValueMapTy tested;
        SmallVector<BasicBlock*> clones;
        for (BasicBlock* block : blocks) {
            tested[block] =
                clones.emplace_back(CloneBasicBlock(block, tested, "", block->getParent()));
        }
        remapInstructionsInBlocks(clones, tested);
        for (BasicBlock* exit : exits) {
            for (PHINode& phi : exit->phis()) {
                for (unsigned index = 0, count = phi.getNumIncomingValues(); index < count;
                     ++index) {
                    Value* clone = tested.lookup(phi.getIncomingValue(index));
                    phi.addIncoming(clone != nullptr ? clone : phi.getIncomingValue(index),
                                    cast<BasicBlock>(tested[phi.getIncomingBlock(index)]));
                }
            }
        }
        ReplaceInstWithInst(choosing->getTerminator(),
                            BranchInst::Create(blocks[0], clones[0], hoisting.condition));
        for (Instruction* test : hoisting.tests) {
            test->replaceAllUsesWith(ConstantInt::getTrue(test->getContext()));
        }
    }

    TargetLibraryInfoImpl library_facts_;
    TargetLibraryInfo library_;
    AssumptionCache assumptions_;
    DominatorTree dominators_;
    LoopInfo loops_;
    ScalarEvolution evolution_;
    SCEVExpander expander_;
};

/// Replaces the markers by comparisons: all of them, or only those of constants.
void lower_tests(Function& kernel, bool all) {
    for (Instruction* test : snapshot(kernel)) {
        if (is_bounds_test(*test) &&
            (all || (isa<Constant>(test->getOperand(0)) && isa<Constant>(test->getOperand(1))))) {
            test->replaceAllUsesWith(
                Builder(test).CreateICmpULT(test->getOperand(0), test->getOperand(1)));
            test->eraseFromParent();
        }
    }
}

} // namespace

void hoist_bounds_tests(Function& kernel, const Emitter& emitter) {
    Module& module = *kernel.getParent();
    free_calls(kernel);
    // None of these passes makes a type or an intrinsic that SPIR-V lacks.
    emitter.run_passes(module, "function(mem2reg,sccp,instsimplify)");
    lower_tests(kernel, false);
    emitter.run_passes(module,
                       "function(sccp,instsimplify,early-cse,adce,simplifycfg,"
                       "loop-mssa(licm,loop-rotate,licm),instsimplify,loop-simplify,lcssa)");
    Hoister(kernel).run();
    lower_tests(kernel, true);
    emitter.run_passes(module, "function(sccp,instsimplify,simplifycfg,early-cse,adce),globaldce");
}

} // namespace offload::compiler
