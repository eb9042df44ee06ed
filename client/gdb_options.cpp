#include "client/gdb_options.h"

#include "server/base/process.h"

#include <algorithm>
#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

namespace offload::client {

namespace {

/// Each entry lists one option's spellings, with the full name first.
const Strings gdb_flags{"batch",      "batch-silent", "quiet q silent", "nx n",
                        "nh",         "nowindows nw", "windows w",      "tui",
                        "fullname f", "readnow r",    "readnever",      "return-child-result",
                        "write",      "statistics",   "configuration"};
const Strings gdb_options_with_value{"eval-command ex",
                                     "command x",
                                     "init-eval-command iex",
                                     "init-command ix",
                                     "early-init-eval-command eiex",
                                     "early-init-command eix",
                                     "interpreter i ui",
                                     "tty t",
                                     "directory d",
                                     "data-directory D",
                                     "pid p",
                                     "core c",
                                     "cd",
                                     "exec e",
                                     "symbols s",
                                     "se",
                                     "annotate",
                                     "baud b",
                                     "l"};

/// Calls `visit` with each option's full name and its words: the option, and any separate value.
template <typename Visit> void for_each_gdb_option(const Strings& options, const Visit& visit) {
    for (auto word = options.begin(); word != options.end();) {
        const GdbOption option = find_gdb_option(*word).value_or(GdbOption{});
        const bool has_next =
            option.takes_value && !contains(*word, "=") && word + 1 != options.end();
        const auto end = word + (has_next ? 2 : 1);
        visit(option.name, Strings(word, end));
        word = end;
    }
}

std::string value_in(const Strings& words) {
    return words.size() > 1 ? words[1] : words[0].substr(words[0].find('=') + 1);
}

bool is_core_file(const Path& path) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored)) {
        return false;
    }
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    Elf64_Ehdr header{};
    return read(file.get(), &header, sizeof header) == sizeof header &&
           std::equal(header.e_ident, header.e_ident + SELFMAG, ELFMAG) && header.e_type == ET_CORE;
}

bool is_process_of(const std::string& id, const Path& program) {
    std::error_code ignored;
    return parse_number(id) &&
           std::filesystem::equivalent(Path("/proc") / id / "exe", program, ignored);
}

} // namespace

std::optional<GdbOption> find_gdb_option(const std::string& word) {
    const std::string option = word.substr(0, word.find('='));
    if (!option.starts_with('-')) {
        return std::nullopt;
    }
    const std::string name = option.substr(option.starts_with("--") ? 2 : 1);
    std::vector<GdbOption> abbreviated;
    for (const bool takes_value : {false, true}) {
        for (const std::string& entry : takes_value ? gdb_options_with_value : gdb_flags) {
            const Strings spellings = split(entry);
            if (contains(spellings, name)) {
                return GdbOption{spellings[0], takes_value};
            }
            if (spellings[0].starts_with(name)) {
                abbreviated.push_back({spellings[0], takes_value});
            }
        }
    }
    return abbreviated.size() == 1 ? std::optional(abbreviated[0]) : std::nullopt;
}

bool has_gdb_option(const Strings& options, const std::string& name) {
    bool found = false;
    for_each_gdb_option(options,
                        [&](const std::string& each, const Strings&) { found |= each == name; });
    return found;
}

bool speaks_mi(const Strings& options) {
    bool found = false;
    for_each_gdb_option(options, [&](const std::string& name, const Strings& words) {
        found = name == "interpreter" ? value_in(words).starts_with("mi") : found;
    });
    return found;
}

bool gdb_needs_no_program(const Strings& options) {
    // An editor gives -interpreter or -tty, and names the program later. So may a command.
    return std::ranges::any_of(
        split("interpreter tty pid core exec se command eval-command configuration"),
        [&](const std::string& name) { return has_gdb_option(options, name); });
}

Path take_gdb_directory(Strings& options) {
    if (!has_gdb_option(options, "cd")) {
        return {};
    }
    Path directory;
    Strings kept;
    for_each_gdb_option(options, [&](const std::string& name, Strings words) {
        if (name == "cd") {
            directory = value_in(words);
            return;
        }
        // gdb reads these files before it changes directory.
        if (name.ends_with("init-command") && !value_in(words).starts_with('~')) {
            words = {"-" + name, std::filesystem::current_path() / value_in(words)};
        }
        kept.insert(kept.end(), words.begin(), words.end());
    });
    options = std::move(kept);
    if (directory.native().starts_with("~/")) {
        return environment_value("HOME").value_or("") + directory.native().substr(1);
    }
    return directory;
}

Strings with_target_as_option(const Strings& words, const Strings& arguments, Strings options) {
    if (arguments.empty()) {
        return words;
    }
    const auto program = words.end() - static_cast<ptrdiff_t>(arguments.size()) - 1;
    if (program != words.begin() && contains(Strings{"--", "-args", "--args"}, *(program - 1))) {
        return words;
    }
    const Path directory = take_gdb_directory(options);
    const Path file = file_exists(directory / *program) ? directory / *program
                                                        : find_program(*program).value_or("");
    const std::string named = find_gdb_option(arguments[0]).value_or(GdbOption{}).name;
    const bool is_joined = contains(arguments[0], "=") || arguments.size() == 1;
    const std::string target =
        named.empty() ? arguments[0] : value_in(is_joined ? Strings{arguments[0]} : arguments);
    const std::string kind = is_core_file(directory / target) ? "core"
                             : is_process_of(target, file)    ? "pid"
                                                              : "";
    if (kind.empty() || (!named.empty() && named != kind)) {
        return words;
    }
    Strings result(words.begin(), program);
    if (named.empty()) {
        result.push_back("-" + kind);
    }
    result.insert(result.end(), arguments.begin(), arguments.end());
    result.push_back(*program);
    return result;
}

} // namespace offload::client
