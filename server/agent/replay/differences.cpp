#include "server/agent/replay/differences.h"

#include "server/base/span.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>

namespace offload::agent::replay {

namespace {

template <typename Number> Number number_at(const std::byte* bytes) {
    Number number{};
    std::memcpy(&number, bytes, sizeof number);
    return number;
}

/// A long double holds any 64-bit integer exactly.
long double value_at(const std::byte* bytes, Scalar type) {
    if (type.kind == Scalar::Kind::floating) {
        return type.bytes == 2   ? static_cast<float>(number_at<_Float16>(bytes))
               : type.bytes == 4 ? number_at<float>(bytes)
                                 : number_at<double>(bytes);
    }
    uint64_t bits = 0;
    std::memcpy(&bits, bytes, type.bytes);
    const int unused = 64 - (8 * type.bytes);
    return type.kind == Scalar::Kind::signed_integer
               ? static_cast<long double>(static_cast<int64_t>(bits << unused) >> unused)
               : static_cast<long double>(bits);
}

/// The shortest text that tells the value from all others of its type.
std::string format_value(long double value, Scalar type) {
    std::array<char, 64> text{};
    char* const last = text.data() + text.size();
    const std::to_chars_result end =
        type.kind != Scalar::Kind::floating
            ? std::to_chars(text.data(), last, value, std::chars_format::fixed)
        : type.bytes == 8 ? std::to_chars(text.data(), last, static_cast<double>(value))
                          : std::to_chars(text.data(), last, static_cast<float>(value));
    return {text.data(), end.ptr};
}

/// How one array differs, gathered piece by piece.
class Difference {
public:
    explicit Difference(const Array& array) : array_(array) {}

    [[nodiscard]] bool exists() const { return elements_ > 0; }

    /// `old` is the captured piece of the block from `offset` on.
    void add(const std::byte* block, uint64_t offset, std::span<const std::byte> old) {
        constexpr uint64_t stride = 4096;
        const Span span =
            Span{offset, offset + old.size()}.within({array_.offset, array_.offset + array_.size});
        for (uint64_t begin = span.begin; begin < span.end; begin += stride) {
            const uint64_t end = std::min(span.end, begin + stride);
            if (std::memcmp(block + begin, &old[begin - offset], end - begin) == 0) {
                continue;
            }
            for (uint64_t at = begin; at < end;) {
                at = block[at] != old[at - offset] ? count_number(at, block, offset, old) : at + 1;
            }
        }
    }

    /// As in "3 of 64 elements", and then the first and the largest difference.
    [[nodiscard]] std::string describe(const std::string& old_is) const {
        const auto show = [&](const Sample& sample) {
            return name_at(sample.offset) + " = " + format_value(sample.now, sample.type) + ", " +
                   old_is + " " + format_value(sample.old, sample.type);
        };
        const bool is_typed = !array_.parts.empty();
        const char* noun = array_.shape.size() > 1                ? "pixel"
                           : is_typed || array_.element_bytes > 1 ? "element"
                                                                  : "byte";
        return std::to_string(elements_) + " of " +
               count_of(array_.size / array_.element_bytes, noun) +
               "\n    first:   " + show(first_) +
               (is_typed && largest_.offset != first_.offset ? "\n    largest: " + show(largest_)
                                                             : "");
    }

private:
    struct Sample {
        uint64_t offset = 0;
        Scalar type;
        long double now = 0;
        long double old = 0;

        /// A NaN where there was a number, or the reverse, is as far off as can be.
        [[nodiscard]] long double distance() const {
            if (std::isnan(now) || std::isnan(old)) {
                return std::isnan(now) && std::isnan(old) ? 0 : HUGE_VALL;
            }
            return std::abs(now - old);
        }
    };

    /// Counts the number that holds the block's byte `at`, and returns where that number ends.
    uint64_t count_number(uint64_t at, const std::byte* block, uint64_t offset,
                          std::span<const std::byte> old) {
        const uint64_t within = (at - array_.offset) % array_.element_bytes;
        Scalar type{Scalar::Kind::unsigned_integer, 1};
        if (!array_.parts.empty()) {
            const auto after =
                std::ranges::upper_bound(array_.parts, within, {}, &ElementPart::offset);
            // A kernel may leave anything in padding.
            if (after == array_.parts.begin() ||
                within >= after[-1].offset + after[-1].number.bytes) {
                return at + 1;
            }
            // Only a misaligned number can lie in two pieces. It is then taken byte by byte.
            if (const uint64_t start = at - (within - after[-1].offset);
                start >= offset && start + after[-1].number.bytes <= offset + old.size()) {
                at = start;
                type = after[-1].number;
            }
        }
        count({at - array_.offset, type, value_at(block + at, type),
               value_at(&old[at - offset], type)});
        return at + type.bytes;
    }

    void count(const Sample& sample) {
        const uint64_t element = sample.offset / array_.element_bytes;
        first_ = exists() ? first_ : sample;
        largest_ = exists() && largest_.distance() >= sample.distance() ? largest_ : sample;
        elements_ += std::exchange(last_element_, element) != element ? 1 : 0;
    }

    [[nodiscard]] std::string name_at(uint64_t offset) const {
        const uint64_t within = offset % array_.element_bytes;
        uint64_t element = offset / array_.element_bytes;
        if (array_.parts.empty() && array_.element_bytes == 1) {
            return "byte " + std::to_string(offset);
        }
        std::string indices;
        for (size_t axis = array_.shape.size(); axis-- > 0; element /= array_.shape[axis]) {
            indices.insert(0, "[" + std::to_string(element % array_.shape[axis]) + "]");
        }
        if (const std::optional<Scalar> number = array_.number()) {
            return array_.name + indices +
                   (array_.element_bytes > number->bytes
                        ? "[" + std::to_string(within / number->bytes) + "]"
                        : "");
        }
        return (array_.parts.empty() ? "byte " : "the member at byte ") + std::to_string(within) +
               " of " + array_.name + indices;
    }

    const Array& array_;
    uint64_t elements_ = 0;
    uint64_t last_element_ = UINT64_MAX;
    Sample first_;
    Sample largest_;
};

} // namespace

Comparison compare_with_capture(const capture::Reader& file, const std::vector<Array>& arrays,
                                std::span<std::byte* const> contents) {
    std::vector<Difference> differences(arrays.begin(), arrays.end());
    std::map<uint32_t, std::vector<Difference*>> by_block;
    for (size_t index = 0; index < arrays.size(); ++index) {
        by_block[arrays[index].block].push_back(&differences[index]);
    }
    for (const auto& entry : by_block) {
        file.read_after(entry.first, [&](uint64_t offset, std::span<const std::byte> old) {
            for (Difference* difference : entry.second) {
                difference->add(contents[entry.first], offset, old);
            }
        });
    }
    Comparison comparison;
    for (size_t index = 0; index < arrays.size(); ++index) {
        const Difference& difference = differences[index];
        comparison.differing += difference.exists() ? 1 : 0;
        comparison.text += "  " + arrays[index].name + ": ";
        if (!difference.exists()) {
            comparison.text += file.has_result() ? "the same\n" : "unchanged\n";
        } else {
            comparison.text += file.has_result() ? "differs in " + difference.describe("captured")
                                                 : "changed in " + difference.describe("was");
            comparison.text += "\n";
        }
    }
    return comparison;
}

} // namespace offload::agent::replay
