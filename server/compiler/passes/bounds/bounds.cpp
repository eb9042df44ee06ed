#include "server/compiler/passes/bounds/bounds.h"

#include "server/base/error.h"
#include "server/compiler/ir/debug_info.h"
#include "server/compiler/ir/marks.h"
#include "server/compiler/passes/bounds/extents.h"
#include "server/compiler/passes/bounds/footprints.h"
#include "server/compiler/passes/bounds/recording.h"
#include "server/compiler/passes/checks/markers.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace offload::compiler {

using namespace llvm;

namespace {

Value* is_below(Builder& build, Value* number, Value* limit) {
    if (isa<Constant>(number) && isa<Constant>(limit)) {
        return build.CreateICmpULT(number, limit);
    }
    CallInst* call = build.call_named(below_marker, build.getInt1Ty(), {number, limit});
    Function& marker = *call->getCalledFunction();
    marker.setDoesNotAccessMemory();
    marker.setDoesNotThrow();
    marker.setWillReturn();
    marker.setSpeculatable();
    return call;
}

/// The last index that is not constant gives the size of the elements that a report counts in.
uint32_t unit_of(const Footprint& footprint, const DataLayout& layout) {
    const Value* pointer = footprint.pointer;
    for (const GEPOperator* step = nullptr;
         (step = dyn_cast<GEPOperator>(pointer->stripPointerCasts())) != nullptr;
         pointer = step->getPointerOperand()) {
        if (!step->hasAllConstantIndices()) {
            return layout.getTypeAllocSize(step->getResultElementType());
        }
    }
    return footprint.bytes;
}

/// First computes every test beside the code as it is, and only then adds the branches.
class BoundsTester {
public:
    BoundsTester(Function& kernel, Manifest& manifest)
        : kernel_(kernel), manifest_(manifest), tables_({.fast = true}, manifest),
          extents_(kernel, tables_, manifest) {}

    void run() {
        // In this order, an instruction comes after its operands, unless it is a phi.
        std::vector<Instruction*> original;
        for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&kernel_)) {
            append_range(original, make_pointer_range(*block));
        }
        for (Instruction* instruction : original) {
            plan(*instruction);
        }
        extents_.finish();
        for (auto& [instruction, tests] : tests_) {
            for (Test& test : tests) {
                test.is_excused = any_excused(instruction, test.inputs);
            }
        }
        limit_loops();
        finish_excuses();
        std::vector<MadeTest> made;
        for (const auto& [instruction, tests] : tests_) {
            made.insert(made.end(), tests.begin(), tests.end());
        }
        add_recording(kernel_, made);
        for (auto& [instruction, tests] : tests_) {
            if (!isa<GetElementPtrInst>(instruction)) {
                protect(*instruction, tests);
            }
        }
    }

