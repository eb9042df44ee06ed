#include "server/agent/page_watch/watched_ranges.h"

#include "server/agent/page_watch/pages.h"

namespace offload::agent::page_watch {

using window::Range;

bool WatchedRanges::assign(std::span<const Range> ranges) {
    count_ = std::min(ranges.size(), ranges_.size());
    std::copy_n(ranges.begin(), count_, ranges_.begin());
    return count_ == ranges.size();
}

bool WatchedRanges::has_page_in(Span span) const {
    return std::ranges::any_of(
        ranges(), [&](const Range& range) { return pages_of(range.bytes).overlaps(span); });
}

bool WatchedRanges::has_byte(uintptr_t address) const {
    return std::ranges::any_of(ranges(),
                               [&](const Range& range) { return range.bytes.holds(address); });
}

template <typename Test> void WatchedRanges::drop_if(Test test) {
    count_ -= std::ranges::remove_if(std::span(ranges_).first(count_), test).size();
}

void WatchedRanges::drop_pages(Span pages) {
    for (Range& range : std::span(ranges_).first(count_)) {
        if (!range.bytes.overlaps(pages)) {
            continue;
        }
        const Span above = range.bytes.within({pages.end, UINT64_MAX});
        range.bytes = range.bytes.within({0, pages.begin});
        if (above.size() > 0 && count_ < ranges_.size()) {
            ranges_[count_++] = {above, range.allows_reads};
        }
    }
    drop_if([](const Range& range) { return range.bytes.size() == 0; });
}

void WatchedRanges::drop_with_byte(uintptr_t address) {
    drop_if([&](const Range& range) { return range.bytes.holds(address); });
}

void WatchedRanges::protect_all() const {
    // The stricter ranges come last, so that their rights apply to a page that two ranges share.
    for (const bool allows_reads : {true, false}) {
        for (const Range& range : ranges()) {
            if (range.allows_reads == allows_reads) {
                set_rights(pages_of(range.bytes), allows_reads ? PROT_READ : PROT_NONE);
            }
        }
    }
}

void WatchedRanges::unprotect_all() const {
    for (const Range& range : ranges()) {
        set_rights(pages_of(range.bytes), all_rights);
    }
}

void WatchedRanges::protect_page(Span page) const {
    int rights = all_rights;
    for (const Range& range : ranges()) {
        if (pages_of(range.bytes).overlaps(page)) {
            rights &= range.allows_reads ? PROT_READ : PROT_NONE;
        }
    }
    set_rights(page, rights);
}

} // namespace offload::agent::page_watch
