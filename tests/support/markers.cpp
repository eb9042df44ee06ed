#include "tests/support/markers.h"

#include "server/base/error.h"

#include <algorithm>
#include <sstream>

namespace offload::test {

Path source(const std::string& name) {
    for (const Path& folder : list_directory(Path(OFFLOAD_SOURCE_DIR) / "tests/programs")) {
        if (file_exists(folder / name)) {
            return folder / name;
        }
    }
    throw Error("no test program is called " + name);
}

int line_of(const std::string& file, const std::string& marker) {
    const std::string text = read_file(source(file));
    const size_t found = text.find("@" + marker + "\n");
    if (found == std::string::npos) {
        throw Error(file + " has no marker " + marker);
    }
    return 1 + static_cast<int>(std::ranges::count(text.substr(0, found), '\n'));
}

std::vector<Expected> expected_in(const std::string& file) {
    std::vector<Expected> all;
    std::istringstream text(read_file(source(file)));
    int number = 0;
    for (std::string line; std::getline(text, line);) {
        ++number;
        const Strings words = split(
            line.substr(std::min(line.find(file.ends_with(".f90") ? "! " : "// "), line.size())));
        if (words.size() != 4 || words[2] != "in") {
            continue;
        }
        if (all.empty() || all.back().name != words[3]) {
            all.push_back({words[1], words[3]});
        }
        all.back().places.push_back(file + ":" + std::to_string(number));
    }
    return all;
}

} // namespace offload::test
