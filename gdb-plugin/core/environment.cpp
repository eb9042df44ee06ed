#include "gdb-plugin/core/environment.h"

#include "gdb-plugin/gdb/gdb.h"
#include "server/contracts/locations.h"

#include <utility>

namespace offload::plugin {

namespace {

constexpr const char* preloads_variable = "LD_PRELOAD";
constexpr const char* layers_variable = "OPENCL_LAYERS";

void set_for_program(const std::string& name, const std::optional<std::string>& value) {
    // Given an empty value, `set environment` would print a remark about it, so we unset the
    // variable instead.
    gdb::capture(value && !value->empty() ? "set environment " + name + "=" + *value
                                          : "unset environment " + name);
}

/// Puts `links` at the end of an LD_PRELOAD list. They are the links in the run's directory through
/// which our libraries are preloaded.
std::string with_preloads(const std::string& list, const Strings& links) {
    Strings all = split(list, " :");
    std::erase_if(all, [&](const std::string& entry) { return contains(links, entry); });
    all.insert(all.end(), links.begin(), links.end());
    return join(all, ":");
}

/// Used when the program was named on our command line. If the user has since set their own layers
/// or preloads in gdb, this adds ours to them again.
void keep_our_libraries(const Path& run_directory) {
    EnvironmentChanges now = program_environment();
    Strings links = split(environment_value(preloads_variable).value_or(""), " :");
    std::erase_if(links, [&](const Path& entry) { return entry.parent_path() != run_directory; });
    if (const auto list = now[preloads_variable]; list && !links.empty()) {
        set_for_program(preloads_variable, with_preloads(*list, links));
    }
    if (const auto list = now[layers_variable]) {
        set_for_program(layers_variable, with_agent_layer(*list));
    }
    // A list of Level Zero drivers that the user has set in gdb would bypass the adapter.
    const char* drivers = "ZE_ENABLE_ALT_DRIVERS";
    if (contains(environment_value(drivers).value_or(""), level_zero_library) &&
        !contains(now[drivers].value_or(""), level_zero_library)) {
        gdb::say("Level Zero kernels will not stop, since ZE_ENABLE_ALT_DRIVERS was changed in "
                 "gdb. Set it before you start gdb-offload.");
    }
}

/// Used when the program is named only after gdb has started. It asks preflight for the environment
/// that our command would have set for that program.
class LateEnvironment {
public:
    LateEnvironment(Path run_directory, std::string options)
        : run_directory_(std::move(run_directory)), options_(std::move(options)) {}

    void prepare() {
        const std::string program = gdb::program_path();
        if (program.empty() || std::pair(program, program_environment()) == prepared_) {
            return;
        }
        undo();
        restore_own_variables();
        const Outcome outcome = run(preflight_command(program));
        if (!outcome.succeeded()) {
            gdb::print(outcome.errors);
            return gdb::say("the program is started anyway, but its kernels may not stop.");
        }
        apply(read_answer(outcome.output));
        prepared_ = {program, program_environment()};
    }

private:
    struct Change {
        std::optional<std::string> before;
        std::optional<std::string> after;
    };

    /// Undoes our changes for the last program, which may not suit the next. A variable that the
    /// user has changed since keeps the user's value.
    void undo() {
        EnvironmentChanges now = program_environment();
        for (const auto& [name, change] : std::exchange(changes_[gdb::selected_inferior()], {})) {
            if (now[name] == change.after) {
                set_for_program(name, change.before);
            }
        }
    }

    /// The `env` of a DAP launch replaces the whole environment, which removes our variables.
    static void restore_own_variables() {
        for (const auto& [name, value] : program_environment()) {
            if (!value && name.starts_with("GDB_OFFLOAD_")) {
                set_for_program(name, environment_value(name.c_str()));
            }
        }
    }

    [[nodiscard]] Command preflight_command(const std::string& program) const {
        Command command{.words = split("preflight --environment --stop-on host " + options_),
                        .environment = program_environment()};
        command.words.insert(command.words.begin(), command_path());
        command.words.insert(command.words.end(),
                             {"--gdb", std::filesystem::read_symlink("/proc/self/exe"),
                              "--loaded-program", program});
        // Preflight finds our tools and cache through these, so it keeps gdb's values for them.
        for (const char* name : {"PATH", "HOME", "XDG_CACHE_HOME"}) {
            command.environment.erase(name);
        }
        return command;
    }

    /// Each line of preflight's answer is NAME=VALUE, a bare NAME to unset, or PRELOAD=PATH.
    [[nodiscard]] EnvironmentChanges read_answer(const std::string& answer) const {
        EnvironmentChanges wanted;
        Strings links;
        for (const std::string& line : split(answer, "\n")) {
            const size_t equals = line.find('=');
            const std::string name = line.substr(0, equals);
            const std::string value = equals == std::string::npos ? "" : line.substr(equals + 1);
            if (name == "PRELOAD") {
                std::error_code exists;
                std::filesystem::create_symlink(
                    value, links.emplace_back(run_directory_ / Path(value).filename()), exists);
            } else {
                wanted[name] = value.empty() ? std::nullopt : std::optional(value);
            }
        }
        if (!links.empty()) {
            wanted[preloads_variable] =
                with_preloads(program_environment()[preloads_variable].value_or(""), links);
        }
        return wanted;
    }

    void apply(const EnvironmentChanges& wanted) {
        EnvironmentChanges now = program_environment();
        for (const auto& [name, value] : wanted) {
            changes_[gdb::selected_inferior()][name] = {now[name], value};
            set_for_program(name, value);
        }
    }

    Path run_directory_;
    std::string options_;
    std::pair<std::string, EnvironmentChanges> prepared_;
    std::map<int, std::map<std::string, Change>> changes_; ///< By inferior, and then by name.
};

} // namespace

EnvironmentChanges program_environment() {
    EnvironmentChanges changes;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string setting = *entry;
        changes[setting.substr(0, setting.find('='))] = std::nullopt;
    }
    for (const std::string& setting : split(gdb::capture("show environment"), "\n")) {
        if (const size_t equals = setting.find('='); equals != std::string::npos) {
            changes[setting.substr(0, equals)] = setting.substr(equals + 1);
        }
    }
    return changes;
}

void prepare_environment_at_each_start(const Path& run_directory) {
    std::function<void()> prepare = [=] { keep_our_libraries(run_directory); };
    if (const std::optional<std::string> options = environment_value(variable::late_options)) {
        prepare = [late = std::make_shared<LateEnvironment>(run_directory, *options)] {
            late->prepare();
        };
    }
    // MI's -exec-run and DAP's launch go through these commands too.
    for (const char* command : {"run", "start", "starti"}) {
        gdb::before_command(command, prepare);
    }
}

} // namespace offload::plugin
