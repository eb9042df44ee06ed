#include "gdb-plugin/executor/stepping/backtrace.h"

#include "gdb-plugin/executor/state/fast_copy.h"
#include "gdb-plugin/gdb/skipped_frames.h"
#include "server/contracts/kernel_interface.h"
#include "server/contracts/locations.h"

#include <algorithm>

namespace offload::plugin {

namespace {

std::string without_template_arguments(const std::string& name) {
    std::string result;
    int depth = 0;
    for (const char letter : name) {
        const bool in_operator = depth == 0 && contains(result, "operator") &&
                                 !contains(result, "operator()") && !contains(result, "operator[]");
        if (letter == '<' && !in_operator) {
            ++depth;
        } else if (letter == '>' && depth > 0) {
            --depth;
        } else if (depth == 0) {
            result += letter;
        }
    }
    return result;
}

bool is_catchpoint(const gdb::Frame& frame) {
    return std::ranges::count(catch_functions, frame.place.function) > 0;
}

/// The innermost frame cannot be taken out, so it gets the name of what the program is doing.
std::string name_of_agents_stop(const gdb::Frame& frame) {
    if (!is_catchpoint(frame)) {
        return "<gdb-offload>";
    }
    const std::string text = gdb::read_memory(gdb::read_register("rdi"), gdb::read_register("rsi"));
    const bool is_launch =
        frame.place.function == catch_functions.at(static_cast<size_t>(Catch::launch));
    const std::string name = text.substr(0, text.find('\n'));
    return is_launch ? "launch of " + name : name;
}

} // namespace

bool is_runtime_frame(const gdb::Frame& frame) {
    const std::string& function = frame.place.function;
    const bool sycl_wrapper =
        function.starts_with("_ZTS") || function.starts_with("typeinfo name for");
    return is_runtime_library(frame.library) || function.starts_with(entry_prefix) ||
           (frame.level > 0 && (sycl_wrapper || is_sycl_header(frame.place.file)));
}

bool is_user_frame(const gdb::Frame& frame) {
    return frame.place.line != 0 && !is_runtime_frame(frame) &&
           !is_library_header(frame.place.file) && !contains(frame.library, "/libc.so");
}

bool is_agents_stop(const gdb::Frame& frame) {
    return is_catchpoint(frame) || frame.place.function == hook_function;
}

Backtrace::Backtrace(const Agent& agent, const Regions& regions)
    : agent_(agent), regions_(regions),
      switch_filter_(
          gdb::add_frame_filter([this](const gdb::Frame& frame) { return look(frame); })) {
    for (const char* command : {"up", "down"}) {
        gdb::before_command(command, [this] { update(); });
    }
    // These commands wait for a frame to return, so they need its real caller.
    for (const char* command : {"finish", "until", "advance", "return"}) {
        gdb::before_command(command, gdb::restore_frames);
    }
    for (const char* command : {"watch", "rwatch", "awatch"}) {
        gdb::before_command(command, gdb::restore_frames);
        gdb::after_command(command, [this] { update(); });
    }
    gdb::on_resume([this] {
        threads_.clear();
        switch_filter_(false);
    });
}

void Backtrace::on_stop(const gdb::Stop& stop) {
    if (!stop.silent) {
        update();
    }
}

void Backtrace::update() {
    if (!agent_.is_live() || gdb::thread_id() == 0 || gdb::thread_is_running()) {
        return switch_filter_(false);
    }
    const Thread& own = threads_[gdb::thread_id()] = {regions_.current(), fast_copy_frame(agent_)};
    if (own.fast_copy) {
        loop_ = loop_in_fast_copy(*own.fast_copy);
    }
    const bool applies = own.region || agent_.work_item() ||
                         is_agents_stop(*gdb::find_frame([](const gdb::Frame&) { return true; }));
    if (applies) {
        gdb::skip_frames([this](const gdb::Frame& frame) { return hides(frame); });
    }
    switch_filter_(applies);
}

/// The host's frames may not be on this stack, because the host has moved on or is another thread.
/// The outermost frame is then shown as the line that made the launch.
bool Backtrace::stands_for_launch(const gdb::Frame& frame) const {
    return frame.place.function == (thread().region ? "start_thread" : "offload_start_alone");
}

bool Backtrace::hides(const gdb::Frame& frame) const {
    const Thread& own = thread();
    if (own.fast_copy && is_module(frame.library)) {
        return frame.pc != own.fast_copy->pc;
    }
    return !stands_for_launch(frame) &&
           (own.region ? own.region->hides(frame) : is_runtime_frame(frame));
}

gdb::FrameLook Backtrace::look(const gdb::Frame& frame) const {
    const auto& [region, fast_copy] = thread();
    const std::string& name = frame.place.function;
    if (stands_for_launch(frame)) {
        gdb::Place launch = gdb::place_of(
            (region ? region->launch.return_address : agent_.state().launch_call) - 1);
        launch.function = "launched from " + without_template_arguments(launch.function);
        return {launch.file.empty(), launch};
    }
    // Only the outermost frames may be hidden here, since others would leave a gap in the numbers.
    if (region && (name == "clone3" || name == "clone")) {
        return {.hidden = true};
    }
    if (frame.level == 0 && is_agents_stop(frame)) {
        return {.shown_as = gdb::Place{name_of_agents_stop(frame)}, .is_bare = true};
    }
    if (name == "__morestack") {
        return {.shown_as = gdb::Place{"<launch>"}, .is_bare = true};
    }
    if (const auto item = agent_.work_item(); item && fast_copy && frame.pc == fast_copy->pc) {
        gdb::Place place = loop_.value_or(gdb::Place{});
        place.function = item->kernel + " [optimised]";
        return {.shown_as = place, .is_bare = true};
    }
    if (region && is_outlined(name) && !hides(frame)) {
        return {.shown_as = gdb::Place{region->launch.name.text()}};
    }
    if (name.empty()) {
        return {.shown_as = gdb::Place{"??"}};
    }
    const bool too_long = is_sycl_header(frame.place.file) || name.size() > 80;
    return {.shown_as = gdb::Place{too_long ? without_template_arguments(name) : name}};
}

} // namespace offload::plugin
