#include "server/engine/executor/printf.h"

#include "server/base/text.h"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstring>

namespace offload::engine {

namespace {

std::string_view take_any(std::string_view& text, std::string_view letters) {
    const std::string_view taken = text.substr(0, text.find_first_not_of(letters));
    text.remove_prefix(taken.size());
    return taken;
}

template <typename Value> std::string print(const std::string& format, Value value) {
    const int length = std::snprintf(nullptr, 0, format.c_str(), value);
    std::string text(static_cast<size_t>(std::max(length, 0)), '\0');
    std::snprintf(text.data(), text.size() + 1, format.c_str(), value);
    return text;
}

double as_real(uint64_t bits, uint32_t bytes) {
    if (bytes == 2) {
        return static_cast<float>(std::bit_cast<_Float16>(static_cast<uint16_t>(bits)));
    }
    return bytes == 4 ? std::bit_cast<float>(static_cast<uint32_t>(bits))
                      : std::bit_cast<double>(bits);
}

/// Whether a conversion's width and precision are small. A device's whole buffer for printf is
/// about 1 MB.
bool is_modest(std::string_view layout) {
    constexpr uint64_t max_width = 1 << 16;
    return std::ranges::all_of(split(layout, "%-+ #."), [](const std::string& number) {
        return parse_number(number).value_or(UINT64_MAX) <= max_width;
    });
}

struct Conversion {
    std::string layout; ///< The percent sign, flags, width and precision.
    std::string_view length;
    char letter = 0;

    [[nodiscard]] std::string apply(uint64_t bits, uint32_t bytes) const {
        if (contains("aAeEfFgG", {&letter, 1})) {
            return print(layout + letter, as_real(bits, bytes));
        }
        if (letter == 's' || letter == 'p') {
            return print(layout + letter,
                         std::bit_cast<const char*>(bytes == sizeof bits ? bits : 0));
        }
        if (letter == 'c') {
            return print(layout + letter, static_cast<int>(bits));
        }
        uint32_t wanted = length.starts_with('l') || length == "z" ? 8 : 4;
        if (length == "h" || length == "hh") {
            wanted = length == "h" ? 2 : 1;
        }
        const uint32_t unused = 64 - (8 * std::min(wanted, bytes));
        if (letter == 'd' || letter == 'i') {
            return print(layout + 'l' + letter, static_cast<int64_t>(bits << unused) >> unused);
        }
        return print(layout + 'l' + letter, bits << unused >> unused);
    }
};

} // namespace

std::string format_print(std::string_view format, std::span<const PrintArgument> arguments) {
    constexpr std::string_view digits = "0123456789";
    std::string text;
    for (size_t percent = 0; (percent = format.find('%')) != std::string_view::npos;) {
        text += format.substr(0, percent);
        const std::string_view start = format.substr(percent);
        format.remove_prefix(percent + 1);

        Conversion conversion{"%" + std::string(take_any(format, "-+ #.0123456789")), {}, 0};
        const bool vector = !take_any(format, "v").empty();
        take_any(format, digits);
        conversion.length = take_any(format, "hlz");
        if (vector && conversion.length.empty()) {
            conversion.length = "l";
        }
        const std::string_view letter = format.substr(0, 1);
        format.remove_prefix(letter.size());
        if (letter == "%") {
            text += '%';
            continue;
        }
        if (letter.empty() || !contains("diouxXaAeEfFgGcsp", letter) || arguments.empty()) {
            text += start.substr(0, start.size() - format.size());
            continue;
        }
        conversion.letter = letter[0];
        const PrintArgument& argument = arguments.front();
        arguments = arguments.subspan(1);
        if (!is_modest(conversion.layout)) {
            text += start.substr(0, start.size() - format.size());
            continue;
        }
        const uint32_t bytes = std::min<uint32_t>(argument.element_bytes, sizeof(uint64_t));
        for (size_t element = 0; element < argument.elements; ++element) {
            uint64_t bits = 0;
            std::memcpy(&bits, static_cast<const char*>(argument.data) + (element * bytes), bytes);
            text += (element > 0 ? "," : "") + conversion.apply(bits, bytes);
        }
    }
    return text.append(format);
}

} // namespace offload::engine
