// The parts of which each command's parser is made.
#pragma once

#include "client/options.h"

#include <CLI/App.hpp>

namespace offload::client {

CLI::Option* add_path(CLI::App& app, const char* name, Path& path, const char* type,
                      const char* help);
/// Adds an option that may be repeated.
CLI::Option* add_list(CLI::App& app, const char* name, const char* type, const char* help,
                      const std::function<void(const std::string&)>& add);
void add_launch_options(CLI::App& app, LaunchOptions& launch);
void add_selection(CLI::App& app, Analysis& analysis);
/// Adds --replay and --source.
void add_replay_options(CLI::App& app, LaunchOptions& launch);

/// Returns the text to print if the words ask for help or the version.
std::optional<Text> parse(CLI::App& app, Strings words);
Strings separate(const CLI::App& app, const Strings& words, LaunchOptions& launch,
                 Strings* for_gdb);

Options parse_capture(const Strings& words);
Options parse_replay(const Strings& words);

} // namespace offload::client
