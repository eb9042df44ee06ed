#pragma once

#include "gdb-plugin/gdb/breakpoints.h"

#include <map>

namespace offload::plugin {

/// Tells listeners when the program loads or unloads code, through the dynamic loader or a JIT.
///
/// gdb has events for this, but sends them in the middle of its own bookkeeping, when few calls are
/// safe. Our events come from hooks that run after gdb has caught up, so listeners may run
/// commands.
class Loader {
public:
    struct Listener {
        std::function<void()> started;
        /// Some library is about to be unmapped.
        std::function<void()> unloading;
        /// Code has been loaded or unloaded. An unloaded library is already unmapped, but unloaded
        /// JIT code is still in memory.
        std::function<void()> changed;
        /// The process has ended or executed another program.
        std::function<void()> ended;
    };

    Loader();
    void listen(Listener listener) { listeners_.push_back(std::move(listener)); }
    /// Makes the selected inferior the program. Listeners see one process end and another start.
    void move_to_selected_inferior();

private:
    /// Identifies one call of a library hook. The dynamic loader changes its state between any two
    /// events, so two equal calls in a row are the same event.
    struct LibraryEvent {
        uint64_t hook = 0;
        uint64_t stack = 0;
        uint64_t caller = 0;
        int state = 0;
        bool operator==(const LibraryEvent&) const = default;
    };

    void set_hooks();
    void start();
    void end();
    void on_library_event(uint64_t hook);
    void follow_jits();
    void tell(std::function<void()> Listener::* event) const;

    std::vector<Listener> listeners_;
    bool started_ = false;
    bool jit_code_changed_ = false;
    std::optional<gdb::Extent> r_debug_;
    LibraryEvent last_event_;
    std::map<uint64_t, gdb::Hook> library_hooks_;
    std::map<uint64_t, gdb::Hook> jit_hooks_;
    std::map<uint64_t, gdb::Hook> jit_return_hooks_;
};

} // namespace offload::plugin
