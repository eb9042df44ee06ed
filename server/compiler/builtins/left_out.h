#pragma once

#include <optional>
#include <string>

namespace offload::compiler {

/// If the built-in belongs to a feature that the executor leaves to the vendor on purpose, the
/// reason to give for a kernel that calls it.
std::optional<std::string> why_left_out(std::string_view symbol);

} // namespace offload::compiler
