#pragma once

#include "server/base/pages.h"
#include "server/engine/memory/stamp.h"

#include <cstddef>

namespace offload::engine {

/// Which bytes of a buffer have been written, as the codes of check_interface.h.
///
/// The host's writes cannot be seen as they happen. Memory that it can reach gets a pattern, and a
/// word that no longer holds the pattern has been written.
class Shadow {
public:
    Shadow(uint64_t size, bool written);

    [[nodiscard]] uint8_t* codes() const { return codes_.data(); }
    void set(Span span, uint8_t code);
    /// Returns whether anything unwritten was copied.
    bool copy(Span span, const Shadow& source, uint64_t from);

    // `data` is where the span begins.
    void plant(Span span, std::byte* data);
    void harvest(Span span, const std::byte* data);

private:
    Pages<uint8_t> codes_;
};

} // namespace offload::engine
