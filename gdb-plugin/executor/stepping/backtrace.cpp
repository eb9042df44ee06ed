#include "gdb-plugin/executor/stepping/backtrace.h"

#include "server/contracts/kernel_interface.h"
#include "server/contracts/locations.h"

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

Backtrace::Backtrace(const Agent& agent, const Regions& regions)
    : agent_(agent), regions_(regions),
      switch_filter_(
          gdb::add_frame_filter([this](const gdb::Frame& frame) { return look(frame); })) {
    gdb::before_command("up", [this] { skip_hidden_frames(true); });
    gdb::before_command("down", [this] { skip_hidden_frames(false); });
}

void Backtrace::update() {
    region_of_thread_.clear();
    switch_filter_(agent_.state().thread != 0 || regions_.current());
}

const std::optional<RegionThread>& Backtrace::region() const {
    const auto [entry, fresh] = region_of_thread_.try_emplace(gdb::thread_id());
    return entry->second = fresh ? regions_.current() : entry->second;
}

bool Backtrace::hides(const gdb::Frame& frame) const {
    return region() ? region()->hides(frame) : is_runtime_frame(frame) && agent_.work_item();
}

gdb::FrameLook Backtrace::look(const gdb::Frame& frame) const {
    // The host's frames are not on this stack, because the host has moved on or is another thread.
    // So we show the outermost frame as the line that made the launch.
    if (frame.place.function == (region() ? "start_thread" : "offload_start_alone")) {
        gdb::Place launch = gdb::place_of(
            (region() ? region()->launch.return_address : agent_.state().launch_call) - 1);
        launch.function = "launched from " + without_template_arguments(launch.function);
        return {launch.file.empty(), launch};
    }
    if (region() && is_outlined(frame.place.function) && !hides(frame)) {
        return {.shown_as = gdb::Place{region()->launch.name.text()}};
    }
    if (is_runtime_frame(frame) || hides(frame)) {
        return {.hidden = hides(frame)};
    }
    const std::string& name = frame.place.function;
    if (name.empty()) {
        return {.shown_as = gdb::Place{"??"}};
    }
    const bool too_long = is_sycl_header(frame.place.file) || name.size() > 80;
    return {.shown_as = gdb::Place{too_long ? without_template_arguments(name) : name}};
}

/// Selects the last hidden frame in the given direction, so that gdb's own `up` or `down` then
/// lands on a visible frame.
void Backtrace::skip_hidden_frames(bool upwards) const {
    if (!agent_.work_item() && !regions_.current()) {
        return;
    }
    const int from = gdb::selected_level();
    int below = from;
    const auto above = gdb::find_frame([&](const gdb::Frame& frame) {
        below = frame.level < from && !hides(frame) ? frame.level : below;
        return frame.level > from && !hides(frame);
    });
    if (upwards ? above.has_value() : below < from) {
        gdb::execute("select-frame level " +
                     std::to_string(upwards ? above->level - 1 : below + 1));
    }
}

} // namespace offload::plugin
