#pragma once

#include "gdb-plugin/gdb/breakpoints.h"

#include <map>

namespace offload::plugin {

/// Tells listeners when the program loads or unloads code, by the dynamic loader or by a JIT.
///
/// gdb's own events for this come in the middle of its bookkeeping, where few calls are safe.
/// These come from breakpoints of ours, after gdb has caught up, and listeners may run commands.
class Loader {
public:
    struct Listener {
        std::function<void()> started;
        /// Some library is about to be unmapped.
        std::function<void()> unloading;
        /// Unloaded libraries are unmapped by now; unloaded JIT code is not yet.
        std::function<void()> changed;
        /// The process has ended or executed another program.
        std::function<void()> ended;
    };

    Loader();
    void listen(Listener listener) { listeners_.push_back(std::move(listener)); }
    /// Makes the selected inferior the program. To listeners, one process ends and another starts.
    void move_to_selected_inferior();

private:
    /// The dynamic loader changes its state between any two events, so no two in a row are equal.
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
    bool jit_has_news_ = false;
    std::optional<gdb::Extent> r_debug_;
    LibraryEvent last_event_;
    std::map<uint64_t, gdb::Hook> library_hooks_;
    std::map<uint64_t, gdb::Hook> jit_hooks_;
    std::map<uint64_t, gdb::Hook> jit_return_hooks_;
};

} // namespace offload::plugin
