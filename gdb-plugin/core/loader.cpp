#include "gdb-plugin/core/loader.h"

#include "server/base/files.h"

#include <link.h>
#include <utility>

namespace offload::plugin {

Loader::Loader() {
    gdb::on_resume([this] {
        if (library_hooks_.empty() || !started_) {
            gdb::with_program_selected([this] {
                set_hooks();
                start();
            });
        }
    });
    // After an exec there is no resumption, but there is a new C library.
    gdb::on_object_loaded([this](const std::string& file) {
        if (Path(file).filename().string().starts_with("libc.so") && gdb::program_is_selected()) {
            set_hooks();
        }
    });
    gdb::on_process_end([this] { end(); });
    gdb::on_object_freed([this](const std::string& file) {
        if (Path(file).filename().string().starts_with("ld-")) {
            end();
        }
    });
}

void Loader::move_to_selected_inferior() {
    end();
    gdb::make_selected_the_program();
    set_hooks();
    start();
}

void Loader::tell(std::function<void()> Listener::* event) const {
    for (const Listener& listener : listeners_) {
        if (listener.*event) {
            (listener.*event)();
        }
    }
}

void Loader::set_hooks() {
    if (!library_hooks_.empty()) {
        return;
    }
    // Where gdb breaks depends on the C library, so ours go wherever its own are.
    for (const gdb::Trap& trap : gdb::traps()) {
        if (trap.type == "shlib events" && trap.enabled && trap.address != 0) {
            library_hooks_.try_emplace(trap.address, trap.address, [this, at = trap.address] {
                on_library_event(at);
                return false;
            });
        }
    }
}

void Loader::start() {
    if (!library_hooks_.empty() && !std::exchange(started_, true)) {
        tell(&Listener::started);
        follow_jits();
    }
}

void Loader::end() {
    r_debug_.reset();
    last_event_ = {};
    library_hooks_.clear();
    jit_hooks_.clear();
    jit_return_hooks_.clear();
    if (std::exchange(started_, false)) {
        tell(&Listener::ended);
    }
}

void Loader::on_library_event(uint64_t hook) {
    start();
    if (!r_debug_) {
        r_debug_ = gdb::extent_of("_r_debug");
    }
    const auto state =
        r_debug_ ? gdb::read<r_debug>(r_debug_->address).r_state : r_debug::RT_CONSISTENT;
    // gdb comes here again if a signal handler runs before it has stepped over the hook. If that
    // visit were slow too, a program with frequent signals would have the next one ready each time.
    const uint64_t stack = gdb::read_register("sp");
    const LibraryEvent event{hook, stack, gdb::read<uint64_t>(stack), state};
    if (r_debug_ && std::exchange(last_event_, event) == event) {
        return;
    }
    if (state == r_debug::RT_DELETE) {
        // The JIT itself may be what is going.
        jit_hooks_.clear();
        jit_return_hooks_.clear();
        tell(&Listener::unloading);
    } else if (state == r_debug::RT_CONSISTENT) {
        tell(&Listener::changed);
        follow_jits();
    }
}

void Loader::follow_jits() {
    for (const gdb::Trap& trap : gdb::traps()) {
        if (trap.type != "jit events" || trap.address == 0) {
            continue;
        }
        // gdb handles a JIT's event after our hook at the same place, so we wait for the return.
        jit_hooks_.try_emplace(trap.address, trap.address, [this] {
            const auto caller = gdb::read<uint64_t>(gdb::read_register("sp"));
            jit_has_news_ = true;
            jit_return_hooks_.try_emplace(caller, caller, [this] {
                if (std::exchange(jit_has_news_, false)) {
                    tell(&Listener::changed);
                }
                return false;
            });
            return false;
        });
    }
}

} // namespace offload::plugin
