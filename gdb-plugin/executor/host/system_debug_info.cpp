#include "gdb-plugin/executor/host/system_debug_info.h"

#include "gdb-plugin/gdb/breakpoints.h"
#include "gdb-plugin/gdb/extensions.h"
#include "gdb-plugin/logic/location.h"
#include "server/base/files.h"

#include <algorithm>
#include <utility>

namespace offload::plugin {

namespace {

constexpr const char* folders_setting = "debug-file-directory";
/// So many breakpoints on lines add about half a second to a run.
constexpr int many_breakpoints = 16;

bool has_many_and_none_in_system() {
    int count = 0;
    for (const gdb::Breakpoint& breakpoint : gdb::breakpoints()) {
        const std::string file = breakpoint.is_code() ? file_in_spec(breakpoint.spec) : "";
        const bool is_kernels = file.ends_with(".cl");
        // After an earlier run, a breakpoint may still have its location in a library.
        const bool may_be_in_library =
            breakpoint.is_pending() ||
            std::ranges::any_of(breakpoint.locations, [](const auto& at) {
                return !gdb::library_at(at.address).empty();
            });
        if (breakpoint.is_code() && !breakpoint.scripted && !is_kernels && may_be_in_library) {
            return false;
        }
        count += file.empty() ? 0 : 1;
    }
    return count >= many_breakpoints;
}

bool is_installed() {
    return std::ranges::any_of(split(gdb::setting(folders_setting), ":"), [](const Path& folder) {
        return file_exists(folder / ".build-id");
    });
}

} // namespace

SystemDebugInfo::SystemDebugInfo() {
    for (const char* command : {"run", "start"}) {
        gdb::before_command(command, [this] { on_start(); });
    }
    gdb::on_stop([this](const gdb::Stop&) { reveal(); });
    gdb::on_process_end([this] { reveal(); });
}

void SystemDebugInfo::on_start() {
    reveal();
    is_left_out_ = gdb::inferior_count() == 1 && gdb::is_on("auto-solib-add") &&
                   has_many_and_none_in_system() && is_installed();
    if (!is_left_out_) {
        return;
    }
    gdb::say("this run does without the C library's debug info, which would be slow to search for "
             "so many breakpoints. To have it, run with fewer than " +
             std::to_string(many_breakpoints) + " and add the rest later.");
    // gdb reads the dynamic loader and libc by itself, before it tells us of any library.
    hide();
    gdb::run_later([this] {
        // The program could not be started.
        if (gdb::process_id() == 0) {
            reveal();
        }
    });
}

bool SystemDebugInfo::is_left_out(const std::string& library) const {
    const std::string name = Path(library).filename();
    return is_left_out_ && (name.starts_with("libc.so") || name.starts_with("libm.so"));
}

void SystemDebugInfo::hide() {
    if (!hidden_folders_) {
        hidden_folders_ = gdb::setting(folders_setting);
        gdb::execute(std::string("set ") + folders_setting + " /nonexistent");
    }
}

void SystemDebugInfo::reveal() {
    if (const auto folders = std::exchange(hidden_folders_, std::nullopt)) {
        gdb::execute(std::string("set ") + folders_setting + " " + *folders);
    }
}

} // namespace offload::plugin