private:
    struct Test : MadeTest {
        SmallVector<Value*, 2> inputs; ///< What the position was computed from.
    };

    void add(Instruction& instruction, const BoundsTest& described, Test test) {
        test.instruction = &instruction;
        test.number = manifest_.bounds_tests.size();
        manifest_.bounds_tests.push_back(described);
        tests_[&instruction].push_back(std::move(test));
    }

    void plan(Instruction& instruction) {
        if (auto* step = dyn_cast<GetElementPtrInst>(&instruction)) {
            step->setNoWrapFlags(GEPNoWrapFlags::none());
            if (const auto inner = mark::get(step, mark::inner_array)) {
                plan_index(*step, *inner);
            }
        }
        for (const Footprint& footprint : footprints_of(instruction)) {
            plan_access(instruction, footprint);
        }
    }

    void plan_index(GetElementPtrInst& step, uint32_t inner) {
        Value* area = extents_.of(step.getPointerOperand()).area;
        Builder build(&step);
        Value* index = build.CreateSExt(step.getOperand(step.getNumIndices()), build.getInt64Ty());
        Value* passes =
            is_below(build, index, build.getInt64(manifest_.inner_arrays[inner].length));
        if (passes != build.getTrue()) {
            add(step, {.site = tables_.site(step), .inner_array = inner},
                {{.passes = passes, .area = area, .position = index},
                 to_vector<2>(step.operand_values())});
        }
    }

    void plan_access(Instruction& access, const Footprint& footprint) {
        const Extent extent = extents_.of(footprint.pointer);
        Builder build(&access);
        Test test{{.area = extent.area, .position = extent.offset}, {footprint.pointer}};
        if (footprint.index != nullptr) {
            test.position = build.CreateAdd(
                build.CreateMul(footprint.index, build.getInt64(footprint.stride)), extent.offset);
            test.inputs.push_back(footprint.index);
        }
        Value* rest = build.getInt64(footprint.bytes - 1);
        Value* has_room = build.CreateICmpUGT(extent.size, rest);
        Value* limit =
            build.CreateSelect(has_room, build.CreateSub(extent.size, rest), build.getInt64(0));
        test.passes = is_below(build, test.position, limit);
        if (test.passes != build.getTrue()) {
            const uint32_t site = tables_.site(access, unit_of(footprint, access.getDataLayout()));
            add(access, {site, footprint.bytes, footprint.writes}, std::move(test));
        }
    }

    Value* any_excused(Instruction* before, ArrayRef<Value*> values) {
        Value* any = ConstantInt::getFalse(before->getContext());
        for (Value* value : values) {
            Value* excused = is_excused(value);
            any = is_zero(any) ? excused : Builder(before).CreateOr(any, excused);
        }
        return any;
    }

    /// Whether the value follows from a fault, as the zero that a faulty read gives does. As in the
    /// executor, an address that is made from such a value causes no further finding.
    Value* is_excused(Value* value) {
        auto* instruction = dyn_cast<Instruction>(value);
        if (instruction == nullptr) {
            return ConstantInt::getFalse(value->getContext());
        }
        if (Value* known = excuses_.lookup(instruction)) {
            return known;
        }
        if (auto* phi = dyn_cast<PHINode>(instruction)) {
            open_excuses_.push_back(phi);
            return excuses_[phi] = Builder(phi).CreatePHI(Type::getInt1Ty(phi->getContext()), 2);
        }
        Value* excused = any_excused(instruction, to_vector(instruction->operand_values()));
        for (const Test& test : tests_.lookup(instruction)) {
            Builder build(instruction);
            excused = build.CreateOr(build.CreateNot(test.passes), excused);
        }
        return excuses_[instruction] = excused;
    }

    /// A search that has run off its buffer reads zeroes, and might never end. So a work-item
    /// leaves a loop once values that follow from a fault have kept it there for many rounds.
    void limit_loops() {
        constexpr uint32_t most_rounds = 1000;
        const DominatorTree dominators(kernel_);
        const LoopInfo loops(dominators);
        for (BasicBlock& block : kernel_) {
            const Loop* loop = loops.getLoopFor(&block);
            auto* branch = dyn_cast<BranchInst>(block.getTerminator());
            if (loop == nullptr || branch == nullptr || !loop->isLoopExiting(&block)) {
                continue;
            }
            Value* condition = branch->getCondition();
            Value* excused = is_excused(condition);
            AllocaInst* slot =
                Builder(&*kernel_.getEntryBlock().begin())
                    .spill(ConstantInt::get(Type::getInt32Ty(kernel_.getContext()), 0));
            Builder build(branch);
            // As a test, this can be hoisted, so that a sound loop does not count its rounds.
            Value* is_sound =
                is_below(build, build.CreateZExt(excused, build.getInt64Ty()), build.getInt64(1));
            Value* rounds =
                build.CreateAdd(build.CreateLoad(build.getInt32Ty(), slot),
                                build.CreateZExt(build.CreateNot(is_sound), build.getInt32Ty()));
            build.CreateStore(rounds, slot);
            Value* leaves = build.CreateICmpUGT(rounds, build.getInt32(most_rounds));
            branch->setCondition(loop->contains(branch->getSuccessor(0))
                                     ? build.CreateAnd(condition, build.CreateNot(leaves))
                                     : build.CreateOr(condition, leaves));
        }
    }

    void finish_excuses() {
        while (!open_excuses_.empty()) {
            PHINode* phi = open_excuses_.pop_back_val();
            for (const Use& value : phi->incoming_values()) {
                Value* incoming = is_excused(value);
                cast<PHINode>(excuses_[phi])->addIncoming(incoming, phi->getIncomingBlock(value));
            }
        }
    }

    /// Makes the access happen only if it passes its tests. Otherwise it reads zeroes.
    static void protect(Instruction& access, ArrayRef<Test> tests) {
        Builder build(&access);
        if (auto* copy = dyn_cast<MemTransferInst>(&access);
            copy != nullptr && tests[0].inputs[0] == copy->getRawSource()) {
            Value* has_room = tests.size() > 1 ? tests[1].passes : build.getTrue();
            if_rarely(build, build.CreateAnd(build.CreateNot(tests[0].passes), has_room),
                      [&](Builder& rare) {
                          rare.CreateMemSet(copy->getRawDest(), rare.getInt8(0), copy->getLength(),
                                            {});
                      });
        }
        BasicBlock* before = access.getParent();
        Value* passes =
            tests.size() > 1 ? build.CreateAnd(tests[0].passes, tests[1].passes) : tests[0].passes;
        Instruction* passed = SplitBlockAndInsertIfThen(passes, &access, false);
        if (!access.use_empty()) {
            PHINode* result = Builder(&access).CreatePHI(access.getType(), 2);
            access.replaceAllUsesWith(result);
            result->addIncoming(&access, passed->getParent());
            result->addIncoming(Constant::getNullValue(access.getType()), before);
        }
        access.moveBefore(passed);
    }

    Function& kernel_;
    Manifest& manifest_;
    Tables tables_;
    Extents extents_;
    MapVector<Instruction*, SmallVector<Test, 1>> tests_;
    DenseMap<Instruction*, Value*> excuses_;
    SmallVector<PHINode*> open_excuses_;
};

