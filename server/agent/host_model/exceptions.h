#pragma once

namespace offload::agent {

/// If an uncaught C++ exception ends the program, the results will name the line that threw it. A
/// program that has a terminate handler of its own is left alone.
void trace_uncaught_exceptions();

} // namespace offload::agent
