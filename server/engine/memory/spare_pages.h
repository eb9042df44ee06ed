#pragma once

#include "server/base/pages.h"

#include <cstdint>
#include <map>

namespace offload::engine {

/// Keeps the tables of one parallel run for the next. The system would otherwise clear fresh pages
/// for each launch, which takes longer than a simple kernel does.
class SparePages {
public:
    /// What a table holds when it is taken, and must hold when it is given back.
    enum class Content : uint8_t { zeroes, anything };

    Pages<uint8_t> take(uint64_t bytes, Content content, bool huge = true) {
        const auto [first, end] = spare_.equal_range({bytes, content});
        return first != end ? std::move(spare_.extract(first).mapped().pages)
                            : Pages<uint8_t>(bytes, huge);
    }

    void give_back(Pages<uint8_t> pages, uint64_t bytes, Content content) {
        // If memory runs short, the system may replace these pages with zeroes.
        if (constexpr uint64_t large = 8 << 20; bytes >= large) {
            madvise(pages.data(), bytes, MADV_FREE);
        }
        spare_.emplace(std::pair(bytes, content), Spare{std::move(pages)});
    }

    /// Frees the tables that nobody has taken since the last call.
    void drop_unused() {
        for (auto at = spare_.begin(); at != spare_.end();) {
            at = std::exchange(at->second.is_old, true) ? spare_.erase(at) : std::next(at);
        }
    }

private:
    struct Spare {
        Pages<uint8_t> pages;
        bool is_old = false;
    };

    std::multimap<std::pair<uint64_t, Content>, Spare> spare_;
};

} // namespace offload::engine
