#include "client/options.h"

#include "client/gdb_options.h"
#include "client/inspector.h"
#include "client/parsing.h"
#include "server/base/error.h"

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
  -p PID  -c CORE  -cd DIR  -d DIR  -return-child-result  --interpreter NAME  --args
and the others in gdb's help.

Other commands:
  gdb-offload preflight [PROGRAM]   check what kernel debugging needs on this machine
  gdb-offload check -- PROGRAM      find bugs in its kernels, unattended
  gdb-offload access -- PROGRAM     show how its kernels use memory
  gdb-offload compare -- PROGRAM    compare its kernels' results with the device's
  gdb-offload control pause|resume|status|stop    steer any of those from elsewhere
  gdb-offload report                show their results again, in any format
  gdb-offload capture -- PROGRAM    save one launch in a file, to debug on any machine
  gdb-offload replay FILE           run that launch, perhaps edited, and say what changed
  gdb-offload suppress [ID...]      write rules that silence a check's findings)";

constexpr const char* check_footer =
    R"(Exit status: 0 clean, 1 usage, 2 internal error; plus 4 if the program failed,
8 for new findings, and 16 if no launch was checked or a selected one was skipped.)";

constexpr const char* access_footer =
    R"(Exit status: 0 done, 1 usage, 2 internal error; plus 4 if the program failed,
and 16 if no launch was analysed or a selected one was skipped.)";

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
    add_choice(app, "--device", request.device, device_choices(),
               "What the program runs on (auto: the GPU if there is one)");
    add_choice(app, "--stop-on", request.stop_on,
               {{"auto", StopChoice::automatic},
                {"host", StopChoice::host},
                {"device", StopChoice::device}},
               "Where a GPU's kernels stop (auto: on the device if preflight passes)");
    if (request.purpose != preflight::Purpose::check) {
        app.add_option("--gdb", request.gdb, "The debugger to run")->type_name("PATH");
    }
    app.add_option_function<std::string>(
           "--sysroot", [&](const std::string& path) { request.sysroot = path; },
           "Read /sys, /proc and /dev from this directory")
        ->type_name("DIR");
}

} // namespace

CLI::Option* add_path(CLI::App& app, const char* name, Path& path, const char* type,
                      const char* help) {
    return app
        .add_option_function<std::string>(
            name, [&path](const std::string& given) { path = given; }, help)
        ->type_name(type);
}

CLI::Option* add_list(CLI::App& app, const char* name, const char* type, const char* help,
                      const std::function<void(const std::string&)>& add) {
    return app
        .add_option_function<Strings>(
            name, [add](const Strings& all) { std::ranges::for_each(all, add); }, help)
        ->type_name(type)
        ->allow_extra_args(false);
}

void add_launch_options(CLI::App& app, LaunchOptions& launch) {
    add_route_options(app, launch.request);
    add_list(app, "--source-dir", "DIR", "Also look for kernel files here; may be repeated",
             [&](const std::string& directory) {
                 launch.source_directories.push_back(std::filesystem::canonical(directory));
             })
        ->check(CLI::ExistingDirectory.description(""));
    app.add_flag_callback(
           "--no-pose", [&launch] { launch.request.may_pose = false; },
           "Never let the CPU pose as a GPU")
        ->disable_flag_override();
    app.add_flag("--openmp", launch.request.openmp,
                 "The program starts another that has target regions");
    add_replay_options(app, launch);
    app.add_option("PROGRAM", "The program and its arguments")->type_name("")->expected(0, -1);
}

namespace {

void add_suppressions(CLI::App& app, Strings& files) {
    add_list(app, "--suppressions", "FILE",
             "Silence the findings that this file names; may be repeated",
             [&](const std::string& file) { files.push_back(std::filesystem::absolute(file)); });
}

Place parse_place(const std::string& text) {
    const size_t colon = text.rfind(':');
    const uint64_t line = parse_number(text.substr(colon + 1)).value_or(0);
    if (colon == std::string::npos || colon == 0 || line == 0 || line > UINT32_MAX) {
        throw Error("--select takes FILE:LINE, and " + shell_quote(text) + " is not that");
    }
    const Path file = Path(text.substr(0, colon)).lexically_normal();
    return {file.native().starts_with("..") ? std::filesystem::absolute(file).lexically_normal()
                                            : file,
            static_cast<uint32_t>(line)};
}

} // namespace

