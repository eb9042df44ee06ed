#include "server/compiler/passes/kernels/generated_files.h"

#include "server/base/files.h"
#include "server/compiler/ir/debug_info.h"
#include "server/compiler/ir/reach.h"
#include "server/compiler/passes/kernels/kernels.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Module.h>

namespace offload::compiler {

namespace {

std::string file_name_for(const llvm::Function& kernel) {
    return kernel.getName().take_front(100).str() + ".cl";
}

/// A location takes its file from its scope, so only the function's scopes have to change.
void move_to_file(llvm::Function& function, const Path& saved, const std::string& name) {
    llvm::SetVector<llvm::DIScope*> scopes;
    scopes.insert(function.getSubprogram());
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
        const llvm::DILocation* at = instruction.getDebugLoc().get();
        llvm::DIScope* scope = at != nullptr ? at->getScope() : nullptr;
        while (llvm::isa_and_nonnull<llvm::DILocalScope>(scope) && scopes.insert(scope)) {
            scope = scope->getScope();
        }
    }
    constexpr unsigned file_operand = 0;
    for (llvm::DIScope* scope : scopes) {
        if (file_of(*scope) == saved) {
            const std::string file = Path(scope->getFilename().str()).replace_filename(name);
            scope->replaceOperandWith(
                file_operand, llvm::DIFile::get(scope->getContext(), file, scope->getDirectory()));
        }
    }
}

} // namespace

void name_generated_files(llvm::Module& module, const CompileJob& job) {
    if (job.generated_files.empty()) {
        return;
    }
    std::vector<llvm::Function*> kernels = find_kernels(module);
    // A breakpoint may give any line of the file that it names. So once there is one, that file
    // gets every function that no other breakpoint's kernel uses.
    const auto unnamed = std::ranges::stable_partition(kernels, [&](const llvm::Function* kernel) {
        return std::ranges::any_of(job.breakpoint_files, [&](const Path& file) {
            return file.filename() == file_name_for(*kernel);
        });
    });
    const bool any_named = unnamed.begin() != kernels.begin();
    if (any_named) {
        kernels.erase(unnamed.begin(), unnamed.end());
    }
    llvm::DenseMap<const llvm::GlobalValue*, const llvm::Function*> owners;
    for (const llvm::Function* kernel : kernels) {
        owners[kernel] = kernel;
    }
    for (llvm::Function* kernel : kernels) {
        const Reach reach(*kernel);
        for (const llvm::GlobalValue* used : reach.globals()) {
            owners.try_emplace(used, kernel);
        }
    }
    for (llvm::Function& function : module) {
        const llvm::Function* owner = owners.lookup(&function);
        owner = owner == nullptr && any_named ? kernels[0] : owner;
        if (owner == nullptr || function.getSubprogram() == nullptr) {
            continue;
        }
        for (const Path saved : job.generated_files) {
            move_to_file(function, saved.lexically_normal(), file_name_for(*owner));
        }
    }
}

} // namespace offload::compiler
