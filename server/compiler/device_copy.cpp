#include "server/compiler/device_copy.h"

#include "server/base/error.h"
#include "server/compiler/builtins/async_copies.h"
#include "server/compiler/builtins/conversions.h"
#include "server/compiler/builtins/nvidia.h"
#include "server/compiler/frontends/build_options.h"
#include "server/compiler/frontends/reader.h"
#include "server/compiler/frontends/translate.h"
#include "server/compiler/ir/extra_parameters.h"
#include "server/compiler/ir/linkage.h"
#include "server/compiler/ir/marks.h"
#include "server/compiler/passes/bounds/bounds.h"
#include "server/compiler/passes/checks/checks.h"
#include "server/compiler/passes/checks/markers.h"
#include "server/compiler/passes/debugging/prepare_debug_info.h"
#include "server/compiler/passes/kernels/generated_files.h"
#include "server/compiler/passes/kernels/kernels.h"
#include "server/compiler/passes/kernels/sycl_names.h"
#include "server/compiler/passes/optimising/optimise.h"
#include "server/compiler/targets/emit.h"
#include "server/compiler/targets/ptx.h"
#include "server/compiler/targets/spirv.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/Target/TargetMachine.h>

namespace offload::compiler {

namespace {

/// Describes the kernel in the manifest, and removes all that it cannot reach.
llvm::Function& isolate_kernel(llvm::Module& module, const std::string& name,
                               const Emitter& emitter, Manifest& manifest) {
    const std::vector<llvm::Function*> kernels = find_kernels(module);
    std::vector<Kernel> described;
    described.reserve(kernels.size());
    for (const llvm::Function* function : kernels) {
        described.push_back(describe_kernel(*function));
    }
    name_sycl_kernels(module, kernels, described);
    const auto found = std::ranges::find(described, name, &Kernel::name);
    if (found == described.end()) {
        throw Error("it is missing from gdb-offload's copy of its program");
    }
    manifest.kernels = {*found};
    llvm::Function& kernel = *kernels[found - described.begin()];
    for (const char* list : {"llvm.used", "llvm.compiler.used", "llvm.global.annotations"}) {
        if (llvm::GlobalVariable* global = module.getNamedGlobal(list)) {
            global->eraseFromParent();
        }
    }
    hide_symbols(module, &kernel);
    emitter.run_passes(module, "globaldce");
    // A SYCL kernel has been given a shorter name, but the driver is asked for the runtime's.
    kernel.setName(name);
    return kernel;
}

/// Folds arithmetic on constants, and returns whether there was any. LLVM's own passes would drop
/// some accesses too.
bool fold_arithmetic(llvm::Function& kernel) {
    bool has_folded = false;
    for (llvm::Instruction* instruction : snapshot(kernel)) {
        llvm::Constant* value =
            llvm::isa<llvm::BinaryOperator, llvm::TruncInst, llvm::SExtInst, llvm::ZExtInst>(
                instruction)
                ? llvm::ConstantFoldInstruction(instruction, kernel.getDataLayout())
                : nullptr;
        if (llvm::isa_and_nonnull<llvm::ConstantInt>(value)) {
            instruction->replaceAllUsesWith(value);
            instruction->eraseFromParent();
            has_folded = true;
        }
    }
    return has_folded;
}

/// A SYCL accessor, and so its pointer, leaves memory only once each index into it is a constant.
void move_pointers_into_registers(llvm::Function& kernel, const Emitter& emitter) {
    const auto flatten_fully = [&] {
        do {
            flatten(*kernel.getParent(), {&kernel}, emitter);
        } while (fold_arithmetic(kernel));
    };
    flatten_fully();
    if (llvm::any_of(snapshot(kernel), [](const llvm::Instruction* instruction) {
            const auto* slot = llvm::dyn_cast<llvm::AllocaInst>(instruction);
            return slot != nullptr && has_pointers(slot->getAllocatedType());
        })) {
        // SYCL's headers loop over the dimensions of a range.
        emitter.run_passes(*kernel.getParent(), "function(loop(loop-unroll-full))");
        flatten_fully();
    }
}

void add_tests(llvm::Function& kernel, const Emitter& emitter, Manifest& manifest) {
    llvm::Module& module = *kernel.getParent();
    expose_accesses(module);
    name_variables(module, manifest);
    mark_inner_arrays(module, manifest);
    define_async_copies(module);
    for (llvm::Function& function : module) {
        if (!function.isDeclaration()) {
            function.addFnAttr(mark::program_code);
        }
    }
    move_pointers_into_registers(kernel, emitter);
    add_bounds_tests(kernel, manifest);
    llvm::StripDebugInfo(module);
    hoist_bounds_tests(kernel, emitter);
}

bool divides_exactly(const Recipe& recipe) {
    return std::ranges::any_of(recipe.units, [&](const Unit& unit) {
        return contains(options_in_effect(unit, recipe.device),
                        "-cl-fp32-correctly-rounded-divide-sqrt");
    });
}

} // namespace

Manifest make_device_copy(const CompileJob& job, const Path& directory) {
    const DeviceTarget& target = *job.variant.device;
    const bool is_ptx = target.format == DeviceTarget::Format::ptx;
    Manifest manifest;
    llvm::LLVMContext context;
    const auto module = read_units(translate_units(job, directory, manifest), context);
    name_generated_files(*module, job);
    prepare_debug_info(*module, manifest);
    const Emitter emitter(is_ptx ? ptx_machine(target.version) : nullptr);
    llvm::Function& original = isolate_kernel(*module, target.kernel, emitter, manifest);

    const Path output = directory / "module.so";
    uint32_t extra_count = 0;
    try {
        add_tests(original, emitter, manifest);
        // Any earlier, and a cast of a constant that does not fit would fold to an undefined value.
        if (job.recipe.is_all_opencl_c()) {
            restore_casts(*module);
        }
        extra_count = 2 * manifest.given_pointers.size();
        if (is_ptx) {
            link_nvidia_builtins(original, extra_count, divides_exactly(job.recipe), emitter);
            extra_count += nvidia_range_parameters;
        }
    } catch (const Error& error) {
        // This is a result and not a failure, so that the cache keeps it.
        manifest.kernels[0].unsupported = error.what();
        write_file(output, "");
        return manifest;
    }
    llvm::Function& kernel = add_extra_parameters(original, extra_count);
    is_ptx ? write_ptx(kernel, emitter, output) : write_spirv(kernel, target.version, output);
    return manifest;
}

} // namespace offload::compiler
