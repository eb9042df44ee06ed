#include "client/parsing.h"

#include "server/capture/file.h"
#include "server/contracts/locations.h"

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

namespace offload::client {

namespace {

constexpr const char* capture_footer =
    R"(The file holds the kernel's source and the program's data.
Exit status: 0 captured, 1 usage, 2 internal error; plus 4 if the program failed,
and 16 if no whole capture was made.)";

constexpr const char* replay_footer =
    R"(A replay runs the code in the file, so open only captures that you trust.
Exit status: 0 the same result, 1 usage or a bad file, 2 internal error, 4 if the kernel
crashed, 8 if a buffer differs, and 16 if there is no result to compare an edit with.)";

/// A replay is a run of our own program, which takes the file as its first argument.
void choose_replay(LaunchOptions& launch, const Path& file) {
    if (!launch.request.program.empty()) {
        throw Error("--replay takes the place of a program, so leave out " +
                    shell_quote(launch.request.program));
    }
    capture::Reader(file).verify();
    launch.request.program = helper_path(replay_program);
    launch.arguments = {std::filesystem::absolute(file)};
}

CLI::Option* add_sources(CLI::App& app, LaunchOptions& launch) {
    return add_list(app, "--source", "FILE",
                    "Replay with this OpenCL C in place of the captured file; may be repeated",
                    [&launch](const std::string& file) {
                        launch.arguments.insert(launch.arguments.end(),
                                                {"--source", std::filesystem::absolute(file)});
                    })
        ->check(CLI::ExistingFile.description(""));
}

} // namespace

void add_replay_options(CLI::App& app, LaunchOptions& launch) {
    CLI::Option* replay =
        app.add_option_function<std::string>(
               "--replay", [&launch](const std::string& file) { choose_replay(launch, file); },
               "Run the launch in this capture, in place of a program")
            ->type_name("FILE");
    add_sources(app, launch)->needs(replay);
}

Options parse_capture(const Strings& words) {
    CaptureOptions options;
    options.launch.request.purpose = preflight::Purpose::check;
    CLI::App app("Runs a program, and saves its first selected launch in a file that needs neither "
                 "the program nor a driver.",
                 "gdb-offload capture");
    app.footer(capture_footer);
    add_path(app, "--output", options.output, "FILE", "Write the capture here")->required();
    add_launch_options(app, options.launch);
    add_selection(app, options.analysis);
    // Of those options, a capture takes only the ones that choose a launch.
    for (const char* name : {"--checks", "--numeric", "--trap-host", "--sample-groups"}) {
        app.remove_option(app.get_option(name));
    }
    add_path(app, "--result-dir", options.result_directory, "DIR",
             "Keep the run's folder here, so that `gdb-offload control` can find it");
    if (auto text = parse(app, separate(app, words, options.launch, nullptr))) {
        return *text;
    }
    if (options.launch.request.program.empty()) {
        throw Error("no program was given; usage: gdb-offload capture [OPTIONS] --output FILE -- "
                    "PROGRAM [ARGS...]");
    }
    if (options.analysis.launch_count == 0) {
        throw Error("--launch-count 0 leaves no launch to capture");
    }
    return options;
}

Options parse_replay(const Strings& words) {
    ReplayOptions options;
    options.launch.request.purpose = preflight::Purpose::check;
    CLI::App app(
        "Runs a captured launch, and says how each buffer differs from the captured result.",
        "gdb-offload replay");
    app.footer(replay_footer);
    app.add_option_function<std::string>(
           "FILE", [&](const std::string& file) { choose_replay(options.launch, file); },
           "The capture")
        ->type_name("")
        ->required();
    CLI::Option* source = add_sources(app, options.launch);
    CLI::Option* save = add_path(app, "--save", options.save_directory, "DIR",
                                 "Save each buffer's result here, as NAME.npy");
    add_path(app, "--extract", options.extract_directory, "DIR",
             "Only write the capture's source files here, for editing")
        ->excludes(source)
        ->excludes(save);
    const std::optional<Text> text = parse(app, words);
    return text ? Options(*text) : options;
}

} // namespace offload::client