void add_selection(CLI::App& app, Analysis& analysis) {
    if (!analysis.traces) {
        add_choice(app, "--checks", analysis.checks,
                   {{"bounds", Checks::bounds},
                    {"memory", Checks::memory},
                    {"races", Checks::races},
                    {"all", Checks::all}},
                   "What to look for (default: all)");
        app.add_flag("--numeric", analysis.numeric,
                     "Also look for NaNs, overflows, bad conversions and shifts, and doubles");
        add_choice(
            app, "--trap-host", analysis.host_traps,
            {{"safe", HostTraps::safe}, {"always", HostTraps::always}, {"never", HostTraps::never}},
            "When to trap the host's accesses (default: safe)");
    }
    add_list(app, "--kernel", "GLOB", "Analyse only kernels of this name; may be repeated",
             [&](const std::string& glob) { analysis.kernels.push_back(glob); });
    app.add_option("--launch-skip", analysis.launch_skip, "Leave out the first N of those launches")
        ->type_name("N")
        ->check(CLI::NonNegativeNumber.description(""));
    app.add_option("--launch-count", analysis.launch_count, "Then analyse N launches")
        ->type_name("N")
        ->check(CLI::NonNegativeNumber.description(""));
    add_list(app, "--select", "FILE:LINE",
             "Analyse only the loop at this line of a kernel; may be repeated",
             [&](const std::string& text) { analysis.selections.push_back(parse_place(text)); });
    app.add_option("--sample-groups", analysis.sample_groups,
                   "Analyse only N work-groups of each launch")
        ->type_name("N")
        ->check(CLI::Range(int64_t{1}, INT64_MAX).description(""));
    app.add_option("--sub-group-size", analysis.sub_group_size,
                   "Run kernels with sub-groups of N work-items, unless they require a size")
        ->type_name("N")
        ->check(CLI::IsMember(split("1 2 4 8 16 32 64 128")).description(""));
    app.add_flag("--start-paused", analysis.start_paused,
                 "Wait for the program or `gdb-offload control` to resume");
    app.add_option("--executable-of-interest", analysis.executable,
                   "Of a launcher's processes, take only the one of this name")
        ->type_name("NAME");
}

namespace {

void refuse_numeric_bounds(const Analysis& analysis) {
    if (analysis.numeric && analysis.checks == Checks::bounds) {
        throw Error(
            "--checks bounds does not look at arithmetic; use --numeric with --checks memory");
    }
}

void add_result_directory(CLI::App& app, Path& directory) {
    add_path(app, "--result-dir", directory, "DIR",
             "Where results are kept (default: gdb-offload-results)");
}

void add_report_options(CLI::App& app, ReportOptions& options, bool has_findings) {
    add_result_directory(app, options.result_directory);
    std::map<std::string, Format> formats{{"text", Format::text},
                                          {"json", Format::json},
                                          {"xml", Format::xml},
                                          {"csv", Format::csv},
                                          {"html", Format::html}};
    if (has_findings) {
        formats["sarif"] = Format::sarif;
        formats["github"] = Format::github;
        add_suppressions(app, options.suppression_files);
        add_path(app, "--baseline", options.baseline, "PATH",
                 "Findings in this result directory or JSON report are not new");
    }
    add_choice(app, "--format", options.format, formats, "The report's form");
    add_path(app, "--output", options.output, "FILE", "Write the report here");
}

} // namespace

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

