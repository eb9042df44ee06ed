#pragma once

#include "server/base/files.h"
#include "server/base/loaded_object.h"
#include "server/base/shared.h"
#include "server/contracts/check_state.h"
#include "server/contracts/debugger_interface.h"
#include "server/contracts/kernel_interface.h"
#include "server/contracts/messages.h"
#include "server/contracts/ticks.h"
#include "server/contracts/trace_state.h"

#include <atomic>
#include <functional>
#include <memory>

namespace offload::engine {

/// What kernels read as global variables. Each thread that runs kernels has a set of its own.
struct KernelGlobals {
    WorkItemIds ids{};
    CheckState check_state{};
    TraceState trace_state{};
};

/// One program's kernels as the compiler has built them, and what else is known about the program.
struct Compiled {
    std::shared_ptr<const Recipe> recipe;
    CompileReply reply;
    uint32_t id = 0; ///< The plugin knows the program by this number.
    /// Builds an optimised copy that analyses nothing. Without it, no work-group is sped up or
    /// left out of a sample.
    std::function<CompileReply()> compile_fast_copy;
    Variant variant; ///< Which copy this is.
    /// Builds one kernel from an outline. It is needed only if a reply is one.
    std::function<CompileReply(const KernelRequest&)> compile_kernel;
};

class Module;

struct LoadedKernel {
    const Module* module = nullptr;
    uint32_t index = 0; ///< Its index among the manifest's kernels.
    const Kernel* kernel = nullptr;
    KernelEntry entry = nullptr; ///< Null if the module has a problem, or is an outline.
    bool runs_groups = false;    ///< One call of the entry runs a whole work-group.
    /// If not 0, each work-item has a frame of this size, and one call of the entry runs the group
    /// only up to the next barrier.
    uint64_t frame_bytes = 0;
    KernelState* state = nullptr;

    /// Why the engine cannot run the kernel; empty if it can.
    [[nodiscard]] const std::string& obstacle() const;
    /// Whether a breakpoint can stop in it.
    [[nodiscard]] bool is_wanted() const {
        return std::atomic_ref(state->interest.extent).load(std::memory_order_relaxed) !=
               Interest::Extent::none;
    }
};

/// A program's compiled kernels, loaded into this process for one set of globals. An outline only
/// describes its kernels, and owns a further module for each whose code has been asked for.
class Module {
public:
    /// A module that cannot be loaded has a `problem`, and still lists its kernels. `scratch` is a
    /// folder for temporary files.
    Module(std::shared_ptr<const Compiled> compiled, KernelGlobals& globals, Path scratch);
    Module(const Module&) = delete;
    Module& operator=(const Module&) = delete;
    ~Module();

    [[nodiscard]] const std::shared_ptr<const Compiled>& compiled() const { return compiled_; }
    [[nodiscard]] const Manifest& manifest() const { return compiled_->reply.manifest; }
    /// Why none of its kernels can run; empty if it is loaded.
    [[nodiscard]] const std::string& problem() const { return problem_; }
    [[nodiscard]] const LoadedObject& object() const { return object_; }
    /// The addresses of its functions, and then of the end of its code.
    [[nodiscard]] std::span<const uint64_t> functions() const { return functions_; }
    /// The addresses of the manifest's variables. Only a traced copy has them.
    [[nodiscard]] const uint64_t* variables() const { return variables_; }
    /// Only the copy that gdb steps in has one.
    [[nodiscard]] ModuleClock* clock() const { return clock_; }
    [[nodiscard]] std::span<const KernelState> states() const { return states_; }
    /// Null if it has no kernel of that name.
    [[nodiscard]] const LoadedKernel* find(const std::string& name) const;
    /// The kernel with its code, which is compiled and loaded now if this is an outline. Throws
    /// Error if that fails. Any thread may ask.
    [[nodiscard]] const LoadedKernel& with_code(const LoadedKernel& kernel) const;
    /// The kernel as another variant, which is compiled from the same outline when it is first
    /// asked for. Throws Error if that fails, or if there is no outline. Any thread may ask.
    [[nodiscard]] const LoadedKernel& in_variant(const LoadedKernel& kernel,
                                                 const Variant& variant) const;
    /// The kernel in the fast copy, which is compiled when it is first asked for; null if there is
    /// none. Only the thread that is running a launch may ask.
    [[nodiscard]] const LoadedKernel* fast_copy(const LoadedKernel& kernel) const;

private:
    void load();
    [[nodiscard]] std::unique_ptr<Module> compile(const LoadedKernel& kernel,
                                                  const Variant& variant) const;
    [[nodiscard]] void* symbol(const std::string& name) const;

    std::shared_ptr<const Compiled> compiled_;
    KernelGlobals& globals_;
    Path scratch_;
    std::string problem_;
    void* library_ = nullptr;
    LoadedObject object_;
    std::span<const uint64_t> functions_;
    const uint64_t* variables_ = nullptr;
    ModuleClock* clock_ = nullptr;
    std::vector<KernelState> states_;
    std::vector<LoadedKernel> kernels_;
    std::map<std::string_view, const LoadedKernel*> by_name_;
    mutable std::unique_ptr<Module> fast_;

    const Module* outline_ = nullptr; ///< The one that this module's kernel was compiled from.
    /// An outline's modules, by their kernel's index and their encoded variant.
    mutable Shared<std::map<std::pair<uint32_t, std::string>, std::unique_ptr<Module>>> parts_;
    /// What `with_code` has returned for each kernel, so that later launches take no lock.
    mutable std::vector<std::atomic<const LoadedKernel*>> with_code_;
};

} // namespace offload::engine
