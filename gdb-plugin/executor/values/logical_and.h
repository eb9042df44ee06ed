#pragma once

namespace offload::plugin {

/// In OpenCL C, gdb gives the opposite of the right answer for `a && b`; versions 13 and 18 both
/// do. If this gdb does too, this makes it use its evaluator for C there, or else warns the user.
/// Runs commands.
void repair_logical_and();

} // namespace offload::plugin
