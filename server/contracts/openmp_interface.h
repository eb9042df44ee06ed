// What the plugin reads about OpenMP's target regions in the stopped program.
#pragma once

#include "server/base/text.h"

#include <array>
#include <cstdint>

namespace offload {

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

/// gfortran's regions run on no device.
constexpr int32_t no_device = -1;

struct RegionLaunchRecord {
    bool running = false;
    int32_t thread = 0; ///< The one that launched it.
    int32_t device = no_device;
    uint32_t line = 0;
    uint64_t return_address = 0;
    uint64_t code = 0; ///< An address in the object that holds its code.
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
    /// A launch's number modulo their count is its place.
    std::array<RegionLaunchRecord, history_length> history;
    uint64_t thread_count = 0;
    std::array<ThreadRecord, max_threads> threads;
    uint64_t mappings = 0;
    uint64_t mapping_count = 0;
    uint64_t traps = 0;
    uint64_t trap_count = 0;
};

/// "main_region_12", from the symbol of a function that a compiler has outlined and its line.
/// With no line, it takes the one in clang's symbol. Empty if it is no such symbol.
std::string region_name(const std::string& symbol, uint32_t line = 0);
/// "a" for "a[0:n]".
std::string without_section(const std::string& name);

} // namespace offload