void refuse_shared_state(const Function& kernel, const Kernel& described) {
    if (!described.unsupported.empty()) {
        throw Error(described.unsupported);
    }
    for (const Parameter& parameter : described.parameters) {
        if (parameter.kind == ParameterKind::image || parameter.kind == ParameterKind::sampler) {
            throw Error("it takes an image or a sampler");
        }
    }
    // The vendor's own copy of the program has the values of such variables.
    for (const GlobalVariable& global : kernel.getParent()->globals()) {
        if (global.isDeclaration() ||
            (!global.isConstant() && global.getAddressSpace() != local_space)) {
            throw Error("it uses the program-scope variable " + demangle(global.getName()));
        }
    }
}

bool is_or_has_array(const Type* type) {
    const auto* record = dyn_cast<StructType>(type);
    if (record != nullptr && record->hasName() && record->getName().contains("sycl::")) {
        return false;
    }
    return type->isArrayTy() || (record != nullptr && any_of(record->elements(), is_or_has_array));
}

} // namespace

void name_variables(Module& module, Manifest& manifest) {
    for (Function& function : make_filter_range(
             module, [](const Function& function) { return is_user_code(function); })) {
        for (Instruction* instruction : snapshot(function)) {
            auto* slot = dyn_cast<AllocaInst>(instruction);
            if (slot == nullptr || !slot->isStaticAlloca() || findDVRDeclares(slot).empty()) {
                continue;
            }
            const DILocalVariable& info = *findDVRDeclares(slot).front()->getVariable();
            const DataLayout& layout = module.getDataLayout();
            mark::set(*slot, mark::variable, manifest.variables.size());
            manifest.variables.push_back(
                {.name = info.getName().str(),
                 .place = {file_of(*info.getScope()), info.getLine(),
                           function.getSubprogram()->getName().str()},
                 .size = *slot->getAllocationSize(layout),
                 .element_bytes = element_bytes(slot->getAllocatedType(), layout)});
            // LLVM would drop an access outside an array that it moves into registers.
            if (is_or_has_array(slot->getAllocatedType())) {
                Builder build(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
                build.SetInsertPoint(slot->comesBefore(&*build.GetInsertPoint())
                                         ? &*build.GetInsertPoint()
                                         : slot->getNextNode());
                build.call_named(mark::pin, build.getVoidTy(), {slot});
            }
        }
    }
}

void add_bounds_tests(Function& kernel, Manifest& manifest) {
    refuse_shared_state(kernel, manifest.kernels[0]);
    EliminateUnreachableBlocks(kernel);
    BoundsTester(kernel, manifest).run();
    for (Instruction* instruction : snapshot(kernel)) {
        const std::optional<BuiltinName> name = builtin_called(*instruction);
        if (name && (name->base == mark::pin || name->base == "prefetch")) {
            instruction->eraseFromParent();
        }
    }
}

} // namespace offload::compiler
