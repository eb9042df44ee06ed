#pragma once

#include "server/agent/openmp/common/directive.h"

namespace offload::agent::openmp::gnu {

/// libgomp is given no names, so they are read from the directive's text. Where several variables
/// have the same map type, a clause gets them all, as in "a or b".
void name_clauses(Directive& directive);
/// The variables of each map type in the directive that starts on the first line of `text`.
std::map<std::string, Strings> variables_by_type(std::string_view text);

} // namespace offload::agent::openmp::gnu
