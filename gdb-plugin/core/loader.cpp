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
    // gdb reports no resumption after an exec, so we set the hooks when the new C library loads.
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
    // The place where gdb breaks for library events depends on the C library, so we put our hooks
    // wherever gdb has put its own.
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
    // gdb hits the hook again if a signal handler runs before gdb has stepped over it. That repeat
    // must be quick. Otherwise a program with frequent signals would always have the next one
    // waiting, and would never get past the hook.
    const uint64_t stack = gdb::read_register("sp");
    const LibraryEvent event{hook, stack, gdb::read<uint64_t>(stack), state};
    if (r_debug_ && std::exchange(last_event_, event) == event) {
        return;
    }
    if (state == r_debug::RT_DELETE) {
        // The library that is being unloaded may be the JIT, which holds these hooks.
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
        // gdb has its own breakpoint here, and reads the JIT's new code only after our hook has
        // run. So we tell the listeners when the function returns.
        jit_hooks_.try_emplace(trap.address, trap.address, [this] {
            const auto caller = gdb::read<uint64_t>(gdb::read_register("sp"));
            jit_code_changed_ = true;
            jit_return_hooks_.try_emplace(caller, caller, [this] {
                if (std::exchange(jit_code_changed_, false)) {
                    tell(&Listener::changed);
                }
                return false;
            });
            return false;
        });
    }
}

} // namespace offload::plugin
