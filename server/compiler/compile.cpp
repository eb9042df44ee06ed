#include "server/compiler/compile.h"

#include "server/compiler/builtins/conversions.h"
#include "server/compiler/builtins/linker.h"
#include "server/compiler/device_copy.h"
#include "server/compiler/frontends/copies.h"
#include "server/compiler/frontends/reader.h"
#include "server/compiler/frontends/translate.h"
#include "server/compiler/ir/reach.h"
#include "server/compiler/ir/services.h"
#include "server/compiler/passes/checks/checks.h"
#include "server/compiler/passes/comparing/variation.h"
#include "server/compiler/passes/debugging/captures.h"
#include "server/compiler/passes/debugging/gates.h"
#include "server/compiler/passes/debugging/gdb_convention.h"
#include "server/compiler/passes/debugging/macros.h"
#include "server/compiler/passes/debugging/prepare_debug_info.h"
#include "server/compiler/passes/debugging/readable_types.h"
#include "server/compiler/passes/debugging/ticks.h"
#include "server/compiler/passes/kernels/divergence.h"
#include "server/compiler/passes/kernels/generated_files.h"
#include "server/compiler/passes/kernels/kernels.h"
#include "server/compiler/passes/kernels/outline.h"
#include "server/compiler/passes/kernels/sycl_names.h"
#include "server/compiler/passes/kernels/variables.h"
#include "server/compiler/passes/optimising/optimise.h"
#include "server/compiler/passes/optimising/phases.h"
#include "server/compiler/passes/optimising/read_only.h"
#include "server/compiler/passes/optimising/running_loop.h"
#include "server/compiler/passes/tracing/tracing.h"
#include "server/compiler/passes/vectorising/giving_up.h"
#include "server/compiler/passes/vectorising/vector_copy.h"
#include "server/compiler/targets/emit.h"
#include "server/compiler/targets/host_target.h"

#include <llvm/IR/Module.h>

namespace offload::compiler {
namespace {

/// Turns the kernels, with their built-ins linked, into the copy that the job asks for.
void make_variant(llvm::Module& module, std::vector<llvm::Function*> entries,
                  const Variant& variant, const Selection& selection, const Emitter& emitter,
                  Manifest& manifest) {
    if (variant.checks != Checks::none) {
        inline_memory_builtins(module);
        if (variant.fast) {
            flatten(module, entries, emitter);
            mark_waits(module);
        } else {
            mark_waits_by_flat_copy(module, entries, emitter);
        }
        for (size_t index = 0; variant.vectors && index < entries.size(); ++index) {
            split_short_copies(*entries[index]);
        }
        add_checks(module, variant, manifest);
    } else if (variant.traces) {
        inline_memory_builtins(module);
        flatten(module, entries, emitter);
        emitter.run_passes(module, "function(dce)");
        add_tracing(module, selection, manifest);
    } else if (variant.fast) {
        record_running_loops(module);
    }
    if (variant.vectors) {
        describe_code(module, entries, manifest);
        make_vector_copy(module, entries, variant, emitter, manifest);
        return add_function_table(module, manifest);
    }
    link_inline_helpers(module);
    describe_code(module, entries, manifest);
    // A fast copy runs a work-group as one loop, unless its work-items may spin on memory or use
    // sub-groups. A kernel with collectives can be cut at its barriers only after it is optimised.
    std::vector<size_t> with_barriers;
    for (size_t index = 0; variant.fast && index < entries.size(); ++index) {
        const Reach reach(*entries[index]);
        if (reach.has(service_symbol(Service::poll)) || manifest.kernels[index].uses_sub_groups) {
            continue;
        }
        if (!reach.has(service_symbol(Service::collective))) {
            keep_ids_current(loop_over_group(*entries[index], index));
        } else if (variant.checks != Checks::none || variant.traces) {
            with_barriers.push_back(index);
        }
    }
    adapt_to_host(module);
    if (variant.fast) {
        optimise(module, emitter);
        find_read_only_parameters(module, manifest);
        loop_between_barriers(module, with_barriers, emitter);
    } else {
        describe_captures_as_locals(module);
        add_gates(module);
        add_ticks(module);
        if (variant.checks == Checks::none) {
            preset_variables(module);
        }
        add_macros(module);
        make_types_readable(module);
    }
    add_function_table(module, manifest);
}

} // namespace

Manifest compile(const CompileJob& job, const Path& directory) {
    if (job.variant.device) {
        return make_device_copy(job, directory);
    }
    Manifest manifest;
    llvm::LLVMContext context;
    const auto module = read_units(translate_units(job, directory, manifest), context);
    if (job.recipe.is_all_opencl_c()) {
        restore_casts(*module);
    }
    const Emitter emitter(job.variant.fast);
    emitter.adopt(*module);
    name_copies(*module, job, manifest);
    name_generated_files(*module, job);
    prepare_debug_info(*module, manifest);

    const std::vector<llvm::Function*> kernels = find_kernels(*module);
    for (llvm::Function* function : kernels) {
        const auto index = static_cast<uint32_t>(manifest.kernels.size());
        const Kernel& kernel = manifest.kernels.emplace_back(describe_kernel(*function));
        if (!job.variant.fast) {
            mark_body_ends(*function, kernel, index);
        }
    }
    name_sycl_kernels(*module, kernels, manifest.kernels);
    if (job.variant.checks != Checks::none) {
        mark_missing_returns(*module);
    }
    if (!job.variant.fast) {
        use_gdb_calling_convention(*module, kernels);
    }
    if (job.variant.varies) {
        add_variation(*module);
    }
    const Selection selection(*module, kernels, job.variant.selections, manifest);
    if (job.variant.checks != Checks::none || job.variant.traces) {
        expose_accesses(*module);
    }
    if (job.variant.checks != Checks::none) {
        mark_for_checks(*module, job.variant, manifest);
    }
    lift_variables(*module, kernels, job.recipe, manifest);
    follow_divergence(*module);
    const std::set<std::string> missing = link_builtins(*module, job.recipe.device.processor);
    const std::vector<llvm::Function*> entries = add_entries(*module, kernels, missing, manifest);
    fill_in_slots(entries, manifest, !job.variant.fast);
    if (job.only_outline) {
        write_outline(*module, directory / "outline.bc");
        return manifest;
    }
    make_variant(*module, entries, job.variant, selection, emitter, manifest);
    emitter.write_shared_object(*module, directory / "module.so");
    return manifest;
}

Manifest compile(const KernelRequest& job, const Path& directory) {
    llvm::LLVMContext context;
    const auto [module, entry] = read_kernel(job.outline, job.index, context);
    // The outline's manifest has the selected lines already.
    Manifest ignored;
    const Selection selection(*module, {}, job.variant.selections, ignored);
    const Emitter emitter(job.variant.fast);
    Manifest manifest = job.manifest;
    make_variant(*module, {entry}, job.variant, selection, emitter, manifest);
    emitter.write_shared_object(*module, directory / "module.so");
    return manifest;
}

} // namespace offload::compiler
