// A GPU overlaps loads only where no branch lies between them. So the tests themselves only
// predicate their accesses, and the branches to the code that records a fault are few.
#include "server/compiler/passes/bounds/recording.h"

#include "server/compiler/ir/extra_parameters.h"
#include "server/compiler/passes/checks/shadows.h"
#include "server/contracts/device_report.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

namespace offload::compiler {

using namespace llvm;

namespace {

using device_report::piece_bits;
using device_report::TestRecord;

constexpr const char* recorder_name = "gdb_offload_record";

/// The work-item's or its group's index, from the built-ins that give its id and the range of that.
Value* linear_index(Builder& build, const char* id, const char* range) {
    Value* index = build.getInt64(0);
    for (uint32_t axis = 3; axis-- > 0;) {
        const auto ask = [&](const char* name) {
            return build.call_named(name, build.getInt64Ty(), {build.getInt32(axis)});
        };
        Value* scaled = build.CreateMul(index, ask(range));
        index = build.CreateAdd(scaled, ask(id));
    }
    return index;
}

Value* own_rank(Builder& build) {
    Value* group = linear_index(build, "_Z12get_group_idj", "_Z14get_num_groupsj");
    Value* item = linear_index(build, "_Z12get_local_idj", "_Z14get_local_sizej");
    return build.CreateSub(build.getInt64(device_report::top_rank),
                           build.CreateOr(build.CreateShl(group, device_report::item_bits), item));
}

/// All tests share this one function, which keeps the kernel's own code short.
void define_recorder(Function& recorder) {
    recorder.setLinkage(Function::InternalLinkage);
    recorder.addFnAttr(Attribute::NoInline);
    recorder.setDoesNotThrow();
    recorder.setWillReturn();
    Builder build(recorder);
    BasicBlock* counting = BasicBlock::Create(build.getContext(), "", &recorder);
    BasicBlock* describing = BasicBlock::Create(build.getContext(), "", &recorder);
    BasicBlock* end = BasicBlock::Create(build.getContext(), "", &recorder);
    build.CreateCondBr(build.CreateIsNotNull(recorder.getArg(2)), counting, end);

    const auto update = [&](AtomicRMWInst::BinOp operation, size_t offset, Value* value) {
        Value* word =
            build.CreateAdd(recorder.getArg(1), build.getInt32(offset / sizeof(uint64_t)));
        return build.CreateAtomicRMW(operation,
                                     build.CreateGEP(build.getInt64Ty(), recorder.getArg(0), word),
                                     value, {}, AtomicOrdering::Monotonic);
    };
    build.SetInsertPoint(counting);
    update(AtomicRMWInst::Add, offsetof(TestRecord, count),
           build.CreateZExt(recorder.getArg(2), build.getInt64Ty()));
    Value* rank = own_rank(build);
    // A work-item that finds its own rank there has described its first fault already.
    Value* earlier = update(AtomicRMWInst::UMax, offsetof(TestRecord, rank), rank);
    build.CreateCondBr(build.CreateICmpULT(earlier, rank), describing, end);

    build.SetInsertPoint(describing);
    Value* area = build.CreateZExt(recorder.getArg(3), build.getInt64Ty());
    for (uint32_t bit = 0; bit < 64; bit += piece_bits) {
        Value* piece = build.CreateLShr(recorder.getArg(4), bit);
        if (bit + piece_bits > 64) {
            piece = build.CreateOr(piece, build.CreateShl(area, 64 - bit));
        }
        piece = build.CreateAnd(piece, (uint64_t{1} << piece_bits) - 1);
        update(AtomicRMWInst::UMax,
               offsetof(TestRecord, pieces) + (bit / piece_bits * sizeof(uint64_t)),
               build.CreateOr(build.CreateShl(rank, piece_bits), piece));
    }
    build.CreateBr(end);
    build.SetInsertPoint(end);
    build.CreateRetVoid();
}

/// `count` may be 0. The area and the position are those of the first of the faults.
void record_faults(Builder& build, uint32_t test, Value* count, Value* area, Value* position) {
    const CallInst* call = build.call_named(
        recorder_name, build.getVoidTy(),
        {report_parameter(build), build.getInt32(test * sizeof(TestRecord) / sizeof(uint64_t)),
         count, area, position});
    if (call->getCalledFunction()->isDeclaration()) {
        define_recorder(*call->getCalledFunction());
    }
}

Value* count_of_fault(Builder& build, const MadeTest& test) {
    return build.CreateZExt(build.CreateNot(build.CreateOr(test.passes, test.is_excused)),
                            build.getInt32Ty());
}

/// Records the faults of some tests in one block, after the last of them.
void record_row(ArrayRef<MadeTest> row) {
    Builder build(row.back().instruction->getNextNode());
    Value* passes = row[0].passes;
    for (const MadeTest& test : drop_begin(row)) {
        passes = build.CreateAnd(passes, test.passes);
    }
    if_rarely(build, build.CreateNot(passes), [&](Builder& rare) {
        for (const MadeTest& test : row) {
            record_faults(rare, test.number, count_of_fault(rare, test), test.area, test.position);
        }
    });
}

/// Keeps the faults of a test in a loop in registers, and records them where the loop ends.
void record_after_loop(const MadeTest& test, ArrayRef<BasicBlock*> exits) {
    Builder start(&*test.instruction->getFunction()->getEntryBlock().begin());
    AllocaInst* count = start.spill(start.getInt32(0));
    AllocaInst* area = start.spill(start.getInt32(0));
    AllocaInst* position = start.spill(start.getInt64(0));
    const auto value_of = [](Builder& build, AllocaInst* slot) {
        return build.CreateLoad(slot->getAllocatedType(), slot);
    };
    Builder build(test.instruction);
    Value* so_far = value_of(build, count);
    Value* added = count_of_fault(build, test);
    Value* is_first = build.CreateICmpULT(so_far, added);
    build.CreateStore(build.CreateAdd(so_far, added), count);
    build.CreateStore(build.CreateSelect(is_first, test.area, value_of(build, area)), area);
    build.CreateStore(build.CreateSelect(is_first, test.position, value_of(build, position)),
                      position);
    for (BasicBlock* exit : exits) {
        Builder after(&*exit->getFirstInsertionPt());
        Value* total = value_of(after, count);
        if_rarely(after, after.CreateIsNotNull(total), [&](Builder& rare) {
            Value* its_area = isa<Constant>(test.area) ? test.area : value_of(rare, area);
            record_faults(rare, test.number, total, its_area, value_of(rare, position));
        });
        after.CreateStore(after.getInt32(0), count);
        after.CreateStore(after.getInt64(0), position);
    }
}

} // namespace

void add_recording(Function& kernel, ArrayRef<MadeTest> tests) {
    // Each test that waits to be recorded takes up registers.
    constexpr size_t most_in_a_row = 8;
    constexpr size_t most_in_a_loop = 4;
    const DominatorTree dominators(kernel);
    const LoopInfo loops(dominators);
    DenseMap<const Loop*, size_t> counts;
    for (const MadeTest& test : tests) {
        ++counts[loops.getLoopFor(test.instruction->getParent())];
    }
    // All is planned first, since the recording adds blocks that `loops` does not know.
    std::vector<std::pair<MadeTest, SmallVector<BasicBlock*>>> in_loops;
    std::vector<SmallVector<MadeTest, most_in_a_row>> rows;
    for (const MadeTest& test : tests) {
        const BasicBlock* block = test.instruction->getParent();
        if (const Loop* loop = loops.getLoopFor(block);
            loop != nullptr && loop->isInnermost() && counts[loop] <= most_in_a_loop) {
            loop->getUniqueExitBlocks(
                in_loops.emplace_back(test, SmallVector<BasicBlock*>()).second);
            continue;
        }
        if (rows.empty() || rows.back()[0].instruction->getParent() != block ||
            rows.back().size() == most_in_a_row) {
            rows.emplace_back();
        }
        rows.back().push_back(test);
    }
    for (const auto& [test, exits] : in_loops) {
        record_after_loop(test, exits);
    }
    for_each(rows, record_row);
}

} // namespace offload::compiler
