#include "server/base/stack_memo.h"

#include <algorithm>
#include <array>
#include <atomic>

namespace offload {

namespace {

constexpr uintptr_t word_bytes = sizeof(uintptr_t);
constexpr uintptr_t saved_registers = 6;
/// A caller that is further away than this is taken to be on another stack.
constexpr uintptr_t largest_frame = 1 << 20;

[[gnu::no_sanitize_address]] uintptr_t word_at(uintptr_t address) {
    return *reinterpret_cast<const uintptr_t*>(address);
}

struct Walk {
    struct Word {
        uintptr_t address;
        uintptr_t value;
        bool is_return_address;
    };

    std::atomic_flag is_in_use;
    uintptr_t start;
    size_t count;
    /// Innermost first, so that each word that matches shows that the next can be read.
    std::array<Word, 128> words;

    bool add(uintptr_t address, bool is_return_address) {
        if (count == words.size()) {
            return false;
        }
        words[count++] = {address, word_at(address), is_return_address};
        return true;
    }

    /// The size of a frame that uses its frame pointer may vary, and then only that pointer says
    /// where its caller is. A function saves it among the registers below its return address.
    bool add_saved_pointer(uintptr_t pointer, uintptr_t return_slot) {
        for (uintptr_t index = 1; index <= saved_registers; ++index) {
            if (const uintptr_t slot = return_slot - (index * word_bytes);
                word_at(slot) == pointer) {
                return add(slot, false);
            }
        }
        return false;
    }

    bool record(uintptr_t from, std::span<const WalkedFrame> frames) {
        count = 0;
        uintptr_t below = from;
        uintptr_t saver = from + word_bytes; // The return slot of the function that saved `bp`.
        for (size_t index = 0; index < frames.size(); ++index) {
            const WalkedFrame& frame = frames[index];
            const uintptr_t slot = frame.sp - word_bytes;
            // The first frame of a fiber keeps its caller's address elsewhere.
            if (frame.sp - below - 1 >= largest_frame || word_at(slot) != frame.pc ||
                !add(slot, true)) {
                return false;
            }
            saver = index > 0 && frames[index - 1].bp != frame.bp ? slot : saver;
            if (index + 1 < frames.size() && frame.bp >= frame.sp &&
                frame.bp < frames[index + 1].sp && !add_saved_pointer(frame.bp, saver)) {
                return false;
            }
            below = frame.sp;
        }
        return true;
    }
};

/// Calls from one function all start at one place, so each place has a few walks.
struct Bucket {
    std::array<Walk, 8> walks;
    std::atomic<size_t> next;
};
std::array<Bucket, 16> buckets;

Bucket& bucket_for(uintptr_t start) {
    return buckets[(start * 0x9e3779b97f4a7c15) >> 60];
}

} // namespace

size_t recall_walk(uintptr_t start, std::span<uintptr_t> addresses) {
    for (Walk& walk : bucket_for(start).walks) {
        if (walk.is_in_use.test_and_set(std::memory_order_acquire)) {
            continue;
        }
        size_t depth = 0;
        const auto words = std::span(walk.words).first(walk.count);
        if (walk.start == start && std::ranges::all_of(words, [](const Walk::Word& word) {
                return word_at(word.address) == word.value;
            })) {
            for (const Walk::Word& word : words) {
                if (word.is_return_address && depth < addresses.size()) {
                    addresses[depth++] = word.value;
                }
            }
        }
        walk.is_in_use.clear(std::memory_order_release);
        if (depth != 0) {
            return depth;
        }
    }
    return 0;
}

void remember_walk(uintptr_t start, std::span<const WalkedFrame> frames) {
    Bucket& bucket = bucket_for(start);
    Walk& walk = bucket.walks[bucket.next++ % bucket.walks.size()];
    if (!walk.is_in_use.test_and_set(std::memory_order_acquire)) {
        walk.start = walk.record(start, frames) ? start : 0;
        walk.is_in_use.clear(std::memory_order_release);
    }
}

} // namespace offload
