#include "server/contracts/finding.h"

#include "server/base/files.h"

#include <algorithm>
#include <sstream>

namespace offload {

namespace {

constexpr uint32_t context_lines = 3;
constexpr size_t max_line_bytes = 400;

constexpr std::array kinds{
#define OFFLOAD_FINDING_KIND(identifier, name, checks, sides, severity, summary)                   \
    KindInfo{name, summary, Checks::checks, sides, Severity::severity},
#include "server/contracts/finding_kinds.def"
#undef OFFLOAD_FINDING_KIND
};

template <typename Spell> std::string key_of(const Finding& finding, Spell spell) {
    Strings parts;
    const size_t sides = about(finding.kind).sides;
    for (size_t side = 0; side < std::min(sides, finding.locations.size()); ++side) {
        const Location& location = finding.locations[side];
        parts.push_back(location.kernel + "\n" + spell(location));
    }
    std::ranges::sort(parts);
    return about(finding.kind).name + ("\n" + join(parts, "\n"));
}

/// Shortens a path below the working directory to a relative one.
std::string short_path(const std::string& file) {
    std::error_code ignored;
    const std::string here = std::filesystem::current_path(ignored).string() + "/";
    return here.size() > 2 && file.starts_with(here) ? file.substr(here.size()) : file;
}

/// Drops a C++ name's return type, template arguments and parameters, which can fill a screen.
std::string bare_function_name(const std::string& function) {
    if (function.find_first_of("<(") == std::string::npos || function.starts_with('<')) {
        return function;
    }
    std::string name;
    int depth = 0;
    for (const char letter : replace_all(function, "(anonymous namespace)::", "")) {
        const bool is_operator =
            depth == 0 && contains(name.substr(name.rfind(':') + 1), "operator");
        if (letter == '(' || (letter == '<' && !is_operator)) {
            ++depth;
        } else if (depth > 0) {
            depth -= letter == ')' || letter == '>' ? 1 : 0;
        } else {
            name += letter;
        }
    }
    name = replace_all(name, " const", "");
    name += name.ends_with("operator") ? "()" : "";
    const size_t library = std::min(name.find(" in "), name.size());
    return name.substr(name.substr(0, library).rfind(' ') + 1);
}

/// The build's options, and the host's stack unless the first location already shows all of it.
std::string describe_circumstances(const Finding& finding) {
    // The outermost calls are shown too, since in a deep library only those are the user's.
    constexpr size_t calls_at_each_end = 7;
    std::string text;
    if (!finding.build_options.empty()) {
        text += "  built with " + printable(finding.build_options) + "\n";
    }
    const std::vector<Place>& stack = finding.host_stack;
    const bool on_host = !finding.locations.empty() && finding.locations[0].kernel.empty();
    if (on_host && stack.size() <= 1 + finding.locations[0].callers.size() +
                                       (finding.locations[0].callee.empty() ? 0 : 1)) {
        return text;
    }
    for (size_t index = 0; index < stack.size(); ++index) {
        if (index == calls_at_each_end && stack.size() > (2 * calls_at_each_end) + 1) {
            index = stack.size() - calls_at_each_end;
            text += "    ... " + count_of(index - calls_at_each_end, "more call") + "\n";
        }
        const char* first = on_host ? "  in " : "  launched by ";
        text +=
            (index == 0 ? first : "    called by ") + printable(describe_call(stack[index])) + "\n";
    }
    return text;
}

} // namespace

const KindInfo& about(FindingKind kind) {
    return kinds.at(static_cast<size_t>(kind));
}

std::optional<FindingKind> kind_named(std::string_view name) {
    const auto* found = std::ranges::find(kinds, name, &KindInfo::name);
    return found == kinds.end() ? std::nullopt
                                : std::optional(static_cast<FindingKind>(found - kinds.begin()));
}

std::string name_of(Checks checks) {
    return checks == Checks::bounds
               ? "bounds"
               : std::array{"none", "memory", "races", "all"}.at(static_cast<size_t>(checks));
}

std::optional<Checks> checks_named(std::string_view name) {
    for (const Checks checks : {Checks::bounds, Checks::memory, Checks::races, Checks::all}) {
        if (name_of(checks) == name) {
            return checks;
        }
    }
    return std::nullopt;
}

std::string Location::source() const {
    const size_t index = place.line - context_line;
    return index < context.size() ? std::string(trim(context[index])) : "";
}

void add_context(Location& location) {
    const uint32_t line = location.place.line;
    std::error_code ignored;
    // A #line directive may name anything, such as /dev/stdin.
    if (line == 0 || !location.context.empty() ||
        !std::filesystem::is_regular_file(location.place.file, ignored)) {
        return;
    }
    std::istringstream text(try_read_file(location.place.file).value_or(""));
    location.context_line = line - std::min(context_lines, line - 1);
    uint32_t number = 0;
    for (std::string each; number < line + context_lines && std::getline(text, each);) {
        if (++number >= location.context_line) {
            location.context.push_back(each.substr(0, std::min(each.find('\r'), max_line_bytes)));
        }
    }
}

std::string Finding::identity() const {
    return key_of(*this, [](const Location& at) {
        const auto spell = [](const Place& place) {
            return place.file + ":" + std::to_string(place.line) + " " +
                   (place.file.empty() ? place.function : "");
        };
        // Programs often wrap their API calls, so the wrapper's caller is part of the key.
        return spell(at.place) + (at.callers.empty() ? "" : spell(at.callers[0]));
    });
}

std::string Finding::fingerprint() const {
    return key_of(*this, [](const Location& at) {
        const std::string source = at.source();
        return Path(at.place.file).filename().string() + " " +
               (source.empty() ? at.place.function : join(split(source), " ")) +
               (at.callers.empty() ? "" : " " + at.callers[0].function);
    });
}

std::string describe(const Place& place) {
    if (place.file.empty()) {
        return (place.function.empty() ? "an unknown place" : place.function) + " (no debug info)";
    }
    return short_path(place.file) + ":" + std::to_string(place.line);
}

std::string describe_call(const Place& place) {
    const std::string name = bare_function_name(place.function);
    if (place.file.empty()) {
        return describe(Place{.function = name});
    }
    return (name.empty() ? "" : name + " at ") + describe(place);
}

std::string format_id(const std::array<uint64_t, 3>& id) {
    return "(" + std::to_string(id[0]) + "," + std::to_string(id[1]) + "," + std::to_string(id[2]) +
           ")";
}

std::string format_ranks(const std::vector<uint32_t>& ranks) {
    Strings runs;
    for (size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
        while (last + 1 < ranks.size() && ranks[last + 1] == ranks[last] + 1) {
            ++last;
        }
        runs.push_back(std::to_string(ranks[first]) +
                       (last > first ? "-" + std::to_string(ranks[last]) : ""));
    }
    return join(runs, ", ");
}

std::string describe_origin(const std::string& annotation, const std::vector<uint32_t>& ranks) {
    const std::string noun = ranks.size() == 1 ? ", rank " : ", ranks ";
    return (annotation.empty() ? "" : ", site " + annotation) +
           (ranks.empty() ? "" : noun + format_ranks(ranks));
}

std::string describe(const Finding& finding, bool colour) {
    const auto paint = [&](const char* code, const std::string& text) {
        return colour ? "\033[" + (code + ("m" + printable(text))) + "\033[0m" : printable(text);
    };
    std::string text = paint("1;31", finding.id + " " + about(finding.kind).name);
    if (!finding.locations.empty()) {
        text += ": " + paint("1", describe(finding.locations[0].place));
    }
    if (!finding.kernel.empty()) {
        text += ", kernel " + printable(finding.kernel) +
                (finding.launch != 0 ? ", launch " + std::to_string(finding.launch) : "");
    }
    text += printable(describe_origin(finding.annotation, finding.ranks));
    text += "\n  " + printable(finding.message) + "\n";
    for (const Location& location : finding.locations) {
        text += "  " + printable(location.role + " at " + describe(location.place));
        if (location.work_item) {
            text += " by work-item " + format_id(*location.work_item);
        }
        if (!location.kernel.empty() && location.kernel != finding.kernel) {
            text += " in kernel " + printable(location.kernel);
        }
        for (const Place& caller : location.callers) {
            text += ", from " + printable(describe(caller));
        }
        text += "\n";
        if (const std::string source = location.source(); !source.empty()) {
            text += "      " + paint("36", source) + "\n";
        }
    }
    text += describe_circumstances(finding);
    if (finding.count > 1) {
        text += "  It happened " + std::to_string(finding.count) + " times.\n";
    }
    return text + "  " + printable(finding.advice) + "\n";
}

} // namespace offload
