#include "client/options.h"

#include "server/common/error.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

namespace offload::client {

namespace {

using preflight::DeviceChoice;
using preflight::StopChoice;

constexpr const char* debug_footer = R"(Everything after PROGRAM goes to the program.

gdb's own options, with their usual meaning:
  -batch  -ex COMMAND  -x FILE  -iex COMMAND  -ix FILE  -q  -nx  -nh  -tui  -tty DEVICE
  -return-child-result  -fullname  --interpreter NAME  --args

Other commands:
  gdb-offload preflight [PROGRAM]   check what kernel debugging needs on this machine)";

template <typename Choice>
void add_choice(CLI::App& app, const char* name, Choice& choice,
                const std::map<std::string, Choice>& names, const char* help) {
    Strings keys;
    std::ranges::transform(names, std::back_inserter(keys),
                           [](const auto& entry) { return entry.first; });
    app.add_option_function<std::string>(
           name, [&choice, names](const std::string& key) { choice = names.at(key); }, help)
        ->check(CLI::IsMember(keys));
}

void add_route_options(CLI::App& app, preflight::Request& request) {
    add_choice(
        app, "--device", request.device,
        {{"auto", DeviceChoice::automatic}, {"cpu", DeviceChoice::cpu}, {"gpu", DeviceChoice::gpu}},
        "What the program runs on (auto: the GPU if there is one)");
    add_choice(app, "--stop-on", request.stop_on,
               {{"auto", StopChoice::automatic},
                {"host", StopChoice::host},
                {"device", StopChoice::device}},
               "Where a GPU's kernels stop (auto: on the device if preflight passes)");
    app.add_option("--gdb", request.gdb, "The debugger to run")->type_name("PATH");
    app.add_option_function<std::string>(
           "--sysroot", [&](const std::string& path) { request.sysroot = path; },
           "Read /sys, /proc and /dev from this directory")
        ->type_name("DIR");
}

/// Returns the text to print if the words ask for help or the version.
std::optional<Text> parse(CLI::App& app, Strings words) {
    try {
        std::ranges::reverse(words);
        app.parse(words);
        return std::nullopt;
    } catch (const CLI::CallForHelp&) {
        return Text{app.help()};
    } catch (const CLI::CallForVersion& version) {
        return Text{std::string(version.what()) + "\n"};
    } catch (const CLI::ParseError& error) {
        throw Error(std::string(error.what()) + "; see " + app.get_name() + " --help");
    }
}

/// gdb takes its long options with one dash or two, which CLI11 cannot, and their order matters.
/// Moves them, and all that follows the program, into `options`. Returns the words that are ours.
Strings separate(const CLI::App& app, const Strings& words, DebugOptions& options) {
    static const Strings flags =
        split("batch batch-silent q quiet silent nx n nh nw tui fullname f return-child-result");
    static const Strings with_value = split("ex eval-command x command iex init-eval-command ix "
                                            "init-command interpreter i tty d directory");
    Strings ours;
    auto word = words.begin();
    const auto take_value = [&](Strings& into) {
        if (!contains(*word, "=")) {
            if (word + 1 == words.end()) {
                throw Error(*word + " needs a value; see gdb-offload --help");
            }
            into.push_back(*++word);
        }
    };
    for (; word != words.end() && word->starts_with('-'); ++word) {
        const std::string option = word->substr(0, word->find('='));
        const std::string name = option.substr(option.starts_with("--") ? 2 : 1);
        if (*word == "--" || name == "args") {
            ++word;
            break;
        }
        if (contains(flags, name) || contains(with_value, name)) {
            options.gdb_options.push_back(*word);
            if (contains(with_value, name)) {
                take_value(options.gdb_options);
            }
        } else if (const CLI::Option* known = app.get_option_no_throw(option)) {
            ours.push_back(*word);
            if (known->get_items_expected_max() > 0) {
                take_value(ours);
            }
        } else {
            throw Error("unknown option " + shell_quote(option) + "; see gdb-offload --help");
        }
    }
    if (word != words.end()) {
        options.request.program = *word;
        options.program_arguments.assign(word + 1, words.end());
    }
    return ours;
}

Options parse_debug(const Strings& words) {
    DebugOptions options;
    CLI::App app("Debugs a program's OpenCL and SYCL kernels in gdb.", "gdb-offload");
    app.footer(debug_footer);
    app.set_version_flag("--version", "gdb-offload " OFFLOAD_VERSION);
    add_route_options(app, options.request);
    Strings directories;
    app.add_option("--source-dir", directories, "Also look for kernel files here; may be repeated")
        ->type_name("DIR")
        ->allow_extra_args(false)
        ->check(CLI::ExistingDirectory.description(""));
    app.add_flag("--no-pose{false}", options.request.may_pose, "Never let the CPU pose as a GPU")
        ->disable_flag_override();
    app.add_flag("--all-launches", options.all_launches,
                 "Run every launch in the executor, breakpoint or not");
    Strings shown_in_help;
    app.add_option("PROGRAM", shown_in_help, "The program and its arguments")->type_name("");

    if (auto text = parse(app, separate(app, words, options))) {
        return *text;
    }
    // An editor names the program later, over MI.
    const bool for_editor = std::ranges::any_of(options.gdb_options, [](const std::string& word) {
        return word == "-i" || word.starts_with("-i=") ||
               contains(word.substr(0, 13), "-interpreter");
    });
    if (options.request.program.empty() && !for_editor) {
        throw Error("no program was given; usage: gdb-offload [OPTIONS] PROGRAM [ARGS...]");
    }
    for (const std::string& directory : directories) {
        options.source_directories.push_back(std::filesystem::canonical(directory));
    }
    return options;
}

Options parse_preflight(const Strings& words) {
    PreflightOptions options{.request = {.thorough = true}};
    CLI::App app("Checks what kernel debugging needs, and names the route that a run would take.",
                 "gdb-offload preflight");
    add_route_options(app, options.request);
    add_choice(app, "--format", options.json, {{"text", false}, {"json", true}},
               "The report's form");
    Strings program;
    std::string loaded;
    app.add_option("PROGRAM", program, "Check this program too")->type_name("");
    // For gdb's preflight command: the program to check if the user names none.
    app.add_option("--loaded-program", loaded)->group("");
    if (auto text = parse(app, words)) {
        return *text;
    }
    options.request.program = program.empty() ? loaded : program.front();
    return options;
}

} // namespace

Options parse_options(const Strings& words) {
    if (!words.empty() && words[0] == "preflight") {
        return parse_preflight({words.begin() + 1, words.end()});
    }
    return parse_debug(words);
}

} // namespace offload::client
