#pragma once

#include "server/base/files.h"

#include <memory>

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace offload::compiler {

/// Runs LLVM's own passes, and generates code for this machine.
class Emitter {
public:
    explicit Emitter(bool optimising);
    /// For a GPU. Without a machine, it can only run passes.
    explicit Emitter(std::unique_ptr<llvm::TargetMachine> machine);
    Emitter(const Emitter&) = delete;
    Emitter& operator=(const Emitter&) = delete;
    ~Emitter();

    /// Gives `module` this machine's triple and data layout.
    void adopt(llvm::Module& module) const;
    /// `pipeline` is in the syntax of `opt -passes`.
    void run_passes(llvm::Module& module, const char* pipeline) const;
    void write_shared_object(llvm::Module& module, const Path& output) const;
    [[nodiscard]] std::string assembly(llvm::Module& module) const;

private:
    std::unique_ptr<llvm::TargetMachine> machine_;
};

} // namespace offload::compiler
