// Has the server compile a program's kernels, and loads them into this process's engine.
#pragma once

#include "server/contracts/channel.h"
#include "server/engine/engine.h"

namespace offload::agent {

using engine::LoadedKernel;
using engine::Module;

engine::Engine& process_engine();

/// A compilation that runs in the server while the vendor does its own. Without gdb it makes only
/// an outline, and each kernel is compiled when the engine first needs it.
class PendingProgram {
public:
    PendingProgram(Recipe recipe, std::string binary);
    /// Whether the compilation starts only in `finish`, which can then wait for the first launch.
    [[nodiscard]] bool is_put_off() const { return !exchange_ && problem_.empty(); }
    /// Waits for the compilation, and loads the result. `vendor_kernels` names the kernels, in case
    /// our compilation has failed. `rejected` says that the vendor's compilation has failed.
    const Module& finish(const Strings& vendor_kernels, bool rejected);

private:
    CompileRequest request_;
    std::optional<Exchange> exchange_;
    std::string problem_;
};

/// Builds the program's varied copy when it is first asked for, and returns the recipe by which the
/// engine knows that copy. Throws Error if it cannot be built.
std::shared_ptr<const Recipe> load_varied_copy(const std::shared_ptr<const Recipe>& program);

/// Has a device copy built from the program. The reply's `module` is a file of PTX or SPIR-V.
CompileReply compile_device_copy(const Recipe& program, const DeviceTarget& target);

Exchange ask_server(const Request& request);
void remember_binaries(const Recipe& recipe, const Strings& binaries);

} // namespace offload::agent