/// Splits the command line, because CLI11 cannot parse gdb's options: they take one dash or two,
/// and their order matters. gdb's options go to `for_gdb` unless that is null, and the program and
/// its arguments go to `launch`. Returns gdb-offload's own options.
Strings separate(const CLI::App& app, const Strings& words, LaunchOptions& launch,
                 Strings* for_gdb) {
    Strings ours;
    auto word = words.begin();
    const auto take_value = [&](Strings& into) {
        if (!contains(*word, "=")) {
            if (word + 1 == words.end()) {
                throw Error(*word + " needs a value; see " + app.get_name() + " --help");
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
        const CLI::Option* known = app.get_option_no_throw(option);
        if (for_gdb != nullptr && (name == "help" || name == "version")) {
            ours.push_back("--" + name);
        } else if (const auto gdbs = find_gdb_option(option);
                   gdbs && for_gdb != nullptr && known == nullptr) {
            for_gdb->push_back(*word);
            if (gdbs->takes_value) {
                take_value(*for_gdb);
            }
        } else if (known != nullptr) {
            ours.push_back(*word);
            if (known->get_items_expected_max() > 0) {
                take_value(ours);
            }
        } else {
            throw Error("unknown option " + shell_quote(option) + "; see " + app.get_name() +
                        " --help");
        }
    }
    if (word != words.end()) {
        launch.request.program = *word;
        launch.arguments.assign(word + 1, words.end());
    }
    return ours;
}

namespace {

Options parse_debug(const Strings& words) {
    DebugOptions options;
    CLI::App app(
        "Debugs a program's OpenCL, SYCL and Level Zero kernels and OpenMP target regions in gdb.",
        "gdb-offload");
    app.footer(debug_footer);
    app.set_version_flag("--version", "gdb-offload " OFFLOAD_VERSION);
    add_launch_options(app, options.launch);
    app.add_flag("--all-launches", options.all_launches,
                 "Run every launch in the executor, breakpoint or not");
    app.add_flag("--no-rerun", options.no_rerun, "Do not run the program again to explain a crash");
    bool check = false;
    app.add_flag("--check", check, "Check the kernels, and stop at each new finding");
    add_selection(app, options.analysis);
    add_suppressions(app, options.analysis.suppression_files);
    app.add_option("--finding", options.finding,
                   "Run the command of the latest check up to this finding")
        ->type_name("ID");
    add_result_directory(app, options.result_directory);

    DebugOptions typed;
    separate(app, words, typed.launch, &typed.gdb_options);
    const Strings meant = with_target_as_option(words, typed.launch.arguments, typed.gdb_options);
    if (auto text = parse(app, separate(app, meant, options.launch, &options.gdb_options))) {
        return *text;
    }
    if (options.launch.request.program.empty() && !gdb_needs_no_program(options.gdb_options) &&
        options.finding.empty()) {
        throw Error("no program was given; usage: gdb-offload [OPTIONS] PROGRAM [ARGS...]");
    }
    Analysis& analysis = options.analysis;
    refuse_numeric_bounds(analysis);
    if (check || analysis.checks != Checks::none || !options.finding.empty()) {
        analysis.checks = analysis.checks == Checks::none ? Checks::all : analysis.checks;
        options.launch.request.purpose = preflight::Purpose::debug_and_check;
        return options;
    }
    for (const char* name :
         {"--kernel", "--launch-skip", "--launch-count", "--select", "--sample-groups",
          "--start-paused", "--suppressions", "--result-dir", "--trap-host", "--numeric"}) {
        if (app.count(name) > 0) {
            throw Error(name + std::string(" needs --check or --finding"));
        }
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
    // The plugin passes these hidden options when an editor names the program after gdb has
    // started.
    app.add_flag("--environment", options.environment)->group("");
    app.add_flag("--no-pose{false}", options.request.may_pose)->group("");
    // The preflight command inside gdb passes the loaded program, which is checked if the user
    // names no other.
    app.add_option("--loaded-program", loaded)->group("");
    if (auto text = parse(app, words)) {
        return *text;
    }
    options.request.thorough = !options.environment;
    options.request.program = program.empty() ? loaded : program.front();
    return options;
}

void add_comparing(CLI::App& app, Analysis& analysis) {
    analysis.compares = true;
    app.name("gdb-offload compare");
    app.description(
        "Runs each launch on the device and in the executor, and compares the results.");
    // A comparison needs every write of the launch to be checked.
    for (const char* name : {"--checks", "--select", "--sample-groups", "--sub-group-size"}) {
        app.remove_option(app.get_option(name));
    }
    // A replay has no device to compare with.
    for (const char* name : {"--source", "--replay", "--capture"}) {
        app.remove_option(app.get_option(name));
    }
    app.add_option_function<uint64_t>(
           "--ulps", [&analysis](uint64_t ulps) { analysis.ulps = ulps; },
           "Let floats differ by N ULPs (default: as far as rounding can move each)")
        ->type_name("N")
        ->check(CLI::NonNegativeNumber.description(""));
}

Options parse_analysis(const Strings& words, bool traces, bool compares = false) {
    CheckOptions options{
        .analysis = {.checks = traces ? Checks::none : Checks::all, .traces = traces}};
    options.launch.request.purpose = preflight::Purpose::check;
    CLI::App app(
        traces
            ? "Runs a program, and reports how its OpenCL, SYCL and Level Zero kernels use memory."
            : "Runs a program, and reports the bugs in its offloaded code.",
        traces ? "gdb-offload access" : "gdb-offload check");
    app.footer(traces ? access_footer : check_footer);
    add_launch_options(app, options.launch);
    add_selection(app, options.analysis);
    app.add_option("--jobs", options.analysis.jobs,
                   "Run work-groups on N threads (default: as many cores as are of use)")
        ->type_name("N")
        ->check(CLI::Range(1, 1024).description(""));
    if (!traces) {
        add_path(app, "--capture", options.capture_directory, "DIR",
                 "Save the launch of each new finding here, as P1.launch and so on");
    }
    add_report_options(app, options.report, !traces);
    if (compares) {
        add_comparing(app, options.analysis);
    }
    // The plugin passes this hidden option when it runs a program again to explain a crash or a
    // hang.
    add_choice(app, "--diagnose", options.analysis.diagnoses,
               {{"crash", Symptom::crash}, {"hang", Symptom::hang}}, "");
    app.get_option("--diagnose")->group("");
    app.add_flag("--prefer-device", options.analysis.prefers_device)->group("");
    if (auto text = parse(app, separate(app, words, options.launch, nullptr))) {
        return *text;
    }
    if (options.launch.request.program.empty()) {
        throw Error("no program was given; usage: " + app.get_name() +
                    " [OPTIONS] -- PROGRAM [ARGS...]");
    }
    refuse_numeric_bounds(options.analysis);
    options.launch.request.checks_on_gpu = options.analysis.checks == Checks::bounds;
    return options;
}

Options parse_report(const Strings& words) {
    ReportOptions options;
    CLI::App app("Reports the latest run in a result directory, even one that was cut short.",
                 "gdb-offload report");
    app.footer(check_footer);
    add_report_options(app, options, true);
    const std::optional<Text> text = parse(app, words);
    return text ? Options(*text) : options;
}

Options parse_control(const Strings& words) {
    ControlOptions options;
    CLI::App app("Steers a check or an analysis that is going on.", "gdb-offload control");
    app.footer(
        "pause and resume take effect at the next launch. stop ends the program, and has the\n"
        "run report what it has collected.");
    add_result_directory(app, options.result_directory);
    add_choice(app, "ACTION", options.directive,
               {{"pause", Directive::pause},
                {"resume", Directive::resume},
                {"status", Directive::none},
                {"stop", Directive::stop}},
               "");
    app.get_option("ACTION")->required();
    const std::optional<Text> text = parse(app, words);
    return text ? Options(*text) : options;
}

Options parse_suppress(const Strings& words) {
    SuppressOptions options;
    CLI::App app("Writes rules that silence the findings of the latest run.",
                 "gdb-offload suppress");
    add_result_directory(app, options.result_directory);
    add_path(app, "--output", options.output, "FILE", "Add the rules to this file");
    app.add_option("ID", options.ids, "Only these findings, such as P1")->type_name("");
    const std::optional<Text> text = parse(app, words);
    return text ? Options(*text) : options;
}

} // namespace

const std::map<std::string, DeviceChoice>& device_choices() {
    static const std::map<std::string, DeviceChoice> choices{
        {"auto", DeviceChoice::automatic}, {"cpu", DeviceChoice::cpu}, {"gpu", DeviceChoice::gpu}};
    return choices;
}

std::string name_of(DeviceChoice choice) {
    return std::ranges::find_if(device_choices(),
                                [&](const auto& entry) { return entry.second == choice; })
        ->first;
}

Options parse_options(const Strings& words) {
    const Strings rest(words.begin() + (words.empty() ? 0 : 1), words.end());
    if (!words.empty() && words[0] == "preflight") {
        return parse_preflight(rest);
    }
    if (!words.empty() && words[0] == "report") {
        return parse_report(rest);
    }
    if (!words.empty() && words[0] == "suppress") {
        return parse_suppress(rest);
    }
    if (!words.empty() && (words[0] == "check" || is_inspector_option(words[0]))) {
        return parse_analysis(translate_inspector_options(words[0] == "check" ? rest : words),
                              false);
    }
    if (!words.empty() && words[0] == "access") {
        return parse_analysis(rest, true);
    }
    if (!words.empty() && words[0] == "compare") {
        return parse_analysis(rest, false, true);
    }
    if (!words.empty() && (words[0] == "capture" || words[0] == "replay")) {
        return words[0] == "capture" ? parse_capture(rest) : parse_replay(rest);
    }
    if (!words.empty() && words[0] == "control") {
        return parse_control(rest);
    }
    return parse_debug(words);
}

} // namespace offload::client
