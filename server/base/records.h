#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace offload {

/// Reads from bytes that cannot be trusted, so a record that goes past their end reads as zeroes.
template <typename Record> Record record_at(std::string_view bytes, uint64_t offset) {
    Record record{};
    if (offset <= bytes.size() && sizeof record <= bytes.size() - offset) {
        std::memcpy(&record, bytes.data() + offset, sizeof record);
    }
    return record;
}

} // namespace offload
