// usage: gdb-offload-compiler DIRECTORY
// Reads DIRECTORY/job and writes module.so and manifest beside it, or prints why it cannot.
#include "server/common/error.h"
#include "server/compiler/builtins/linker.h"
#include "server/compiler/debug_info.h"
#include "server/compiler/emit.h"
#include "server/compiler/frontend.h"
#include "server/compiler/gdb_convention.h"
#include "server/compiler/host_target.h"
#include "server/compiler/kernels.h"
#include "server/compiler/reader.h"
#include "server/compiler/sycl_names.h"

#include <llvm/IR/Module.h>

#include <cstdio>

namespace offload::compiler {
namespace {

void compile(const Path& directory) {
    const auto job = decode<CompileJob>(read_file(directory / "job"));
    Manifest manifest;
    llvm::LLVMContext context;
    const auto module = read_units(translate_units(job, directory, manifest), context);
    const Emitter emitter;
    emitter.adopt(*module);
    prepare_debug_info(*module, manifest);

    const std::vector<llvm::Function*> kernels = find_kernels(*module);
    for (llvm::Function* function : kernels) {
        const auto index = static_cast<uint32_t>(manifest.kernels.size());
        mark_body_ends(*function, manifest.kernels.emplace_back(describe_kernel(*function)), index);
    }
    name_sycl_kernels(*module, kernels, manifest.kernels);
    use_gdb_calling_convention(*module, kernels);

    export_kernels(*module, kernels, link_builtins(*module), manifest);
    adapt_to_host(*module);
    emitter.write_shared_object(*module, directory / "module.so");
    write_file(directory / "manifest", encode(manifest));
}

} // namespace
} // namespace offload::compiler

int main(int argc, char** argv) try {
    if (argc != 2) {
        throw offload::Error("this program is started by gdb-offload");
    }
    offload::compiler::compile(argv[1]);
} catch (const std::exception& error) {
    std::puts(error.what());
    return 1;
}
