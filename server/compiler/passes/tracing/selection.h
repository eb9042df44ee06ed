#pragma once

#include "server/contracts/kernel.h"

#include <set>

namespace llvm {
class Function;
class Instruction;
class Module;
} // namespace llvm

namespace offload::compiler {

/// The loops that `--select FILE:LINE` names. A line that is in no loop stands for itself.
class Selection {
public:
    /// Notes in `manifest` which kernels and lines are selected.
    Selection(llvm::Module& module, const std::vector<llvm::Function*>& kernels,
              const std::vector<Place>& wanted, Manifest& manifest);

    /// Whether `instruction` is in a selected loop or line, or was inlined into one. If nothing was
    /// asked for, everything is selected.
    [[nodiscard]] bool covers(const llvm::Instruction& instruction) const;

private:
    bool everything_;
    std::set<std::pair<std::string, uint32_t>> lines_;
};

} // namespace offload::compiler
