#include "server/compiler/targets/emit.h"

#include "server/base/error.h"
#include "server/base/process.h"
#include "server/compiler/ir/llvm_options.h"
#include "server/compiler/ir/llvm_tool.h"
#include "server/compiler/targets/effort.h"
#include "server/contracts/module_imports.h"
#include "server/contracts/vector_features.h"

#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Target/TargetMachine.h>

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>

namespace offload::compiler {

namespace {

constexpr const char* triple = "x86_64-pc-linux-gnu";

void verify(const llvm::Module& module) {
    std::string complaints;
    llvm::raw_string_ostream log(complaints);
    if (llvm::verifyModule(module, &log)) {
        throw Error("LLVM rejects its code: " + complaints.substr(0, complaints.find('\n')));
    }
}

/// The linker may have no search path for it, so this asks where the system loads it from.
std::string system_library(const char* name) {
    void* handle = dlopen(name, RTLD_LAZY);
    link_map* library = nullptr;
    if (handle == nullptr || dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&library)) != 0) {
        throw Error(dlerror());
    }
    return library->l_name;
}

std::unique_ptr<llvm::TargetMachine> make_machine(llvm::CodeGenOptLevel level) {
    std::string error;
    const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
    if (target == nullptr) {
        throw Error(error);
    }
    // Devices fuse a * b + c, so the executor must too if it is to round as they do.
    const bool fuses = has_avx2_and_fma();
    return std::unique_ptr<llvm::TargetMachine>(
        target->createTargetMachine(triple, "x86-64", fuses ? "+avx2,+fma,+f16c" : "", {},
                                    llvm::Reloc::PIC_, std::nullopt, level));
}

std::string generate_code(llvm::Module& module, Effort effort) {
    const LlvmOptions options = effort != Effort::limited
                                    ? LlvmOptions{}
                                    : LlvmOptions{{"disable-lsr", "true"},
                                                  {"disable-machine-cse", "true"},
                                                  {"disable-machine-licm", "true"},
                                                  {"disable-machine-sink", "true"},
                                                  {"grow-region-complexity-budget", "1"}};
    const auto machine = make_machine(effort == Effort::none ? llvm::CodeGenOptLevel::None
                                                             : llvm::CodeGenOptLevel::Default);
    llvm::SmallString<0> code;
    llvm::raw_svector_ostream stream(code);
    llvm::legacy::PassManager passes;
    if (machine->addPassesToEmitFile(passes, stream, nullptr, llvm::CodeGenFileType::ObjectFile)) {
        throw Error("this LLVM cannot write x86-64 objects");
    }
    passes.run(module);
    return std::string(code);
}

} // namespace

Emitter::Emitter(bool optimising) {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmParser();
    LLVMInitializeX86AsmPrinter();
    machine_ =
        make_machine(optimising ? llvm::CodeGenOptLevel::Default : llvm::CodeGenOptLevel::None);
}

Emitter::Emitter(std::unique_ptr<llvm::TargetMachine> machine) : machine_(std::move(machine)) {}

Emitter::~Emitter() = default;

void Emitter::adopt(llvm::Module& module) const {
    module.setTargetTriple(triple);
    module.setDataLayout(machine_->createDataLayout());
}

void Emitter::run_passes(llvm::Module& module, const char* pipeline) const {
    verify(module);
    // LLVM's C interface avoids PassBuilder.h, which is very slow to compile.
    const std::unique_ptr<LLVMOpaquePassBuilderOptions, decltype(&LLVMDisposePassBuilderOptions)>
        options(LLVMCreatePassBuilderOptions(), LLVMDisposePassBuilderOptions);
    LLVMPassBuilderOptionsSetLoopUnrolling(options.get(), 1);
    LLVMPassBuilderOptionsSetLoopVectorization(options.get(), 1);
    if (LLVMErrorRef error =
            LLVMRunPasses(llvm::wrap(&module), pipeline,
                          reinterpret_cast<LLVMTargetMachineRef>(machine_.get()), options.get())) {
        throw Error(llvm::toString(llvm::unwrap(error)));
    }
}

std::string Emitter::assembly(llvm::Module& module) const {
    verify(module);
    llvm::SmallString<0> text;
    llvm::raw_svector_ostream stream(text);
    {
        // The text is complete only once the passes are destroyed.
        llvm::legacy::PassManager passes;
        if (machine_->addPassesToEmitFile(passes, stream, nullptr,
                                          llvm::CodeGenFileType::AssemblyFile)) {
            throw Error("this LLVM cannot write assembly for " + module.getTargetTriple());
        }
        passes.run(module);
    }
    return text.str().str();
}

void Emitter::write_shared_object(llvm::Module& module, const Path& output) const {
    // The engine fills these in after loading, so the system must accept that they are missing.
    for (llvm::GlobalValue& value : module.global_values()) {
        if (value.isDeclaration() && value.getName().starts_with(imports::prefix)) {
            value.setLinkage(llvm::GlobalValue::ExternalWeakLinkage);
        }
    }
    module.appendModuleInlineAsm(std::string(".weak ") + imports::gate);
    verify(module);
    const bool fast = machine_->getOptLevel() != llvm::CodeGenOptLevel::None;
    // A fast copy has no symbols, or breakpoints on functions would land in it.
    Strings words{llvm_tool("ld.lld"),
                  "-shared",
                  "--eh-frame-hdr",
                  fast ? "--strip-all" : "--discard-locals",
                  "-o",
                  output};
    const auto add_object = [&](const char* extension, llvm::Module& part, Effort effort) {
        write_file(words.emplace_back(output.string() + extension), generate_code(part, effort));
    };
    const Effort effort = fast ? effort_for(module) : Effort::none;
    if (fast && effort == Effort::none) {
        add_object(".helpers.o", *split_off_helpers(module), Effort::full);
    }
    add_object(".o", module, effort);
    for (const char* library : {LIBM_SO, LIBGCC_S_SO, LIBC_SO}) {
        words.push_back(system_library(library));
    }
    const Outcome linked = run({.words = words});
    if (!linked.succeeded()) {
        throw Error("the linker " + linked.describe() + ": " +
                    linked.errors.substr(0, linked.errors.find('\n')));
    }
}

} // namespace offload::compiler
