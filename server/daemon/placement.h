#pragma once

#include "server/base/files.h"
#include "server/daemon/kernel_text.h"

#include <algorithm>

namespace offload::server {

/// The file and line that each token of a program's text is shown at. The first answer for a token
/// stands, so the most certain ways of finding one go first.
class Placement {
public:
    struct Position {
        uint32_t file = 0; ///< An index in `files()`.
        uint32_t line = 0; ///< 0 until the token is placed.
    };

    explicit Placement(const KernelText& code) : code_(code), positions_(code.tokens().size()) {}

    [[nodiscard]] const KernelText& code() const { return code_; }
    [[nodiscard]] const std::vector<Path>& files() const { return files_; }
    [[nodiscard]] Position operator[](size_t token) const { return positions_[token]; }
    [[nodiscard]] bool is_placed(size_t token) const { return positions_[token].line != 0; }

    /// Places the tokens from `first` up to `end`, each on the line that `line_of(token)` gives.
    template <typename LineOf>
    void place(size_t first, size_t end, const Path& file, const LineOf& line_of) {
        const auto index = static_cast<uint32_t>(std::ranges::find(files_, file) - files_.begin());
        for (size_t token = first; token < end; ++token) {
            if (is_placed(token)) {
                continue;
            }
            if (index == files_.size()) {
                files_.push_back(file);
            }
            positions_[token] = {index, static_cast<uint32_t>(line_of(token))};
        }
    }

private:
    const KernelText& code_;
    std::vector<Position> positions_;
    std::vector<Path> files_;
};

} // namespace offload::server
