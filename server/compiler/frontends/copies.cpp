#include "server/compiler/frontends/copies.h"

#include "server/compiler/ir/debug_info.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <set>

namespace offload::compiler {

Strings options_for_copies(const CompileJob& job, const Path& scratch) {
    if (job.copies.empty()) {
        return {};
    }
    llvm::vfs::YAMLVFSWriter overlay;
    // A header's own #include lines must be looked up from its original's folder.
    overlay.setUseExternalNames(false);
    for (const auto& [original, copy] : job.copies) {
        overlay.addFileMapping(original, copy);
    }
    std::string text;
    llvm::raw_string_ostream stream(text);
    overlay.write(stream);
    write_file(scratch / "overlay", text);
    const std::string& directory = job.recipe.directory;
    return {"-ivfsoverlay", scratch / "overlay",  "-fdebug-compilation-dir=" + directory,
            "-Xclang",      "-working-directory", "-Xclang",
            directory};
}

void name_copies(llvm::Module& module, const CompileJob& job, Manifest& manifest) {
    if (job.copies.empty()) {
        return;
    }
    for (std::string& header : manifest.includes) {
        const auto copy = job.copies.find(Path(header).lexically_normal());
        header = copy != job.copies.end() ? copy->second : header;
    }
    llvm::DebugInfoFinder found;
    found.processModule(module);
    std::set<llvm::DIFile*> files;
    const auto add = [&](const llvm::DIScope* scope) { files.insert(scope->getFile()); };
    llvm::for_each(found.compile_units(), add);
    llvm::for_each(found.subprograms(), add);
    llvm::for_each(found.scopes(), add);
    llvm::for_each(found.types(), add);
    for (const llvm::DIGlobalVariableExpression* global : found.global_variables()) {
        files.insert(global->getVariable()->getFile());
    }
    files.erase(nullptr);
    for (llvm::DIFile* file : files) {
        if (const auto copy = job.copies.find(file_of(*file)); copy != job.copies.end()) {
            // A file's operands are its name and its folder.
            file->replaceOperandWith(0, llvm::MDString::get(module.getContext(), copy->second));
            file->replaceOperandWith(1, nullptr);
        }
    }
}

} // namespace offload::compiler
