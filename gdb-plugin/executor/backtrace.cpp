#include "gdb-plugin/executor/backtrace.h"

#include "server/common/kernel_interface.h"
#include "server/common/locations.h"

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

} // namespace

bool is_plumbing(const gdb::Frame& frame) {
    const std::string& function = frame.place.function;
    const bool sycl_wrapper =
        function.starts_with("_ZTS") || function.starts_with("typeinfo name for");
    return is_runtime_library(frame.library) || function.starts_with(entry_prefix) ||
           (frame.level > 0 && (sycl_wrapper || is_sycl_header(frame.place.file)));
}

bool is_users(const gdb::Frame& frame) {
    return frame.place.line != 0 && !is_plumbing(frame) && !is_library_header(frame.place.file) &&
           !contains(frame.library, "/libc.so");
}

Backtrace::Backtrace(const Agent& agent)
    : agent_(agent), switch_filter_(gdb::add_frame_filter(
                         [this](const gdb::Frame& frame) { return look(frame); })) {
    gdb::add_command(
        {"maintenance offload-skip-frames", "Pass the frames that `bt` hides, for `up` or `down`."},
        [this](const std::string& direction) { skip_plumbing(direction == "up"); });
    for (const std::string direction : {"up", "down"}) {
        gdb::execute(
            replace_all("define hook-@\nmaintenance offload-skip-frames @\nend", "@", direction));
    }
}

void Backtrace::update() const {
    switch_filter_(agent_.state().thread != 0);
}

gdb::FrameLook Backtrace::look(const gdb::Frame& frame) const {
    if (frame.place.function == "offload_start_alone") {
        // The launch had to wait, and the host has moved on; all that is left is where it was made.
        gdb::Place site = gdb::place_of(agent_.state().launch_site - 1);
        site.function = "launched from " + without_template_arguments(site.function);
        return {site.file.empty(), site};
    }
    if (is_plumbing(frame)) {
        return {.hidden = agent_.work_item().has_value()};
    }
    const std::string& name = frame.place.function;
    if (name.empty()) {
        return {.shown_as = gdb::Place{"??"}};
    }
    const bool too_long = is_sycl_header(frame.place.file) || name.size() > 80;
    return {.shown_as = gdb::Place{too_long ? without_template_arguments(name) : name}};
}

/// Selects the last hidden frame in that direction, so that gdb's own move lands on a visible one.
void Backtrace::skip_plumbing(bool upwards) const {
    if (!agent_.work_item()) {
        return;
    }
    const int from = gdb::selected_level();
    int below = from;
    const auto above = gdb::find_frame([&](const gdb::Frame& frame) {
        below = frame.level < from && !is_plumbing(frame) ? frame.level : below;
        return frame.level > from && !is_plumbing(frame);
    });
    if (upwards ? above.has_value() : below < from) {
        gdb::execute("select-frame level " +
                     std::to_string(upwards ? above->level - 1 : below + 1));
    }
}

} // namespace offload::plugin
