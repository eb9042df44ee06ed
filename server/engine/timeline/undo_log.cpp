#include "server/engine/timeline/undo_log.h"

#include "server/base/error.h"

#include <algorithm>
#include <bit>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace offload::engine {

namespace {

off_t place_in_log(size_t index) {
    return static_cast<off_t>(index * UndoLog::page_bytes);
}

} // namespace

UndoLog::UndoLog(uint64_t most_bytes) : most_bytes_(most_bytes) {
    // Growing a file past this limit would kill the program with a signal.
    if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0) {
        most_bytes_ = std::min<uint64_t>(most_bytes_, limit.rlim_cur);
    }
}

std::optional<size_t> UndoLog::find_or_save(uint64_t number) {
    if (const auto found = in_chapter_.find(number); found != in_chapter_.end()) {
        return found->second;
    }
    const size_t index = pages_.size();
    if (!file_) {
        file_ = Descriptor(memfd_create("gdb-offload-undo", MFD_CLOEXEC));
    }
    has_overflowed_ |= (index + 1) * page_bytes > most_bytes_;
    if (has_overflowed_) {
        return std::nullopt;
    }
    // The page holds more than the kernel's memory. A program that is built with AddressSanitizer
    // has a `pwrite` that would end it for reading the rest.
    const long saved =
        syscall(SYS_pwrite64, file_.get(), number * page_bytes, page_bytes, place_in_log(index));
    if (saved != page_bytes) {
        // If the page cannot be read, the write is about to fault, and there is nothing to undo.
        has_overflowed_ = saved >= 0 || errno != EFAULT;
        return std::nullopt;
    }
    pages_.push_back({number});
    first_saved_.try_emplace(number, index);
    return in_chapter_[number] = index;
}

void UndoLog::keep_slowly(uint64_t address, uint64_t size) {
    while (size != 0 && !has_overflowed_) {
        const uint64_t number = address / page_bytes;
        const std::optional<size_t> index = find_or_save(number);
        if (!index) {
            return;
        }
        Bits& written = pages_[*index].written;
        recent_[slot_of(number)] = {number, written.data()};
        while (size != 0 && address / page_bytes == number) {
            const uint64_t part = std::min(size, 64 - (address % 64));
            written[address % page_bytes / 64] |= (UINT64_MAX >> (64 - part)) << (address % 64);
            address += part;
            size -= part;
        }
    }
}

void UndoLog::keep_late(uint64_t address, std::optional<uint8_t> before, size_t length) {
    const uint64_t number = address / page_bytes;
    const auto index = before || in_chapter_.contains(number) ? find_or_save(number) : std::nullopt;
    if (!index || (*index >= length && !before)) {
        return;
    }
    const uint64_t offset = address % page_bytes;
    uint64_t& word = pages_[*index].written[offset / 64];
    const uint64_t bit = uint64_t{1} << (offset % 64);
    if (*index >= length && (word & bit) == 0) {
        has_overflowed_ |= pwrite(file_.get(), &*before, 1,
                                  place_in_log(*index) + static_cast<off_t>(offset)) != 1;
    }
    word |= bit;
}

size_t UndoLog::begin_chapter() {
    in_chapter_.clear();
    recent_.fill({});
    return pages_.size();
}

UndoLog::Contents UndoLog::load(size_t index) const {
    Contents contents;
    if (pread(file_.get(), contents.data(), page_bytes, place_in_log(index)) != page_bytes) {
        throw_errno("cannot read what the launch has overwritten");
    }
    return contents;
}

void UndoLog::cut(size_t length) {
    for (; pages_.size() > length; pages_.pop_back()) {
        if (const auto first = first_saved_.find(pages_.back().number);
            first != first_saved_.end() && first->second >= length) {
            first_saved_.erase(first);
        }
    }
    begin_chapter();
}

void UndoLog::undo(size_t length) {
    for (size_t index = pages_.size(); index-- > length;) {
        const Page& page = pages_[index];
        const Contents before = load(index);
        auto* memory = reinterpret_cast<uint8_t*>(page.number * page_bytes);
        for (size_t word = 0; word < page.written.size(); ++word) {
            for (uint64_t bits = page.written[word]; bits != 0; bits &= bits - 1) {
                const size_t offset = (64 * word) + std::countr_zero(bits);
                // A write to a read-only page has faulted and changed nothing, and so would ours.
                if (memory[offset] != before[offset]) {
                    memory[offset] = before[offset];
                }
            }
        }
    }
    cut(length);
}

void UndoLog::join_chapters() {
    std::unordered_map<uint64_t, size_t> places;
    for (size_t index = 0; index < pages_.size(); ++index) {
        const auto [place, is_first] = places.try_emplace(pages_[index].number, places.size());
        Page& kept = pages_[place->second];
        if (!is_first) {
            std::ranges::transform(kept.written, pages_[index].written, kept.written.begin(),
                                   std::bit_or());
        } else if (place->second != index) {
            kept = pages_[index];
            has_overflowed_ |= pwrite(file_.get(), load(index).data(), page_bytes,
                                      place_in_log(place->second)) != page_bytes;
        }
    }
    pages_.resize(places.size());
    recent_.fill({});
    in_chapter_ = first_saved_ = places;
}

void UndoLog::clear() {
    cut(0);
    file_ = Descriptor();
    has_overflowed_ = false;
}

} // namespace offload::engine
