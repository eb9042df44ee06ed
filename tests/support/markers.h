// Finds the test programs' files, and the lines in them that comments mark.
#pragma once

#include "server/base/files.h"
#include "server/base/text.h"

namespace offload::test {

/// A file in one of the folders of tests/programs.
Path source(const std::string& name);
/// The number of the line that ends with "@MARKER".
int line_of(const std::string& file, const std::string& marker);

/// The lines of a file that carry a comment of the form "KIND in NAME".
struct Expected {
    std::string kind;
    std::string name;
    Strings places;
};
std::vector<Expected> expected_in(const std::string& file);

} // namespace offload::test
