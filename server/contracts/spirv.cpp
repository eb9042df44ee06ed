#include "server/contracts/spirv.h"

#include <algorithm>
#include <cstring>

namespace offload::spirv {

namespace {

constexpr uint32_t magic = 0x07230203;
constexpr size_t word_bytes = 4;
constexpr size_t header_words = 5;

enum class Op : uint16_t {
    entry_point = 15,
    spec_constant_true = 48,
    spec_constant_false = 49,
    spec_constant = 50,
    function = 54,
    function_end = 56,
    decorate = 71,
};

uint32_t word(std::string_view module, size_t index) {
    uint32_t value = 0;
    std::memcpy(&value, module.data() + (index * word_bytes), word_bytes);
    return value;
}

void set_word(std::string& module, size_t index, uint32_t value) {
    std::memcpy(module.data() + (index * word_bytes), &value, word_bytes);
}

/// Calls `visit(op, first word, length)` for each instruction; false if one is cut short.
template <typename Visit> bool for_each_instruction(std::string_view module, Visit visit) {
    const size_t words = module.size() / word_bytes;
    if (!has_magic(module) || words <= header_words || module.size() % word_bytes != 0) {
        return false;
    }
    for (size_t at = header_words; at < words;) {
        const size_t length = word(module, at) >> 16;
        if (length == 0 || length > words - at) {
            return false;
        }
        visit(static_cast<Op>(word(module, at) & 0xffff), at, length);
        at += length;
    }
    return true;
}

} // namespace

bool has_magic(std::string_view bytes) {
    return bytes.size() >= word_bytes && word(bytes, 0) == magic;
}

bool is_complete(std::string_view module) {
    bool function_due = false;
    const bool whole = for_each_instruction(module, [&](Op op, size_t, size_t) {
        if (op == Op::entry_point || op == Op::function) {
            function_due = true;
        } else if (op == Op::function_end) {
            function_due = false;
        }
    });
    return whole && !function_due;
}

std::string allow_optimisation(std::string module) {
    constexpr uint32_t dont_inline = 0x2;
    constexpr uint32_t opt_none = 0x10000;
    for_each_instruction(module, [&](Op op, size_t at, size_t length) {
        if (op == Op::function && length > 3 && (word(module, at + 3) & opt_none) != 0) {
            set_word(module, at + 3, word(module, at + 3) & ~(dont_inline | opt_none));
        }
    });
    return module;
}

std::string specialise(std::string module, const std::map<uint32_t, std::string>& values) {
    constexpr uint32_t spec_id_decoration = 1;
    std::map<uint32_t, std::string> by_result;
    for_each_instruction(module, [&](Op op, size_t at, size_t length) {
        if (op == Op::decorate && length == 4 && word(module, at + 2) == spec_id_decoration) {
            if (const auto value = values.find(word(module, at + 3)); value != values.end()) {
                by_result[word(module, at + 1)] = value->second;
            }
        }
        if (op < Op::spec_constant_true || op > Op::spec_constant || length < 3) {
            return;
        }
        const auto found = by_result.find(word(module, at + 2));
        if (found == by_result.end()) {
            return;
        }
        std::string value = found->second;
        if (op == Op::spec_constant) {
            value.resize((length - 3) * word_bytes);
            std::ranges::copy(value, module.data() + ((at + 3) * word_bytes));
        } else {
            const bool truth = value.find_first_not_of('\0') != std::string::npos;
            const Op chosen = truth ? Op::spec_constant_true : Op::spec_constant_false;
            set_word(module, at,
                     static_cast<uint32_t>(length << 16) | static_cast<uint32_t>(chosen));
        }
    });
    return module;
}

} // namespace offload::spirv
