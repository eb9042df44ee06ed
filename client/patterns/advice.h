#pragma once

#include "server/contracts/pattern.h"

namespace offload::client {

struct Advice {
    std::string pattern; ///< Empty if it is no known one.
    std::string text;
};

Advice advise(const Pattern& pattern);
/// In elements of the access's own size; nothing if it is irregular.
std::optional<double> stride_of(const Strides& strides, const Pattern& pattern);
/// As in "constant 64", or "unit (75%), uniform (25%)".
std::string describe(const Strides& strides, const Pattern& pattern);
/// The share of fetched cache lines that was asked for.
double line_use(const Measures& measures);
/// Passes over the banks, for each that is needed.
double average_ways(const Measures& measures);
std::string format_bytes(uint64_t bytes);
/// Its figures, as lines of text.
Strings facts_of(const Pattern& pattern);
/// As in "write of out".
std::string title_of(const Pattern& pattern);
std::string model_text();

} // namespace offload::client
