// What the plugin reads about OpenMP's target regions in the stopped program.
#pragma once

#include "server/base/text.h"

#include <array>
#include <cstdint>

namespace offload {

/// Text that is stored in place, so that the plugin can read a record in one piece.
template <size_t Size> struct FixedText {
    std::array<char, Size> letters{};

    FixedText() = default;
    FixedText(const std::string& text) {
        text.copy(letters.data(), Size - 1);
    } // NOLINT(*-explicit-*)
    [[nodiscard]] std::string text() const { return letters.data(); }
};

struct ThreadPosition {
    uint32_t team = 0;
    uint32_t teams = 1;
    uint32_t thread = 0;
    uint32_t threads = 1;
};

struct ThreadRecord {
    int32_t id = 0;
    ThreadPosition position;
};

/// The device number of a region that runs on no device, as gfortran's do.
constexpr int32_t no_device = -1;

struct RegionLaunchRecord {
    bool running = false;
    int32_t thread = 0; ///< The thread that launched the region.
    int32_t device = no_device;
    uint32_t line = 0;
    uint64_t return_address = 0;
    uint64_t code = 0; ///< An address in the executable or library that holds the region's code.
    FixedText<128> name;
    FixedText<512> file;
    FixedText<1024> description;
};

struct MappingRecord {
    uint64_t host = 0; ///< 0 for memory that the program allocated on the device.
    uint64_t device = 0;
    uint64_t size = 0;
    FixedText<64> name;
    FixedText<192> description;
    bool is_named = false; ///< The name is the source's. If not, it only describes the memory.
};

/// The first byte of an instruction that the checker has replaced by a trap.
struct TrapRecord {
    uint64_t address = 0;
    uint8_t byte = 0;
};

struct OpenMpState {
    static constexpr uint64_t history_length = 32;
    static constexpr uint64_t max_threads = 1024;

    uint64_t launches = 0;
    /// Launch N is at index N modulo `history_length`.
    std::array<RegionLaunchRecord, history_length> history;
    uint64_t thread_count = 0;
    std::array<ThreadRecord, max_threads> threads;
    uint64_t mappings = 0;
    uint64_t mapping_count = 0;
    uint64_t traps = 0;
    uint64_t trap_count = 0;
};

/// Makes a name such as "main_region_12" from the symbol of a region's outlined function. `line` is
/// used for GCC's symbols; clang's include the line. Returns an empty string if the symbol is not a
/// region's.
std::string region_name(const std::string& symbol, uint32_t line = 0);
/// Removes an array section from a name, so that "a[0:n]" becomes "a".
std::string without_section(const std::string& name);

} // namespace offload
