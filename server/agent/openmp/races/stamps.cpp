#include "server/agent/openmp/races/stamps.h"

namespace offload::agent::openmp::races {

namespace {
/// These cover 512 MiB of data, and take eight times as much.
constexpr size_t max_stamp_pages = size_t{1} << 21;
} // namespace

Stamp& WordStamps::least_useful(Stamp stamp) {
    Stamp* best = &slots.back();
    int best_rank = 0;
    for (Stamp& old : slots) {
        const int rank =
            (old.writes == stamp.writes && old.bytes == stamp.bytes ? 2 : 0) + (old.writes ? 0 : 1);
        if (rank >= best_rank) {
            best = &old;
            best_rank = rank;
        }
    }
    return *best;
}

Stamps::Page* Stamps::page_for(uintptr_t address) {
    const std::scoped_lock lock(lock_);
    const uintptr_t key = address / page_bytes * page_bytes;
    if (pages_.size() == max_stamp_pages && !pages_.contains(key)) {
        return nullptr;
    }
    std::unique_ptr<Page>& page = pages_[key];
    if (!page) {
        page = std::make_unique<Page>();
    }
    return page.get();
}

void Stamps::forget(Span bytes) {
    visit(bytes, [](uintptr_t, WordStamps& word) { word = {}; });
}

void Stamps::visit(Span bytes, const std::function<void(uintptr_t, WordStamps&)>& visitor) {
    if (bytes.begin >= bytes.end) {
        return;
    }
    const std::scoped_lock lock(lock_);
    for (auto entry = pages_.lower_bound(bytes.begin / page_bytes * page_bytes);
         entry != pages_.end() && entry->first < bytes.end; ++entry) {
        Page& page = *entry->second;
        const std::scoped_lock page_lock(page.lock);
        const Span part = bytes.within({entry->first, entry->first + page_bytes});
        for (uintptr_t word = part.begin / word_bytes * word_bytes; word < part.end;
             word += word_bytes) {
            visitor(word, page.at(word));
        }
    }
}

} // namespace offload::agent::openmp::races
