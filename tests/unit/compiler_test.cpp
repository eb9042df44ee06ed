#include "server/base/error.h"
#include "server/compiler/compile.h"
#include "server/compiler/ir/builder.h"
#include "server/compiler/ir/marks.h"
#include "server/compiler/passes/checks/checks.h"
#include "server/compiler/passes/optimising/phases.h"
#include "server/compiler/passes/tracing/tracing.h"
#include "server/compiler/targets/emit.h"
#include "server/contracts/locations.h"

#include <gmock/gmock.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Verifier.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/SourceMgr.h>

namespace offload::compiler {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

/// Runs single passes on a module that is given as text.
class CompilerPass : public testing::Test {
protected:
    void parse(const std::string& text) {
        llvm::SMDiagnostic error;
        module = llvm::parseAssemblyString(text, error, context);
        if (!module) {
            throw Error(error.getMessage().str());
        }
        emitter.adopt(*module);
        for (llvm::Function& function : *module) {
            if (!function.isDeclaration()) {
                function.addFnAttr(mark::program_code);
            }
        }
    }

    void TearDown() override { EXPECT_FALSE(module && llvm::verifyModule(*module, &llvm::errs())); }

    [[nodiscard]] std::vector<llvm::CallInst*> calls_of(Service service) const {
        std::vector<llvm::CallInst*> calls;
        if (llvm::Function* function = module->getFunction(service_symbol(service))) {
            for (llvm::User* user : function->users()) {
                calls.push_back(llvm::cast<llvm::CallInst>(user));
            }
        }
        return calls;
    }

    /// The name of each instruction that has the mark, or of its block if it has no name.
    [[nodiscard]] Strings marked(const char* name) const {
        Strings found;
        for (llvm::Instruction& instruction : llvm::instructions(module->getFunction("kernel"))) {
            if (mark::get(&instruction, name)) {
                found.emplace_back(instruction.hasName() ? instruction.getName()
                                                         : instruction.getParent()->getName());
            }
        }
        return found;
    }

    void check() { add_checks(*module, {.checks = Checks::all}, manifest); }

