#include "gdb-plugin/executor/host/launcher.h"

#include "server/contracts/locations.h"

#include <csignal>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

namespace offload::plugin {

Launcher::Launcher(Agent& agent, Path run_directory)
    : agent_(agent), run_directory_(std::move(run_directory)) {
    gdb::before_command("run", [this] { return_to_launcher(); });
    gdb::on_gdb_exit([this] { end_launcher(); });
}

void Launcher::allow_hand_over() {
    try {
        if (child_ == 0 && file_exists(run_directory_)) {
            write_file(run_directory_ / run_file::launcher,
                       fmt::format("{} {}", gdb::process_id(), getpid()));
        }
    } catch (const Error& error) {
        gdb::say(error.what() + std::string(". gdb will not follow the program's children."));
    }
}

void Launcher::forbid_hand_over() const {
    std::filesystem::remove(run_directory_ / run_file::launcher);
}

bool Launcher::hand_over(const gdb::Stop& stop) {
    if (stop.signal != "SIG" + std::to_string(hand_over_signal)) {
        return false;
    }
    for (const Path& claim : list_directory(run_directory_)) {
        const std::string name = claim.filename();
        if (!name.starts_with(run_file::claim_prefix)) {
            continue;
        }
        child_ = static_cast<int>(
            parse_number(name.substr(std::string_view(run_file::claim_prefix).size())).value_or(0));
        launcher_ = gdb::process_id();
        inferior_ = gdb::selected_inferior();
        program_ = gdb::program_path();
        gdb::say(fmt::format(
            "that signal is ours: process {} ({}) is about to offload, so gdb moves there.", child_,
            printable(trim(try_read_file(fmt::format("/proc/{}/comm", child_)).value_or("")))));
        for (const std::string& command :
             {"handle " + stop.signal + " nopass", std::string("detach"), std::string("file"),
              "attach " + std::to_string(child_)}) {
            gdb::capture(command);
        }
        std::filesystem::remove(claim);
        agent_.note_hand_over();
        gdb::execute("continue");
        return true;
    }
    return false;
}

/// On exit, gdb would only detach from the child, so we kill the launcher's process group. If the
/// child has already ended, we wait for the launcher instead, since it may be cleaning up.
void Launcher::end_launcher() const {
    if (launcher_ == 0) {
        return;
    }
    if (gdb::program_process_id() == child_) {
        kill(-launcher_, SIGKILL);
    }
    waitpid(launcher_, nullptr, 0);
}

/// A new `run` has to start the launcher again, and not the child that gdb has moved to.
void Launcher::return_to_launcher() {
    if (launcher_ == 0 || gdb::selected_inferior() != inferior_) {
        return;
    }
    kill(-launcher_, SIGKILL);
    if (gdb::process_id() != 0) {
        gdb::capture("kill");
    }
    waitpid(launcher_, nullptr, 0);
    launcher_ = child_ = 0;
    gdb::capture(
        "file \"" +
        replace_all(replace_all(replace_all(program_, "\\", "\\\\"), "\"", "\\\""), "\n", "?") +
        "\"");
}

} // namespace offload::plugin
