#pragma once

#include "gdb-plugin/core/loader.h"

namespace offload::plugin {

/// Watches Level Zero start. It tells the user what a failure to start means for this run, and
/// explains gdb's warning when the driver is unloaded.
class LevelZeroWatch {
public:
    /// Where kernels stop on the chosen route.
    enum class Stops : uint8_t { in_executor, on_device, unmanaged };
    LevelZeroWatch(Loader& loader, Stops stops);

    [[nodiscard]] bool initialised() const { return initialised_; }

private:
    void on_unloading();
    void on_change();
    void watch_call(uint64_t entry);
    void on_result(uint32_t result);
    void explain_unload() const;

    Stops stops_;
    std::map<uint64_t, gdb::Hook> entries_;
    std::map<uint64_t, gdb::Hook> returns_;
    std::string driver_; ///< The name of Intel's driver, once it has been loaded.
    bool driver_loaded_ = false;
    bool breakpoint_in_driver_ = false;
    bool users_breakpoint_in_driver_ = false;
    bool initialising_ = false;
    bool initialised_ = false;
    bool explained_ = false;
};

} // namespace offload::plugin
