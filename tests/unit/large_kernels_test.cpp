// A large kernel is compiled with less effort, and must give the same results and findings.
#include "server/compiler/targets/effort.h"
#include "tests/unit/engine_bench.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace offload::engine {
namespace {

using compiler::Effort;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(LargeKernels, HaveTheirFaultsFoundByChecksThatAreNotInlined) {
    Bench bench({.checks = Checks::all});
    const auto program =
        recipe_of(read_file(OFFLOAD_SOURCE_DIR "/tests/unit/kernels/many_loads.cl"));
    std::vector<Ints> buffers{Ints(256, 2), {0, 0}, {0}};
    bench.run(launch_of(program, "sum", 2, 2, buffers), buffers);
    EXPECT_THAT(buffers[1], ElementsAre(512, 510));
    Strings messages;
    for (const Finding& finding : bench.reports.findings) {
        messages.push_back(finding.message);
    }
    EXPECT_THAT(messages, ElementsAre(HasSubstr("(1,0,0) read in[256]"), HasSubstr("last[0]")));
}

TEST(LargeKernels, KeepWideVectorsAcrossChecksThatAreNotInlined) {
    Bench bench({.checks = Checks::all});
    const auto program =
        recipe_of(read_file(OFFLOAD_SOURCE_DIR "/tests/unit/kernels/many_loads.cl"));
    std::vector<Ints> buffers{Ints(256, 2), Ints(8)};
    bench.run(launch_of(program, "sum_eights", 1, 1, buffers), buffers);
    EXPECT_EQ(buffers[1], Ints(8, 512));
}

/// The effort for a row of blocks that each load a value, which is used at once or at the very end.
Effort effort_for_loads(size_t count, bool used_at_end) {
    llvm::LLVMContext context;
    llvm::Module module("", context);
    llvm::IRBuilder<> build(context);
    auto* function = llvm::Function::Create(
        llvm::FunctionType::get(build.getVoidTy(), {build.getPtrTy()}, false),
        llvm::Function::ExternalLinkage, "", module);
    auto* end = llvm::BasicBlock::Create(context, "", function);
    llvm::BasicBlock* next = end;
    build.SetInsertPoint(end);
    build.CreateRetVoid();
    for (size_t index = 0; index < count; ++index) {
        auto* block = llvm::BasicBlock::Create(context, "", function, next);
        build.SetInsertPoint(block);
        llvm::Value* value = build.CreateLoad(build.getInt32Ty(), function->getArg(0));
        build.CreateBr(std::exchange(next, block));
        build.SetInsertPoint((used_at_end ? end : block)->getTerminator());
        build.CreateStore(value, function->getArg(0));
    }
    return compiler::effort_for(module);
}

TEST(LargeKernels, GetLessEffortTheLongerTheirValuesLive) {
    EXPECT_EQ(effort_for_loads(100, true), Effort::full);
    EXPECT_EQ(effort_for_loads(3000, false), Effort::limited);
    EXPECT_EQ(effort_for_loads(3000, true), Effort::none);
}

} // namespace
} // namespace offload::engine
