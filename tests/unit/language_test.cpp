// The built-ins of OpenCL C's extensions, lanes that diverge, and program-scope variables.
#include "server/base/process.h"
#include "server/compiler/builtins/left_out.h"
#include "server/compiler/builtins/linker.h"
#include "server/compiler/frontends/reader.h"
#include "server/compiler/ir/llvm_tool.h"
#include "server/compiler/targets/emit.h"
#include "server/contracts/locations.h"
#include "server/engine/executor/image.h"
#include "tests/unit/engine_bench.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>

namespace offload::engine {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const Path language_programs = OFFLOAD_SOURCE_DIR "/tests/programs/language";

/// The extensions whose built-ins clang declares only on request.
const Strings vendor_extensions = split(
    "cl_intel_subgroups cl_intel_subgroups_char cl_intel_subgroups_short cl_intel_subgroups_long "
    "cl_intel_subgroup_local_block_io cl_intel_subgroup_buffer_prefetch "
    "cl_intel_split_work_group_barrier cl_intel_bfloat16_conversions cl_amd_media_ops "
    "cl_amd_media_ops2 cl_arm_integer_dot_product_int8 cl_arm_integer_dot_product_accumulate_int8 "
    "cl_arm_integer_dot_product_accumulate_int16 cl_khr_work_group_uniform_arithmetic "
    "cl_arm_integer_dot_product_accumulate_saturate_int8 cl_khr_extended_async_copies "
    "cl_khr_async_work_group_copy_fence");

/// Compiles the headers with an empty body for each built-in, so that all have symbols.
Path every_built_in(const Path& folder) {
    const std::string clang = compiler::llvm_tool("clang");
    Strings words = split("-cc1 -triple spir64 -cl-std=CL3.0 -finclude-default-header -x cl -E -P");
    words.insert(words.begin(), {clang});
    for (const std::string& extension : vendor_extensions) {
        words.push_back("-D" + extension);
    }
    words.push_back(helper_path("opencl-c-extensions.cl"));
    std::string source;
    for (const std::string& statement : split(run({words}).output, ";")) {
        // Overloads for these types repeat those for integers of the same size.
        if (contains(statement, "intptr_t") && contains(statement, "overloadable")) {
            continue;
        }
        source += statement + (contains(statement, "overloadable") ? "{}" : ";");
    }
    write_file(folder / "all.cl", source);
    const Outcome built =
        run({{clang, "-cc1", "-triple", "spir64", "-cl-std=CL3.0", "-w", "-disable-llvm-passes",
              "-emit-llvm-bc", folder / "all.cl", "-o", folder / "all.bc"}});
    EXPECT_TRUE(built.succeeded()) << built.errors;
    return folder / "all.bc";
}

TEST(Language, EveryDeclaredBuiltInIsDefinedOrLeftOutForAReason) {
    const TemporaryDirectory folder(std::filesystem::temp_directory_path(), "built-ins-");
    llvm::LLVMContext context;
    const auto module = compiler::read_units({every_built_in(folder.path())}, context);
    compiler::Emitter(false).adopt(*module);
    std::vector<llvm::Constant*> built_ins;
    for (llvm::Function& function : *module) {
        function.deleteBody();
        built_ins.push_back(&function);
    }
    ASSERT_GT(built_ins.size(), 13000U);
    llvm::Constant* all = llvm::ConstantStruct::getAnon(built_ins);
    llvm::cast<llvm::GlobalVariable>(module->getOrInsertGlobal("all", all->getType()))
        ->setInitializer(all);

    Strings unexplained;
    for (const std::string& symbol : compiler::link_builtins(*module, Processor::x86)) {
        if (!compiler::why_left_out(symbol)) {
            unexplained.push_back(symbol);
        }
    }
    // Its specification does not say what becomes of numbers that do not fit in a byte.
    EXPECT_THAT(unexplained, ElementsAre("_Z8amd_packDv4_f"));
    EXPECT_FALSE(llvm::verifyModule(*module, &llvm::errs()));
}

TEST(Language, DivergentLanesAndExtensionsGiveTheirSpecifiedValues) {
    Recipe recipe = *recipe_of(read_file(language_programs / "lanes.cl"));
    recipe.device.extensions = vendor_extensions;
    std::ranges::copy(
        split("cl_khr_fp16 cl_khr_subgroups cl_khr_subgroup_ballot cl_khr_subgroup_shuffle "
              "cl_khr_subgroup_non_uniform_vote cl_khr_subgroup_non_uniform_arithmetic "
              "cl_khr_subgroup_clustered_reduce cl_khr_subgroup_rotate cl_khr_extended_bit_ops "
              "__opencl_c_integer_dot_product_input_4x8bit "
              "__opencl_c_integer_dot_product_input_4x8bit_packed"),
        std::back_inserter(recipe.device.extensions));
    const auto program = std::make_shared<const Recipe>(std::move(recipe));
    const std::map<std::string, Ints> expected{
        {"branches", {0x55ff, 0xaaff, 0x55ff, 0xaaff, 0x55ff, 0xaaff, 0x55ff, 0xaaff}},
        {"late_branch", Ints(8, 26)},
        {"rounds", {0x49, 0x92, 0x24, 0x49, 0x92, 0x24, 0x49, 0x92}},
        {"early_leavers", {0, 111, 111, 111, 111, 111, 111, 111}},
        {"shuffles", {7, 7, 7, 7, 3, 2, 1, 0}},
        {"clusters", {6, 6, 6, 6, 22, 22, 22, 22}},
        {"masks", {7007, 7016, 7105, 7114, 7203, 7212, 7301, 7310}},
        {"blocks", {0, 2, 4, 6, 10, 12, 14, 16}},
        {"bits", {0xf050, -1, 63, 0xc000, -1600, INT32_MAX, -255, 7}},
        {"rotations", {33, 40, 51, 62, 77, 4, 15, 26}},
        {"others", {0x1000001, -16, 111, 4, 9, 0x4380, 258, 40320}}};
    for (const Checks checks : {Checks::none, Checks::all}) {
        Bench bench({.checks = checks});
        bench.optimised = checks != Checks::none;
        for (const auto& [kernel, values] : expected) {
            std::vector<Ints> buffers{Ints(8)};
            Launch launch = launch_of(program, kernel, 8, 8, buffers);
            launch.range.sub_group_size = 8;
            bench.run(launch, buffers);
            EXPECT_EQ(buffers[0], values) << kernel;
        }
        EXPECT_THAT(bench.reports.findings, IsEmpty());
        EXPECT_THAT(bench.reports.notes, IsEmpty());
    }
}

TEST(Language, ProgramScopeVariablesAreBlocksAndAreChecked) {
    const auto program = recipe_of(read_file(language_programs / "variables.cl"));
    Bench bench({.checks = Checks::all});
    std::vector<Ints> buffers{Ints(8), {1, 2, 3, 4}};
    bench.run(launch_of(program, "overrun", 8, 8, buffers), buffers);
    EXPECT_THAT(Ints(buffers[0].begin(), buffers[0].begin() + 4), ElementsAre(1, 2, 3, 4));
    ASSERT_EQ(bench.reports.findings.size(), 1U);
    EXPECT_THAT(bench.reports.findings.front().message, HasSubstr("read table[4]"));
    EXPECT_EQ(bench.reports.findings.front().locations.back().role, "table declared");
}

TEST(Language, BlocksOfAnImageAreRawBytes) {
    constexpr uint32_t rgba = 0x10b5;
    constexpr uint32_t unorm_int8 = 0x10d2;
    std::array<uint32_t, 4> pixels{1, 2, 3, 4};
    const Image image =
        Image::of({rgba, unorm_int8, 2, {2, 2, 1}}, reinterpret_cast<std::byte*>(pixels.data()));
    std::array<uint32_t, 3> row{};
    image.read_bytes(-4, 7, std::as_writable_bytes(std::span(row)));
    EXPECT_THAT(row, ElementsAre(3, 3, 4));
    image.write_bytes(4, 0, std::as_bytes(std::span(row)));
    EXPECT_THAT(pixels, ElementsAre(1, 3, 3, 4));
}

} // namespace
} // namespace offload::engine
