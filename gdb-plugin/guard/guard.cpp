#include "gdb-plugin/guard/guard.h"

#include <algorithm>

namespace offload::plugin {

Guard::Guard(Loader& loader) {
    loader.listen({.started =
                       [this] {
                           running_ = true;
                           modules_.refresh();
                       },
                   .unloading = [this] { on_unloading(); },
                   .changed = [this] { on_change(); },
                   .ended =
                       [this] {
                           running_ = false;
                           modules_ = {};
                           parked_.show_enabled();
                           pending_.restore(true);
                       }});
    for (const gdb::Breakpoint& breakpoint : gdb::breakpoints()) {
        anchored_.note_created(breakpoint.number);
    }
    gdb::on_breakpoint_created([this](int number) {
        if (gdb::program_is_selected()) {
            anchored_.note_created(number);
        }
    });
    gdb::on_breakpoint_changed([this](int number) { pending_.note_changed(number); });
    gdb::on_stop([this](const gdb::Stop&) {
        parked_.show_enabled();
        pending_.restore(true);
    });
    gdb::on_resume([this] {
        pending_.restore(false);
        parked_.hide_again();
        if (gdb::program_is_selected()) {
            anchored_.find_anchors();
        }
    });
    gdb::on_object_freed([this](const std::string& object) {
        if (running_) {
            anchored_.set_aside_watchpoints_in(object);
        }
    });
}

void Guard::on_unloading() {
    anchored_.suspend_in_libraries();
    // gdb 13 does not take out a dprintf when its library is unloaded. We do not know yet which
    // library that is, so we park every dprintf that is in one.
    parked_.park([](const gdb::Trap& trap) {
        return trap.type == "dprintf" && !gdb::library_at(trap.address).empty();
    });
}

void Guard::on_change() {
    const Modules::Change change = modules_.refresh();
    anchored_.set_aside_unloaded();
    pending_.restore(false);
    if (!change.unloaded_jit_ranges.empty()) {
        parked_.park([&](const gdb::Trap& trap) {
            return std::ranges::any_of(change.unloaded_jit_ranges, [&](auto range) {
                return trap.address >= range.first && trap.address < range.second;
            });
        });
    }
    // gdb looks every breakpoint up again when it reads new symbols.
    parked_.restore([&](const gdb::Trap& trap) {
        return change.loaded || modules_.anchor_of(trap.address).has_value();
    });
    anchored_.bring_back();
}

} // namespace offload::plugin
