#pragma once

#include "server/base/files.h"
#include "server/contracts/finding.h"

#include <map>

namespace offload {

/// Rules that silence findings. docs/reports.md has the format.
class Suppressions {
public:
    static constexpr size_t max_file_bytes = size_t{4} << 20;
    static constexpr const char* header = "gdb-offload suppressions 1";

    /// Throws Error, naming the file and line, if a file cannot be used.
    explicit Suppressions(const Strings& files);

    [[nodiscard]] bool silence(const Finding& finding) const;
    /// Returns a rule that silences this finding, even if its source line later moves.
    static std::string rule_for(const Finding& finding);

private:
    struct Rule {
        std::string kind;
        std::map<std::string, std::string> fields;
    };

    void read(const Path& file);
    static Rule parse(const std::string& line);

    std::vector<Rule> rules_;
};

} // namespace offload
