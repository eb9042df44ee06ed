#pragma once

#include "server/agent/page_watch/window.h"

#include <array>

namespace offload::agent::page_watch {

/// The ranges of a window, and the rights of their pages. It keeps nothing on the heap, because the
/// heap's pages may be among the protected ones.
class WatchedRanges {
public:
    /// Returns false if there was no room for all.
    bool assign(std::span<const window::Range> ranges);
    void clear() { count_ = 0; }
    [[nodiscard]] bool is_empty() const { return count_ == 0; }

    [[nodiscard]] bool has_page_in(Span span) const;
    [[nodiscard]] bool has_byte(uintptr_t address) const;
    /// Stops watching these pages, but does not change their rights.
    void drop_pages(Span pages);
    /// Stops watching each range that holds the byte, but does not change the pages' rights.
    void drop_with_byte(uintptr_t address);

    void protect_all() const;
    void unprotect_all() const;
    void protect_page(Span page) const;

private:
    [[nodiscard]] std::span<const window::Range> ranges() const {
        return std::span(ranges_).first(count_);
    }
    template <typename Test> void drop_if(Test test);

    std::array<window::Range, 256> ranges_{};
    size_t count_ = 0;
};

} // namespace offload::agent::page_watch