    llvm::LLVMContext context;
    std::unique_ptr<llvm::Module> module;
    Emitter emitter{true};
    Manifest manifest;
};

std::string text_of(const llvm::Type* type) {
    std::string text;
    llvm::raw_string_ostream(text) << *type;
    return text;
}

static_assert(std::is_constructible_v<ServiceArguments<Service::divide>, llvm::Value*>);
static_assert(!std::is_constructible_v<ServiceArguments<Service::divide>>);
static_assert(
    !std::is_constructible_v<ServiceArguments<Service::divide>, llvm::Value*, llvm::Value*>);

TEST_F(CompilerPass, AServiceTakesItsTypeFromItsRow) {
    EXPECT_EQ(text_of(service_type(Service::atomic, context)),
              "ptr (ptr addrspace(2), ptr, i64, i32, i32, i32, i32, i32)");
    EXPECT_EQ(text_of(service_type(Service::step, context)), "void ()");
}

TEST_F(CompilerPass, AServiceRefusesAnArgumentOfAnotherType) {
    parse("define void @kernel() { ret void }");
    Builder build(&module->getFunction("kernel")->getEntryBlock().front());
    EXPECT_THAT([&] { build.call<Service::divide>({build.getInt64(1)}); },
                ThrowsMessage<Error>(HasSubstr("gdb_offload_divide")));
    EXPECT_THROW(build.call<Service::expose>({build.slot(build.getInt8Ty())}), Error);
    build.call<Service::divide>({build.getInt32(1)});
    EXPECT_EQ(calls_of(Service::divide).size(), 1);
}

TEST_F(CompilerPass, TheLibraryDeclaresItsServicesAsTheTableDoes) {
    std::map<std::string, std::string> table;
#define OFFLOAD_SERVICE(name, result, parameters)                                                  \
    table[service_symbol(Service::name)] = text_of(service_type(Service::name, context));
#include "server/contracts/services.def"
#undef OFFLOAD_SERVICE

    llvm::SMDiagnostic error;
    const auto library =
        llvm::getLazyIRFileModule(helper_path("builtins.bc").native(), error, context);
    ASSERT_TRUE(library) << error.getMessage().str();
    Strings declared;
    for (const llvm::Function& function : *library) {
        if (function.isDeclaration() && function.getName().starts_with(imports::prefix)) {
            const std::string& name = declared.emplace_back(function.getName());
            // A pointer in OpenCL C is generic, which on x86 is a plain pointer.
            EXPECT_EQ(replace_all(text_of(function.getFunctionType()), " addrspace(4)", ""),
                      table[name])
                << name;
        }
    }
    EXPECT_THAT(declared, testing::IsSupersetOf({service_symbol(Service::memory_kind),
                                                 service_symbol(Service::make_room)}));
}

TEST_F(CompilerPass, AnAccessIsCheckedAgainstTheAreaThatItsPointerCameFrom) {
    parse(R"(
        @small = addrspace(3) global [2 x i32] undef
        @large = addrspace(3) global [8 x i32] undef
        define i32 @kernel(i1 %choice, i64 %index) {
            %array = select i1 %choice, ptr addrspace(3) @small, ptr addrspace(3) @large
            %element = getelementptr i32, ptr addrspace(3) %array, i64 %index
            %value = load i32, ptr addrspace(3) %element
            ret i32 %value
        })");
    check();
    ASSERT_EQ(calls_of(Service::load).size(), 1);
    llvm::CallInst* load = calls_of(Service::load)[0];
    const auto* area = llvm::dyn_cast<llvm::SelectInst>(load->getArgOperand(0));
    ASSERT_NE(area, nullptr);
    const auto size_of = [&](const llvm::Value* variable) {
        const llvm::Value* index = llvm::cast<llvm::CallInst>(variable)->getArgOperand(2);
        return manifest.variables.at(llvm::cast<llvm::ConstantInt>(index)->getZExtValue()).size;
    };
    EXPECT_EQ(size_of(area->getTrueValue()), 8);
    EXPECT_EQ(size_of(area->getFalseValue()), 32);
    EXPECT_THAT(calls_of(Service::find), IsEmpty());
}

TEST_F(CompilerPass, APointerKeepsItsAreaThroughAnIntegerUnlessAnotherPointerIsInvolved) {
    parse(R"(
        define void @kernel(ptr %one, ptr %other) {
            %first = ptrtoint ptr %one to i64
            %second = ptrtoint ptr %other to i64
            %rounded = and i64 %first, -16
            %mixed = xor i64 %first, %second
            %known = inttoptr i64 %rounded to ptr
            %unknown = inttoptr i64 %mixed to ptr
            store i8 0, ptr %known
            store i8 0, ptr %unknown
            ret void
        })");
    check();
    EXPECT_EQ(calls_of(Service::store).size(), 2);
    ASSERT_EQ(calls_of(Service::find).size(), 1);
    EXPECT_EQ(calls_of(Service::find)[0]->getArgOperand(0)->getName().str(), "unknown");
}

TEST_F(CompilerPass, OnlyAPrivateAccessThatMayBeOutsideItsVariableCallsTheEngine) {
    parse(R"(
        define void @kernel() {
            %array = alloca [4 x i32]
            %last = getelementptr i32, ptr %array, i64 3
            %beyond = getelementptr i32, ptr %array, i64 4
            store i32 1, ptr %last
            store i32 1, ptr %beyond
            ret void
        })");
    check();
    EXPECT_THAT(calls_of(Service::store), IsEmpty());
    ASSERT_EQ(calls_of(Service::stray).size(), 1);
    const llvm::Value* offset = calls_of(Service::stray)[0]->getArgOperand(1);
    EXPECT_EQ(llvm::cast<llvm::ConstantInt>(offset)->getZExtValue(), 16);
}

TEST_F(CompilerPass, OnlyADivisorThatMayBeZeroIsChecked) {
    parse(R"(
        define i32 @kernel(i32 %number) {
            %third = sdiv i32 %number, 3
            %result = sdiv i32 100, %third
            ret i32 %result
        })");
    check();
    EXPECT_EQ(calls_of(Service::divide).size(), 1);
}

/// A loop that reads a volatile flag and counts its rounds, until `ending` is 9.
std::string polling_loop(const std::string& ending) {
    return replace_all(R"(
        define void @kernel(ptr %address) {
        start:
            br label %loop
        loop:
            %round = phi i32 [0, %start], [%next, %loop]
            %flag = load volatile i32, ptr %address
            %sum = add i32 %flag, 1
            %next = add i32 %round, 1
            %done = icmp eq i32 ENDING, 9
            br i1 %done, label %end, label %loop
        end:
            ret void
        })",
                       "ENDING", ending);
}

TEST_F(CompilerPass, ALoopThatEndsByWhatItPollsIsAWait) {
    parse(polling_loop("%flag"));
    mark_waits(*module);
    EXPECT_THAT(marked(mark::waits), ElementsAre("loop"));
    EXPECT_THAT(marked(mark::decides), ElementsAre("flag"));
    EXPECT_THAT(marked(mark::counts), IsEmpty());
    check();
    EXPECT_EQ(calls_of(Service::wait_again).size(), 1);
    EXPECT_EQ(calls_of(Service::poll).size(), 1);
}

TEST_F(CompilerPass, ALoopThatEndsByItsOwnCountIsNoWait) {
    parse(polling_loop("%next"));
    mark_waits(*module);
    EXPECT_THAT(marked(mark::waits), IsEmpty());
    EXPECT_THAT(marked(mark::counts), ElementsAre("next"));
}

