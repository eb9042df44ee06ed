#include "server/agent/openmp/gnu/names.h"

#include "server/base/files.h"
#include "server/base/shared.h"

#include <algorithm>

namespace offload::agent::openmp::gnu {

namespace {

/// Joins the first line of `text` with its continuation lines, in lower case and without spaces.
std::string directive_in(std::string_view text) {
    std::string whole;
    for (const std::string& line : split(text.substr(0, 4096), "\r\n")) {
        std::ranges::transform(line, std::back_inserter(whole),
                               [](unsigned char letter) { return std::tolower(letter); });
        if (!trim(line).ends_with('&') && !line.ends_with('\\')) {
            break;
        }
    }
    whole = replace_all(whole, "!$omp", "");
    std::erase_if(whole, [](char letter) { return contains(" \t&\\", {&letter, 1}); });
    return whole;
}

std::string_view from_line(std::string_view text, uint32_t line) {
    for (; line > 1 && contains(text, "\n"); --line) {
        text.remove_prefix(text.find('\n') + 1);
    }
    return text;
}

/// The variables of each map type in the directive that starts on the first line of `text`.
std::map<std::string, Strings> variables_by_type(std::string_view text) {
    const std::string whole = directive_in(text);
    std::map<std::string, Strings> variables;
    for (size_t at = whole.find("map("); at != std::string::npos; at = whole.find("map(", at)) {
        std::string type = "tofrom";
        Strings names{""};
        int depth = 0;
        for (at += 4; at < whole.size() && (depth > 0 || whole[at] != ')'); ++at) {
            depth += static_cast<int>(whole[at] == '(' || whole[at] == '[') -
                     static_cast<int>(whole[at] == ')' || whole[at] == ']');
            if (depth == 0 && whole[at] == ':') {
                // GCC passes `present` on without its direction.
                const bool is_bare = contains(names, "present") && !contains(names, "always");
                type = is_bare ? "alloc" : names.back();
                names = {""};
            } else if (depth == 0 && whole[at] == ',') {
                names.emplace_back();
            } else {
                names.back() += whole[at];
            }
        }
        variables[type].insert(variables[type].end(), names.begin(), names.end());
    }
    return variables;
}

} // namespace

void name_clauses(Directive& directive) {
    static auto& known = lasting<
        Shared<std::map<std::pair<std::string, uint32_t>, std::map<std::string, Strings>>>>();
    const auto all = known.lock();
    const auto [entry, fresh] = all->try_emplace({directive.place.file, directive.place.line});
    if (fresh) {
        entry->second = variables_by_type(
            from_line(try_read_file(directive.place.file).value_or(""), directive.place.line));
    }
    for (Clause& clause : directive.clauses) {
        clause.name = clause.implicit ? "" : join(entry->second[clause.type()], " or ");
    }
}

} // namespace offload::agent::openmp::gnu
