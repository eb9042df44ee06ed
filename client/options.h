#pragma once

#include "server/preflight/facts.h"

#include <variant>

namespace offload::client {

struct DebugOptions {
    preflight::Request request;
    bool all_launches = false;
    std::vector<Path> source_directories;
    Strings gdb_options; ///< In the order given.
    Strings program_arguments;
};

struct PreflightOptions {
    preflight::Request request;
    bool json = false;
};

/// Help or the version.
struct Text {
    std::string text;
};

using Options = std::variant<DebugOptions, PreflightOptions, Text>;

/// `words` is the command line after the command's own name. Throws Error for a bad one.
Options parse_options(const Strings& words);

} // namespace offload::client
