#include "client/descendants.h"

#include "server/contracts/escapes.h"
#include "server/contracts/locations.h"
#include "server/preflight/gather/gather.h"

#include <algorithm>
#include <sys/prctl.h>
#include <sys/wait.h>

namespace offload::client {

namespace {

Path proc_path(pid_t process, const char* name) {
    return Path("/proc") / std::to_string(process) / name;
}

std::string proc_text(pid_t process, const char* name) {
    return try_read_file(proc_path(process, name)).value_or("");
}

/// The fields of /proc/PID/stat from the state on. They follow the process's name, which may
/// contain any character.
Strings status_of(pid_t process) {
    const std::string stat = proc_text(process, "stat");
    return split(stat.substr(stat.rfind(')') + 1));
}

std::vector<pid_t> children_of(pid_t parent) {
    static const bool kernel_lists_them = file_exists("/proc/thread-self/children");
    std::vector<pid_t> children;
    for (const Path& entry :
         list_directory(kernel_lists_them ? proc_path(parent, "task") : Path("/proc"))) {
        for (const std::string& id : kernel_lists_them
                                         ? split(try_read_file(entry / "children").value_or(""))
                                         : Strings{entry.filename()}) {
            const auto child = static_cast<pid_t>(parse_number(id).value_or(0));
            const Strings status = kernel_lists_them ? Strings() : status_of(child);
            if (kernel_lists_them || (status.size() > 1 && status[1] == std::to_string(parent))) {
                children.push_back(child);
            }
        }
    }
    return children;
}

std::string executable_of(pid_t process) {
    std::error_code ignored;
    return std::filesystem::read_symlink(proc_path(process, "exe"), ignored);
}

bool has_runtime(const std::string& maps) {
    return contains(maps, "/libOpenCL") || contains(maps, "/libomptarget") ||
           contains(maps, "/libze_intel_gpu") || contains(maps, level_zero_library);
}

/// Whether a word of `text` is an offloading program, or a script that names one.
bool names_offloading_program(const std::string& text, const Path& directory, int depth = 2) {
    constexpr size_t max_script_bytes = 1 << 16;
    const Strings words = split(text, {" \t\r\n\"';&|()=,[]`\0", 17});
    return std::ranges::any_of(std::set(words.begin(), words.end()), [&](const std::string& word) {
        std::error_code error;
        const Path file = std::filesystem::is_regular_file(directory / word, error)
                              ? directory / word
                              : find_program(word).value_or("");
        if (word == "pyopencl" || preflight::is_offloading_program(file)) {
            return true;
        }
        return depth > 0 && std::filesystem::file_size(file, error) < max_script_bytes &&
               (is_executable(file) || file.extension() == ".sh" || file.extension() == ".py") &&
               names_offloading_program(try_read_file(file).value_or(""), directory, depth - 1);
    });
}

} // namespace

std::vector<pid_t> family_of(pid_t ancestor) {
    std::vector<pid_t> family{ancestor};
    for (size_t index = 0; index < family.size(); ++index) {
        std::ranges::copy(children_of(family[index]), std::back_inserter(family));
    }
    return family;
}

Descendants::Descendants(const Server& server, Path run) : server_(server), run_(std::move(run)) {
    std::ranges::copy(children_of(getpid()), std::inserter(inherited_, inherited_.end()));
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

std::vector<pid_t> Descendants::survey(pid_t program) {
    std::vector<pid_t> running;
    // A process that has just ended may have left us new orphans, so we list the children again
    // after reaping one.
    for (bool reaped = true; std::exchange(reaped, false);) {
        running.clear();
        for (const pid_t child : children_of(getpid())) {
            if (inherited_.contains(child)) {
                continue;
            }
            if (child != program && waitpid(child, nullptr, WNOHANG | __WALL) > 0) {
                reaped = true;
            } else {
                std::ranges::copy(family_of(child), std::back_inserter(running));
            }
        }
    }
    std::erase_if(followed_,
                  [&](const auto& entry) { return std::ranges::count(running, entry.first) == 0; });
    // A statically linked launcher cannot pass the follower on, so we inspect its children through
    // /proc.
    for (const pid_t process : running) {
        std::string& followed = followed_[process];
        const std::string executable = executable_of(process);
        if (followed == executable || unfollowed_.contains(process)) {
            continue;
        }
        const std::string maps = proc_text(process, "maps");
        if (contains(maps, escapes::follower_library)) {
            followed = executable;
        } else if (has_runtime(maps) && contains(maps, "[stack]")) {
            // The stack is listed last. Seeing it proves that an exit or an exec did not cut the
            // list short.
            unfollowed_[process] = join({{static_cast<char>(escapes::Cause::environment)},
                                         executable,
                                         proc_text(process, "cmdline")},
                                        {"\0", 1});
        }
    }
    return running;
}

bool Descendants::has_agent(pid_t process) const {
    return file_exists(server_.directory() / (run_file::agent_prefix + std::to_string(process)));
}

bool Descendants::may_offload(const std::vector<pid_t>& processes) const {
    return std::ranges::any_of(processes, [&](pid_t process) {
        const std::string maps = proc_text(process, "maps");
        const std::string command = proc_text(process, "cmdline");
        // A fork of a process that offloaded still maps the agent and the runtime, but that alone
        // does not mean that it offloads.
        const bool is_fork = contains(maps, agent_library) &&
                             (contains(maps, "/libOpenCL") || contains(maps, level_zero_library));
        return has_agent(process) || (has_runtime(maps) && !is_fork) ||
               names_offloading_program(
                   command.substr(std::min(command.find('\0'), command.size())),
                   proc_path(process, "cwd"));
    });
}

void Descendants::record_leftovers(const std::vector<pid_t>& left, Ending& ending) const {
    for (const auto& [process, mark] : unfollowed_) {
        try {
            if (!has_agent(process)) {
                write_file(escapes::mark_path(run_.c_str(), process).data(), mark);
            }
        } catch (const std::exception& error) {
            ending.notes.push_back("a process was not analysed, and " + std::string(error.what()));
            ending.incomplete = true;
        }
    }
    std::set<std::string> names;
    for (const pid_t process : left) {
        names.emplace(trim(proc_text(process, "comm")));
    }
    names.erase("");
    if (names.empty()) {
        return;
    }
    const bool matters = may_offload(left);
    ending.incomplete |= matters;
    ending.notes.push_back(
        "the program left " + join({names.begin(), names.end()}, ", ") + " running" +
        (matters ? ", which may offload from now on without being analysed. Have the program "
                   "wait for its children."
                 : ", with no sign of offloading. Nothing is analysed from now on."));
}

} // namespace offload::client