TEST_F(CompilerPass, TracingDescribesEachAccessThatIsNotPrivate) {
    parse(R"(
        define void @kernel(ptr addrspace(1) %indices, ptr addrspace(1) %data) {
        start:
            %private = alloca i64
            %index = load i64, ptr addrspace(1) %indices
            store i64 %index, ptr %private
            br label %loop
        loop:
            %element = getelementptr float, ptr addrspace(1) %data, i64 %index
            store float 1.0, ptr addrspace(1) %element
            br label %loop
        })");
    add_tracing(*module, Selection(*module, {}, {}, manifest), manifest);
    std::vector<std::tuple<AccessKind, uint32_t, bool, bool>> accesses;
    accesses.reserve(manifest.accesses.size());
    for (const TracedAccess& access : manifest.accesses) {
        accesses.emplace_back(access.kind, access.bytes, access.is_indirect, access.in_loop);
    }
    EXPECT_THAT(accesses, ElementsAre(std::tuple(AccessKind::read, 8, false, false),
                                      std::tuple(AccessKind::write, 4, true, true)));
    EXPECT_EQ(module->getFunction(helper::try_trace)->getNumUses(), 2);
}

/// An entry that needs a loaded value after a barrier of this scope.
std::string entry_with_barrier(Scope scope) {
    return replace_all(R"(
        @barrier = private constant [7 x i32] [i32 SCOPE, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0]
        declare void @gdb_offload_collective(ptr, ptr, i64)
        define void @gdb_offload_entry_0(ptr %arguments, ptr %frames) {
            %value = load i64, ptr %arguments
            call void @gdb_offload_collective(ptr @barrier, ptr null, i64 0)
            store i64 %value, ptr %arguments
            ret void
        })",
                       "SCOPE", std::to_string(static_cast<int>(scope)));
}

TEST_F(CompilerPass, AKernelIsCutAtAWorkGroupBarrierAndKeepsItsValuesInAFrame) {
    parse(entry_with_barrier(Scope::work_group));
    loop_between_barriers(*module, {0}, emitter);
    EXPECT_THAT(calls_of(Service::collective), IsEmpty());
    EXPECT_NE(module->getFunction(group_entry_prefix + std::string("0")), nullptr);
    const llvm::GlobalVariable* size = module->getNamedGlobal(frame_size_prefix + std::string("0"));
    ASSERT_NE(size, nullptr);
    EXPECT_EQ(llvm::cast<llvm::ConstantInt>(size->getInitializer())->getZExtValue(),
              llvm::alignTo(sizeof(Pause), alignof(uint64_t)) + sizeof(uint64_t));
}

TEST_F(CompilerPass, AKernelIsNotCutAtASubGroupBarrier) {
    parse(entry_with_barrier(Scope::sub_group));
    loop_between_barriers(*module, {0}, emitter);
    EXPECT_EQ(calls_of(Service::collective).size(), 1);
    EXPECT_EQ(module->getFunction(group_entry_prefix + std::string("0")), nullptr);
}

Manifest compile_source(const std::string& source, const Variant& variant) {
    const TemporaryDirectory directory(testing::TempDir(), "compiler");
    Manifest manifest =
        compile({.recipe = {.units = {{.text = source}}, .directory = directory.path()},
                 .variant = variant},
                directory.path());
    EXPECT_TRUE(file_exists(directory.path() / "module.so"));
    return manifest;
}

TEST(Compiler, OneProcessBuildsEveryCopy) {
    const std::string source = R"(
        float2 halve(float2 value) { return value / 2; }
        kernel void mirror(global float2* data, global int* count) {
            local float2 row[4];
            row[get_local_id(0)] = halve(data[get_global_id(0)]);
            barrier(CLK_LOCAL_MEM_FENCE);
            data[atomic_inc(count)] = row[3 - get_local_id(0)];
        })";
    for (const Variant& variant :
         {Variant{}, Variant{.checks = Checks::all}, Variant{.checks = Checks::all, .fast = true},
          Variant{.fast = true, .traces = true}}) {
        const Manifest manifest = compile_source(source, variant);
        ASSERT_EQ(manifest.kernels.size(), 1);
        EXPECT_EQ(manifest.kernels[0].unsupported, "");
        EXPECT_EQ(manifest.kernels[0].local_bytes, 32);
        EXPECT_TRUE(manifest.kernels[0].uses_atomic_or_volatile_result);
        EXPECT_EQ(manifest.sites.empty(), variant.checks == Checks::none);
        EXPECT_EQ(manifest.accesses.size(), variant.traces ? 5 : 0);
    }
}

TEST(Compiler, AMistakeInTheSourceIsThrown) {
    EXPECT_THAT([] { compile_source("kernel void broken() { int number = ; }", {}); },
                ThrowsMessage<Error>(HasSubstr("expected expression")));
}

} // namespace
} // namespace offload::compiler
