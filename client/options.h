#pragma once

#include "client/reports/reports.h"
#include "server/preflight/facts/facts.h"
#include "server/results/control.h"

#include <variant>

namespace offload::client {

/// The program, and where it is to run.
struct LaunchOptions {
    preflight::Request request;
    Strings arguments;
    std::vector<Path> source_directories;
    bool announces_route = true;
};

struct DebugOptions {
    LaunchOptions launch;
    bool all_launches = false;
    bool no_rerun = false;
    Strings gdb_options; ///< In the order given.
    Analysis analysis;
    std::string finding;
    Path result_directory = default_result_directory;
};

struct ReportOptions {
    Path result_directory = default_result_directory;
    Format format = Format::text;
    Path output;
    Strings suppression_files;
    Path baseline;
};

/// For `check` and `access`.
struct CheckOptions {
    LaunchOptions launch;
    Analysis analysis;
    ReportOptions report;
    Path capture_directory; ///< If not empty, the launch of each new finding is saved there.
};

struct CaptureOptions {
    LaunchOptions launch;
    Analysis analysis;
    Path output;
    Path result_directory; ///< If it is empty, no results are kept.
};

struct ReplayOptions {
    LaunchOptions launch;
    Path save_directory;
    Path extract_directory;
};

struct SuppressOptions {
    Path result_directory = default_result_directory;
    Path output;
    Strings ids;
};

struct ControlOptions {
    Path result_directory = default_result_directory;
    Directive directive = Directive::none; ///< `none` asks for the status.
};

struct PreflightOptions {
    preflight::Request request;
    bool json = false;
    bool environment = false;
};

/// Text to print instead of running a command, such as the help or the version.
struct Text {
    std::string text;
};

using Options = std::variant<DebugOptions, PreflightOptions, CheckOptions, ReportOptions,
                             SuppressOptions, ControlOptions, CaptureOptions, ReplayOptions, Text>;

const std::map<std::string, preflight::DeviceChoice>& device_choices();
std::string name_of(preflight::DeviceChoice choice);

/// `words` is the command line after the command's own name. Throws Error for a bad one.
Options parse_options(const Strings& words);

} // namespace offload::client
