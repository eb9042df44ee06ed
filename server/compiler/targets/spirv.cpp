#include "server/compiler/targets/spirv.h"

#include "server/base/error.h"
#include "server/base/process.h"
#include "server/contracts/locations.h"

#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

namespace offload::compiler {

using namespace llvm;

namespace {

/// A kernel uses one of these only if its source does, so the device has it.
constexpr const char* spirv_extensions =
    "--spirv-ext=+SPV_INTEL_subgroups,+SPV_EXT_shader_atomic_float_add,"
    "+SPV_EXT_shader_atomic_float_min_max,+SPV_KHR_uniform_group_instructions";
constexpr uint32_t newest_spirv = 14;

/// Leaves one note, which tells llvm-spirv that the built-ins have the names of OpenCL C 2.0.
void reset_notes(Module& module) {
    for (NamedMDNode& note : make_early_inc_range(module.named_metadata())) {
        module.eraseNamedMetadata(&note);
    }
    const auto number = [&](uint32_t value) {
        return ConstantAsMetadata::get(
            ConstantInt::get(Type::getInt32Ty(module.getContext()), value));
    };
    module.getOrInsertNamedMetadata("opencl.ocl.version")
        ->addOperand(MDNode::get(module.getContext(), {number(2), number(0)}));
}

void adapt_to_spirv(Function& function) {
    for (Instruction& instruction : make_early_inc_range(instructions(function))) {
        auto* call = dyn_cast<CallInst>(&instruction);
        if (const auto* hint = dyn_cast<IntrinsicInst>(&instruction);
            hint != nullptr && hint->isAssumeLikeIntrinsic() && hint->use_empty()) {
            instruction.eraseFromParent();
        } else if (call != nullptr && hint == nullptr) {
            call->setCallingConv(CallingConv::SPIR_FUNC);
            call->getCalledFunction()->setCallingConv(CallingConv::SPIR_FUNC);
        }
    }
}

} // namespace

void write_spirv(Function& kernel, uint32_t version, const Path& output) {
    const std::optional<Path> translator = find_llvm_spirv();
    if (!translator) {
        throw Error(std::string("writing SPIR-V takes llvm-spirv-19, which was not found; ") +
                    llvm_spirv_fix);
    }
    Module& module = *kernel.getParent();
    reset_notes(module);
    for_each(module, adapt_to_spirv);
    std::string bitcode;
    raw_string_ostream stream(bitcode);
    WriteBitcodeToFile(module, stream);
    const Path input = output.string() + ".bc";
    write_file(input, bitcode);
    const std::string newest = "1." + std::to_string(std::min(version, newest_spirv) % 10);
    const Outcome outcome = run({.words = {*translator, "--spirv-max-version=" + newest,
                                           spirv_extensions, input, "-o", output}});
    if (!outcome.succeeded()) {
        // Some complaints name their subject on a second line.
        Strings said = split(outcome.errors, "\n");
        said.resize(std::min<size_t>(said.size(), !said.empty() && said[0].ends_with(':') ? 2 : 1));
        throw Error("llvm-spirv cannot write it as SPIR-V: " +
                    (said.empty() ? "it " + outcome.describe() : join(said, " ")));
    }
}

} // namespace offload::compiler
