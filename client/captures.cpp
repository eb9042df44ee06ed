#include "client/captures.h"

#include "client/results/collector.h"
#include "client/supervisor.h"
#include "server/base/tell.h"
#include "server/capture/edit.h"
#include "server/capture/file.h"
#include "server/contracts/locations.h"

#include <fcntl.h>
#include <fmt/core.h>

namespace offload::client {

namespace {

/// How long the captured source of an unfinished launch may run. It may be one that never ends.
constexpr std::chrono::seconds time_for_original(20);

/// The ranks of a job would replace each other's file, so each gets its own.
Path output_for_rank(const Path& output) {
    const std::optional<Rank> rank = own_rank();
    return !rank || rank->count == 1
               ? output
               : output.parent_path() / fmt::format("{}-rank{}{}", output.stem().string(),
                                                    rank->number, output.extension().string());
}

/// Runs the program with its selected launches guarded by the memory checks.
Results run_guarded(Session& session, const LaunchOptions& launch, Analysis analysis,
                    const Path& result_directory) {
    analysis.checks = Checks::memory;
    analysis.host_traps = HostTraps::never;
    analysis.capturing.only_guards = true;
    RunRecord record{.command = {session.facts().program.path},
                     .directory = std::filesystem::current_path(),
                     .checks = analysis.checks,
                     .executable = analysis.executable,
                     .start_paused = analysis.start_paused};
    record.command.insert(record.command.end(), launch.arguments.begin(), launch.arguments.end());
    std::optional<Collector> collector;
    const Path run = result_directory.empty()
                         ? session.server().directory()
                         : collector.emplace(result_directory, record, Strings()).run();
    if (!collector) {
        write_run(run, record, {});
    }
    analysis.result_directory = run;
    session.ask_for(analysis);
    session.follow_children(run);
    const Ending ending = supervise({.words = record.command, .environment = session.environment()},
                                    session.server(), run, false);
    if (collector) {
        collector->record_ending(ending);
    }
    Results results = read_results(run, {}, ending);
    results.ending = ending;
    return results;
}

void explain_missing_capture(const Results& results) {
    for (const Skipped& skipped : results.skipped_kernels) {
        tell_user(printable(fmt::format("the launch of {} cannot be captured, because {}.",
                                        skipped.kernel, skipped.reason)));
    }
    for (const std::string& note : results.notes) {
        tell_user(printable(note));
    }
    tell_user(fmt::format(
        "nothing was captured; the program made {} of kernels.",
        count_of(results.checked + results.skipped + results.unselected + results.paused, "launch",
                 "launches")));
}

/// Returns whether the file has all that a replay needs.
bool describe_capture(const Path& path, const Results& results) {
    const capture::Reader file(path);
    const std::string name = shell_quote(std::filesystem::proximate(path));
    tell_user(fmt::format("captured {} in {}: {} of memory in a file of {}.",
                          file.capture().title(), name,
                          capture::format_size(file.capture().bytes()),
                          capture::format_size(std::filesystem::file_size(path))));
    if (!file.has_result()) {
        tell_user("the launch did not end, so the file holds its input and no result.");
    }
    const bool uses_host_memory =
        std::ranges::count(results.findings, FindingKind::host_pointer_on_device, &Finding::kind) >
        0;
    if (uses_host_memory) {
        tell_user("the kernel used the host's own memory, which no capture holds, so a replay will "
                  "go wrong there.");
    }
    const bool is_partial = results.damaged && file.has_result();
    for (const std::string& note : is_partial ? results.notes : Strings()) {
        tell_user(printable(note));
    }
    tell_user("to debug it: gdb-offload --replay " + name);
    return !uses_host_memory && !is_partial;
}

int extract(const capture::Capture& capture, const Path& directory) {
    make_output_directory(directory);
    const std::vector<capture::EditableFile> files = capture::editable_files(capture.recipe);
    for (const auto& [name, text] : files) {
        if (file_exists(directory / name) && try_read_file(directory / name) != text) {
            throw Error(shell_quote(directory / name) +
                        " is there already with other text; move it, or choose another folder");
        }
    }
    for (const auto& [name, text] : files) {
        capture::Draft draft(directory / name);
        draft.append(text);
        draft.publish();
        write_all(STDOUT_FILENO, (directory / name).string() + "\n");
    }
    if (files.empty()) {
        throw Error("the capture holds SPIR-V with no source files; build the program with -g");
    }
    return 0;
}

/// gdb captures a launch before it has ended. To see what an edit changes, this runs the captured
/// source first. Returns the capture to compare with.
Path with_result(const Path& file, const Path& scratch) {
    Path completed = scratch / "completed.launch";
    tell_user("the capture has no result, so its own source runs first to give one.");
    const Outcome outcome =
        run({.words = {command_path(), "capture", "--replay", file, "--output", completed},
             .time_limit = time_for_original});
    if (!outcome.succeeded() || !file_exists(completed)) {
        tell_user("that run " + outcome.describe() + ".");
        return file;
    }
    return completed;
}

/// What a finding of this kind depends on besides its launch; null if there is nothing.
const char* missing_from_capture(FindingKind kind) {
    switch (kind) {
    case FindingKind::kernel_race:
        return "another command";
    case FindingKind::host_race:
    case FindingKind::host_pointer_on_device:
        return "the host's own use of memory";
    default:
        return nullptr;
    }
}

/// Makes `to` another name for `from`, or a copy if it is on another disk.
void place_capture(const Path& from, const Path& to) {
    const Path interim = to.parent_path() / ("." + from.filename().string());
    if (link(from.c_str(), interim.c_str()) == 0) {
        const bool is_renamed = rename(interim.c_str(), to.c_str()) == 0;
        unlink(interim.c_str());
        if (is_renamed) {
            return;
        }
    }
    const Descriptor source(open(from.c_str(), O_RDONLY | O_CLOEXEC));
    capture::Draft draft(to);
    std::string piece(capture::piece_bytes, '\0');
    for (ssize_t count = 0; (count = read(source.get(), piece.data(), piece.size())) != 0;) {
        if (count < 0) {
            throw_errno("cannot read " + shell_quote(from));
        }
        draft.append({piece.data(), static_cast<size_t>(count)});
    }
    draft.publish();
}

} // namespace

void make_output_directory(const Path& directory) {
    std::error_code error;
    std::filesystem::create_directories(directory, error);
    if (error || access(directory.c_str(), W_OK | X_OK) != 0) {
        throw Error("cannot write in " + shell_quote(directory) + ": " +
                    (error ? error.message() : std::generic_category().message(errno)));
    }
}

int perform(const CaptureOptions& options) {
    const Path output = output_for_rank(
        std::filesystem::weakly_canonical(std::filesystem::absolute(options.output)));
    // A file that cannot be written is reported before the run, which may be long.
    static_cast<void>(capture::Draft(output));
    Session session(options.launch);
    Analysis analysis = options.analysis;
    analysis.launch_count = 1;
    analysis.capturing.file = output;
    const Results results =
        run_guarded(session, options.launch, analysis, options.result_directory);
    bool is_whole = false;
    if (file_exists(session.server().directory() / run_file::captured) && file_exists(output)) {
        is_whole = describe_capture(output, results);
    } else {
        explain_missing_capture(results);
    }
    if (results.ending->failed || results.ending->stopped) {
        tell_user("the program " + results.ending->description + ".");
    }
    return (results.ending->failed ? 4 : 0) + (is_whole ? 0 : 16);
}

int perform(const ReplayOptions& options) {
    LaunchOptions launch = options.launch;
    const Path path = launch.arguments.at(0);
    const capture::Reader file(path);
    if (!options.extract_directory.empty()) {
        return extract(file.capture(), options.extract_directory);
    }
    const bool is_edited = launch.arguments.size() > 1;
    if (!options.save_directory.empty()) {
        make_output_directory(options.save_directory);
        launch.arguments.insert(launch.arguments.end(),
                                {"--save", std::filesystem::absolute(options.save_directory)});
    }
    launch.announces_route = false;
    Session session(launch);
    const Path& scratch = session.server().directory();
    if (is_edited && !file.has_result() && file.capture().made_by == capture::Capture::Maker::gdb) {
        launch.arguments[0] = with_result(path, scratch);
    }
    const Results results = run_guarded(session, launch, {}, {});
    for (const Finding& finding : results.findings) {
        tell_user(printable(fmt::format(
            "the kernel has a fault, {} at {}; see gdb-offload check --replay.",
            about(finding.kind).name,
            finding.locations.empty() ? describe(Place{}) : describe(finding.locations[0].place))));
    }
    const auto status = parse_number(try_read_file(scratch / run_file::replay_status).value_or(""));
    if (!status) {
        tell_user("the replay " + results.ending->description +
                  "; to see where: gdb-offload --replay " +
                  shell_quote(std::filesystem::proximate(path)));
    }
    return static_cast<int>(status.value_or(4));
}

Strings deliver_captures(const Results& results, const Path& directory) {
    Strings saved;
    Strings lines;
    for (const Finding& finding : results.findings) {
        const std::string name =
            try_read_file(capture::capture_note_of(results.run, finding)).value_or("");
        const Path from = results.run / Path(name).filename();
        const Path to = directory / (finding.id + ".launch");
        try {
            if (name.empty() || !file_exists(from)) {
                lines.push_back(finding.id + (finding.launch == 0 || finding.kernel.empty()
                                                  ? " is not in a kernel, so it has no capture."
                                                  : " has no capture."));
                // An earlier run's file of that name would pass for this finding's.
                unlink(to.c_str());
                continue;
            }
            place_capture(from, to);
            saved.push_back(shell_quote(to));
            if (const char* missing = missing_from_capture(finding.kind)) {
                lines.push_back(
                    finding.id + " involves " + missing +
                    ", which is not in its capture. A replay will not find it as it is here.");
            }
        } catch (const Error& error) {
            lines.push_back(finding.id + " has no capture: " + error.what() + ".");
        }
    }
    for (const Path& file : list_directory(results.run)) {
        if (file.filename().string().starts_with(capture_prefix)) {
            unlink(file.c_str());
        }
    }
    if (!saved.empty()) {
        lines.push_back("captured " + join(saved, ", ") +
                        ". To stop there on any machine: gdb-offload --check --replay " + saved[0]);
    }
    return lines;
}

void prepare_gdb_for_captures(Command& gdb, const Session& session, const LaunchOptions& launch) {
    session.keep_programs();
    gdb.environment[variable::replays_sycl] = std::nullopt;
    if (!session.facts().program.replays || launch.arguments.empty()) {
        return;
    }
    const capture::Reader file(launch.arguments[0]);
    if (file.capture().kernel.starts_with("_Z")) {
        gdb.environment[variable::replays_sycl] = "1";
    }
    // gdb gives every program the same addresses, so a capture made under gdb would find its own
    // taken.
    if (file.capture().has_allocations()) {
        gdb.words.insert(gdb.words.end(), {"-iex", "set disable-randomization off"});
    }
}

} // namespace offload::client
