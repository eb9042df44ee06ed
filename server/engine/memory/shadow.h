#pragma once

#include "server/base/pages.h"
#include "server/engine/memory/stamp.h"

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

namespace offload::engine {

/// A shadow has one code for each byte of a buffer, which says whether that byte has been written.
/// check_interface.h lists the codes.
///
/// The host's writes cannot be seen as they happen. So unwritten memory that the host can reach is
/// filled with a pattern, and a word that no longer holds the pattern counts as written.
///
/// A large shadow takes no memory for a stretch of 2 MiB that is all written or all unwritten,
/// until somebody asks for its `codes`.
class Shadow {
public:
    Shadow(uint64_t size, bool written);

    [[nodiscard]] uint8_t* codes() const;
    /// Copies the codes from `offset` on.
    void read(uint64_t offset, std::span<std::byte> into);
    [[nodiscard]] bool is_written(Span span) const;
    /// Marks every byte as written, and gives a large shadow's memory back. `codes` stays valid.
    void forget();
    void set(Span span, uint8_t code);
    /// Gives `span` the codes that `source` has from offset `from` on. Returns whether any of those
    /// bytes were unwritten.
    bool copy(Span span, const Shadow& source, uint64_t from);

    /// Fills unwritten bytes of `span` with the pattern. `data` points to the span's first byte.
    void write_pattern(Span span, std::byte* data);
    /// Marks each word of `span` that no longer holds the pattern as written.
    void detect_host_writes(Span span, const std::byte* data);

private:
    void fill_in(Span span) const;
    void by_stretch(Span span, const std::function<void(Span)>& work);

    uint64_t size_;
    Pages<uint8_t> codes_;
    /// The stretches that are unwritten though their codes do not say so yet. A small shadow has
    /// none.
    mutable std::vector<bool> unfilled_;
};

} // namespace offload::engine
