#pragma once

#include "server/agent/checks/model/stamp.h"
#include "server/agent/core/pages.h"
#include "server/common/kernel.h"

#include <array>
#include <mutex>
#include <vector>

namespace offload::agent::checks {

/// Which words of a buffer each of a launch's threads has used, and what they held before. Each
/// thread has marks of its own, so none is ever lost to another's.
class Footprint {
public:
    /// For one thread; check_state.h says how checked code uses them.
    struct Marks {
        Pages<uint8_t> blocks;
        std::array<Pages<uint8_t>, 3> words; ///< By AccessKind.
    };

    /// `codes` is the shadow of `data`.
    Footprint(std::byte* data, uint8_t* codes, uint64_t size, size_t runners);

    [[nodiscard]] const Marks& marks(size_t runner) const { return marks_[runner]; }
    /// Before the access.
    void touch(size_t runner, Span span, AccessKind kind);

    // Once all threads have stopped.
    /// Whether the result may depend on how the threads' accesses fell.
    [[nodiscard]] bool has_overlap() const;
    void undo() const;

private:
    struct Saved {
        std::once_flag once;
        bool is_uniform = false; ///< All its codes are `code`, and need no room.
        uint8_t code = 0;
    };

    [[nodiscard]] Span span_of(uint64_t block) const;
    [[nodiscard]] std::vector<const Marks*> users_of(uint64_t block) const;
    void save(uint64_t block);

    std::byte* data_;
    uint8_t* codes_;
    uint64_t size_;
    std::vector<Marks> marks_;
    std::vector<Saved> saved_;
    Pages<std::byte> old_data_;
    Pages<uint8_t> old_codes_;
};

} // namespace offload::agent::checks
