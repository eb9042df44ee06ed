#pragma once

#include <initializer_list>
#include <utility>
#include <vector>

namespace llvm::cl {
class Option;
} // namespace llvm::cl

namespace offload::compiler {

/// Sets options of LLVM's command line for as long as it lasts. Some of LLVM's passes have no other
/// switch. The options belong to the process, so only one thread may compile meanwhile.
class LlvmOptions {
public:
    /// Takes names and values. Throws Error if LLVM does not accept one.
    LlvmOptions(std::initializer_list<std::pair<const char*, const char*>> options);
    LlvmOptions(const LlvmOptions&) = delete;
    LlvmOptions& operator=(const LlvmOptions&) = delete;
    ~LlvmOptions();

private:
    std::vector<llvm::cl::Option*> changed_;
};

} // namespace offload::compiler
