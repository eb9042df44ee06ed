#include "server/agent/openmp/gnu/names.h"

#include "server/base/files.h"
#include "server/base/shared.h"
#include "server/contracts/openmp_source.h"

#include <algorithm>

namespace offload::agent::openmp::gnu {

namespace {

/// The variables of each map type in the directive.
std::map<std::string, Strings> variables_by_type(const std::string& whole) {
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
            directive_at(try_read_file(directive.place.file).value_or(""), directive.place.line));
    }
    for (Clause& clause : directive.clauses) {
        clause.name = clause.implicit ? "" : join(entry->second[clause.type()], " or ");
    }
}

} // namespace offload::agent::openmp::gnu
