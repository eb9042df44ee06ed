// A program-scope variable must have one value, whichever launches run in the executor.
//
// Intel's runtimes give a variable's address, and the executor then works on the device's own
// variable. Otherwise the agent *keeps* the variable in memory of its own. Every launch that uses a
// kept variable has to run in the executor, or else none, and the first such launch decides which.
#pragma once

#include "server/agent/session/program.h"
#include "server/base/pages.h"

namespace offload::agent {

/// The variables of one program on one device. Any thread may use it.
class ProgramVariables {
public:
    enum class Device : uint8_t {
        executor, ///< There is no vendor.
        cpu,      ///< The host can touch its memory.
        gpu,
    };
    /// Gives the device's address of the variable with this name and size, or null.
    using Find = std::function<void*(const std::string& name, uint64_t size)>;

    struct Storage {
        std::byte* host = nullptr; ///< Where the executor finds the variable.
        /// If not null, the variable is here, and a takeover copies it to `host` and back.
        void* device = nullptr;
        bool is_kept = false;
        engine::BufferPointer buffer; ///< What the checker knows about it.
    };

    ProgramVariables(const Module& module, Device device, const void* context, const Find& find);

    [[nodiscard]] const Storage& storage(uint32_t variable) const { return storage_.at(variable); }
    /// The variable that the host knows by this name.
    [[nodiscard]] std::optional<uint32_t> named(const std::string& name) const;
    /// The block that holds the variable in a launch of `kernel`.
    [[nodiscard]] Block block(uint32_t variable, const Kernel& kernel) const;
    /// Adds the kernel's variables to a checked launch's buffers.
    void bind(const Kernel& kernel, engine::Bindings& bindings) const;

    /// Whether a launch that nobody wants has to run in the executor all the same.
    [[nodiscard]] bool need_executor(const Kernel& kernel) const;
    /// Throws Error if the executor cannot have the current values of the kernel's variables.
    void check_reach(const Kernel& kernel) const;
    /// One of these is called for each launch, once it is certain where that runs.
    void note_executor_launch(const Kernel& kernel);
    void note_vendor_launch(const Kernel& kernel);

private:
    enum class Owner : uint8_t { nobody, executor, vendor };

    [[nodiscard]] const std::vector<ProgramVariable>& all() const {
        return module_.manifest().program_variables;
    }
    /// A variable of the kernel's that is kept and may change; null if it has none.
    [[nodiscard]] const ProgramVariable* kept_by(const Kernel& kernel) const;
    [[nodiscard]] std::string obstacle(const Kernel& kernel) const;

    const Module& module_;
    Device device_;
    std::vector<Pages<std::byte>> memory_;
    std::vector<Storage> storage_;
    std::atomic<Owner> owner_ = Owner::nobody; ///< Who has the current values of kept variables.
};

inline bool uses_variables(const LoadedKernel* kernel) {
    return kernel != nullptr && !kernel->kernel->parameters.empty() &&
           kernel->kernel->parameters.back().variable.has_value();
}

} // namespace offload::agent
