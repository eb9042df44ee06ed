#pragma once

#include "server/base/loaded_object.h"
#include "server/contracts/channel.h"
#include "server/contracts/debugger_interface.h"
#include "server/contracts/kernel_interface.h"
#include "server/contracts/messages.h"

#include <atomic>
#include <deque>
#include <memory>

namespace offload::agent {

/// Our copy of a program's kernels, or the reason why there is none. Programs stay loaded for good,
/// so a breakpoint in one never loses its place.
class Program {
public:
    /// One of the program's kernels.
    struct Slot {
        const Program* program = nullptr;
        uint32_t index = 0;
        const Kernel* kernel = nullptr;
        KernelEntry entry = nullptr;
        bool runs_groups = false; ///< The entry runs a whole work-group.
        uint64_t frame_bytes = 0; ///< If not 0, it does so from one barrier to the next.
        KernelState* state = nullptr;
        std::atomic<bool> seen_unwanted = false;
        std::atomic<bool> seen_taken_over = false;

        [[nodiscard]] bool wanted() const;
        /// Counts a launch, and tells the plugin if its fate is new.
        void record(KernelLaunched::Fate fate, const std::string& reason = {});
    };

    Program(uint32_t id, CompileRequest request, CompileReply compiled, bool rejected);

    [[nodiscard]] uint32_t id() const { return id_; }
    [[nodiscard]] const CompileReply& compiled() const { return compiled_; }
    [[nodiscard]] const LoadedObject& object() const { return object_; }
    /// In a traced copy, the addresses of the manifest's variables.
    [[nodiscard]] const uint64_t* variables() const { return variables_; }
    Slot* find(const std::string& name);
    /// An optimised twin that analyses nothing, compiled when it is first asked for; null if there
    /// is none. Only the thread that is running a launch may ask.
    [[nodiscard]] const Slot* fast_copy(uint32_t kernel) const;

private:
    std::vector<uint64_t> load();

    uint32_t id_;
    CompileRequest request_;
    CompileReply compiled_;
    mutable std::unique_ptr<Program> fast_;
    LoadedObject object_;
    const uint64_t* variables_ = nullptr;
    std::vector<KernelState> states_;
    std::deque<Slot> slots_;
};

/// A compilation that runs in the server while the vendor does its own.
class PendingProgram {
public:
    PendingProgram(Recipe recipe, std::string binary);
    /// `vendor_kernels` names the kernels in case our compilation failed.
    Program& finish(const Strings& vendor_kernels, bool rejected);

private:
    CompileRequest request_;
    std::optional<Exchange> exchange_;
    std::string problem_;
};

Exchange ask_server(const Request& request);
void remember_binaries(const Recipe& recipe, const Strings& binaries);

} // namespace offload::agent
