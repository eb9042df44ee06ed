#include "server/base/cbor.h"

#include "server/base/error.h"

#include <cstdint>

namespace offload {

namespace {

constexpr int max_depth = 32;

enum class Major : uint8_t { positive, negative, bytes, text, array, map, tag, simple };

std::string_view take_bytes(std::string_view& bytes, uint64_t count) {
    if (count > bytes.size()) {
        throw Error("a message is cut short");
    }
    const std::string_view taken = bytes.substr(0, count);
    bytes.remove_prefix(count);
    return taken;
}

void skip_value(std::string_view& bytes, int depth) {
    const auto head = static_cast<uint8_t>(take_bytes(bytes, 1)[0]);
    const auto major = static_cast<Major>(head >> 5);
    // The low five bits are the number itself if they are below 24. From 24 to 27 they give the
    // width of a number that follows. We never write larger values, such as 31 for an indefinite
    // length.
    const unsigned small = head & 31U;
    if (depth > max_depth || small > 27 || major == Major::tag) {
        throw Error("a message is damaged");
    }
    // Floats are refused, because converting a large one to an integer would be undefined.
    if (major == Major::simple && small > 24) {
        throw Error("a message holds a float, which none may");
    }
    uint64_t number = small < 24 ? small : 0;
    for (const unsigned char byte : take_bytes(bytes, small < 24 ? 0 : 1U << (small - 24))) {
        number = (number << 8) | byte;
    }
    if (major == Major::bytes || major == Major::text) {
        take_bytes(bytes, number);
    }
    for (; (major == Major::array || major == Major::map) && number > 0; --number) {
        if (major == Major::map) {
            skip_value(bytes, depth + 1);
        }
        skip_value(bytes, depth + 1);
    }
}

} // namespace

void check_cbor_shape(std::string_view bytes) {
    skip_value(bytes, 0);
}

} // namespace offload
