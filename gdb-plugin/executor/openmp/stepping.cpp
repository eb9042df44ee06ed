#include "gdb-plugin/executor/openmp/stepping.h"

#include <algorithm>
#include <fmt/core.h>
#include <utility>

namespace offload::plugin {

RegionStepping::RegionStepping(const Regions& regions) : regions_(regions) {
    for (const char* command : {"step", "next", "until", "advance", "finish"}) {
        gdb::before_command(command, [this] {
            about_to_step_ = gdb::thread_is_running() ? std::nullopt : regions_.current();
        });
    }
    gdb::before_command("continue", [this] { about_to_step_.reset(); });
}

void RegionStepping::on_resume() {
    if (!about_to_step_) {
        return;
    }
    stepping_ = std::exchange(about_to_step_, std::nullopt);
    for (const gdb::Breakpoint& breakpoint : gdb::breakpoints()) {
        if (gdb::confine_to_thread(breakpoint.number, true)) {
            confined_.push_back(breakpoint.number);
        }
    }
}

void RegionStepping::release() {
    stepping_.reset();
    arrival_.reset();
    for (const int number : std::exchange(confined_, {})) {
        gdb::confine_to_thread(number, false);
    }
}

bool RegionStepping::on_stop(const gdb::Stop& stop) {
    const std::optional<RegionThread> thread = std::exchange(stepping_, std::nullopt);
    if (thread && stop.breakpoints.empty() && stop.signal.empty() &&
        thread->hides(*gdb::find_frame([](const gdb::Frame&) { return true; }))) {
        run_to_caller(*thread);
        return true;
    }
    const bool arrived = arrival_ && std::ranges::count(stop.breakpoints, arrival_->number()) > 0;
    release();
    // We are back on the host, in the middle of the directive. The rest of its code is of no
    // interest, and clang may have given it another statement's line, so we step over it.
    if (arrived && !regions_.current()) {
        gdb::execute("next");
        return true;
    }
    if (arrived) {
        gdb::show_frame(0);
    }
    return false;
}

void RegionStepping::run_to_caller(const RegionThread& thread) {
    gdb::print(fmt::format("Thread {} of team {} has finished its part.\n", thread.position.thread,
                           thread.position.team));
    const auto caller = gdb::find_frame([&](const gdb::Frame& frame) {
        return !thread.hides(frame) && frame.place.function != "start_thread";
    });
    const int id = caller ? gdb::thread_id() : thread.launch.thread;
    arrival_.emplace(caller ? caller->pc : thread.launch.return_address,
                     [id] { return gdb::thread_id() == id; });
    gdb::execute("continue");
}

} // namespace offload::plugin
