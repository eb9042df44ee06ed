#include "server/base/hash.h"

#include <xxhash.h>

namespace offload {

std::string content_hash(std::string_view bytes) {
    XXH128_canonical_t digest{};
    XXH128_canonicalFromHash(&digest,
                             XXH3_128bits(bytes.empty() ? "" : bytes.data(), bytes.size()));
    constexpr std::string_view digits = "0123456789abcdef";
    std::string text;
    for (const unsigned byte : digest.digest) {
        text += digits[byte / 16];
        text += digits[byte % 16];
    }
    return text;
}

} // namespace offload
