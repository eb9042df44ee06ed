// Turns the measures of an access into the figures and advice that the reports of `access` show.
#pragma once

#include "server/contracts/pattern.h"

namespace offload::client {

struct Advice {
    std::string pattern; ///< The name of a known bad pattern, or empty.
    std::string text;
};

Advice advise(const Pattern& pattern);
/// The commonest stride, counted in elements of the access's size. There is none if it is
/// irregular.
std::optional<double> stride_of(const Strides& strides, const Pattern& pattern);
/// As in "constant 64", or "unit (75%), uniform (25%)".
std::string describe(const Strides& strides, const Pattern& pattern);
/// The share of fetched cache lines that was asked for.
double line_use(const Measures& measures);
/// The average number of passes over local memory's banks for each pass that is really needed.
double average_ways(const Measures& measures);
/// The pattern's figures, as lines of text.
Strings facts_of(const Pattern& pattern);
/// As in "write of out".
std::string title_of(const Pattern& pattern);
/// Explains the model of memory that the figures assume.
std::string model_text();

} // namespace offload::client
