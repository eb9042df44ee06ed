#include "gdb-plugin/guard/level_zero.h"

#include "server/base/files.h"

#include <fmt/core.h>
#include <utility>

namespace offload::plugin {

namespace {

bool is_named(const std::string& path, const char* name) {
    return Path(path).filename().string().starts_with(name);
}

constexpr const char* driver_name = "libze_intel_gpu";

} // namespace

LevelZeroWatch::LevelZeroWatch(Loader& loader, Stops stops) : stops_(stops) {
    loader.listen({.started =
                       [this] {
                           driver_.clear();
                           driver_loaded_ = initialising_ = initialised_ = explained_ = false;
                           on_change();
                       },
                   .unloading = [this] { on_unloading(); },
                   .changed = [this] { on_change(); },
                   .ended =
                       [this] {
                           entries_.clear();
                           returns_.clear();
                       }});
}

void LevelZeroWatch::on_unloading() {
    // If our own hooks stayed in a library that is unloaded, they would cause the very warning that
    // we explain.
    entries_.clear();
    if (!initialising_) {
        returns_.clear();
    }
    breakpoint_in_driver_ = users_breakpoint_in_driver_ = false;
    for (const gdb::Trap& trap : driver_loaded_ ? gdb::traps() : std::vector<gdb::Trap>()) {
        if (trap.type == "breakpoint" && is_named(gdb::library_at(trap.address), driver_name)) {
            breakpoint_in_driver_ = true;
            users_breakpoint_in_driver_ |= trap.number > 0;
        }
    }
}

void LevelZeroWatch::on_change() {
    const bool was_loaded = std::exchange(driver_loaded_, false);
    bool has_loader = false;
    for (const gdb::Library& library : gdb::libraries()) {
        has_loader |= is_named(library.path, "libze_loader");
        if (is_named(library.path, driver_name)) {
            driver_loaded_ = true;
            driver_ = Path(library.path).filename();
        }
    }
    if (was_loaded && !driver_loaded_ && breakpoint_in_driver_) {
        explain_unload();
    }
    if (!has_loader || initialised_ || explained_ || !entries_.empty()) {
        return;
    }
    for (const char* function : {"zeInit", "zeInitDrivers"}) {
        if (const auto entry = gdb::extent_of(function);
            entry && is_named(gdb::library_at(entry->address), "libze_loader")) {
            watch_call(entry->address);
        }
    }
}

void LevelZeroWatch::watch_call(uint64_t entry) {
    entries_.try_emplace(entry, entry, [this] {
        const auto caller = gdb::read<uint64_t>(gdb::read_register("sp"));
        initialising_ = true;
        returns_.try_emplace(caller, caller, [this] {
            on_result(static_cast<uint32_t>(gdb::read_register("rax")));
            return false;
        });
        return false;
    });
}

void LevelZeroWatch::explain_unload() const {
    gdb::say(fmt::format(
        "gdb's warning about {} means that Level Zero unloaded its GPU driver{}. {}", driver_,
        initialising_ ? " while starting" : ", as it does when the program is done with it",
        users_breakpoint_in_driver_
            ? "Only your breakpoints inside the driver are affected, and they return with it."
            : "The breakpoint in it was the debugger's own; none of yours is disabled."));
}

void LevelZeroWatch::on_result(uint32_t result) {
    if (!std::exchange(initialising_, false)) {
        return;
    }
    initialised_ |= result == 0;
    // Without Intel's driver, a failure only means that there is no such GPU.
    if (initialised_ || (driver_.empty() && stops_ != Stops::on_device) ||
        std::exchange(explained_, true)) {
        return;
    }
    const std::string failure =
        fmt::format("Level Zero failed to initialise (zeInit returned {:#x})", result);
    if (stops_ == Stops::in_executor) {
        gdb::say(failure + ". Kernels that run through OpenCL still stop.");
        return;
    }
    gdb::say(
        failure +
        ". SYCL then falls back to OpenCL, where a kernel on the GPU runs past its breakpoints. "
        "With ZET_ENABLE_PROGRAM_DEBUGGING=1, the usual cause is that the kernel's debug switch is "
        "off: `preflight` gives the cause and the fix. To stop in the kernel as things are, run: "
        "gdb-offload --stop-on host PROGRAM");
}

} // namespace offload::plugin
