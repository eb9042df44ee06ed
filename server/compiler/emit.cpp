#include "server/compiler/emit.h"

#include "server/common/error.h"
#include "server/common/locations.h"
#include "server/common/process.h"
#include "server/compiler/frontend.h"

#include <llvm-c/Target.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Target/TargetMachine.h>

namespace offload::compiler {

namespace {
constexpr const char* triple = "x86_64-pc-linux-gnu";
}

Emitter::Emitter() {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    std::string error;
    const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
    if (target == nullptr) {
        throw Error(error);
    }
    // Devices fuse a * b + c, so the executor must too if it is to round as they do.
    const bool fuses = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    machine_.reset(target->createTargetMachine(triple, "x86-64", fuses ? "+avx2,+fma,+f16c" : "",
                                               {}, llvm::Reloc::PIC_, std::nullopt,
                                               llvm::CodeGenOptLevel::None));
}

Emitter::~Emitter() = default;

void Emitter::adopt(llvm::Module& module) const {
    module.setTargetTriple(triple);
    module.setDataLayout(machine_->createDataLayout());
}

void Emitter::write_shared_object(llvm::Module& module, const Path& output) const {
    std::string complaints;
    llvm::raw_string_ostream log(complaints);
    if (llvm::verifyModule(module, &log)) {
        throw Error("LLVM rejects its code: " + complaints.substr(0, complaints.find('\n')));
    }
    llvm::SmallString<0> code;
    llvm::raw_svector_ostream stream(code);
    llvm::legacy::PassManager passes;
    if (machine_->addPassesToEmitFile(passes, stream, nullptr, llvm::CodeGenFileType::ObjectFile)) {
        throw Error("this LLVM cannot write x86-64 objects");
    }
    passes.run(module);
    const Path object = output.string() + ".o";
    write_file(object, code.str());

    // The agent, which is loaded already, supplies the executor's functions and brings libm.
    const Outcome linked = run({.words = {llvm_tool("ld.lld"), "-shared", "--eh-frame-hdr", object,
                                          helper_path(agent_library), "-o", output}});
    if (!linked.succeeded()) {
        throw Error("the linker " + linked.describe() + ": " + std::string(trim(linked.errors)));
    }
}

} // namespace offload::compiler
