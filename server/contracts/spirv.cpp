#include "server/contracts/spirv.h"

#include <algorithm>
#include <cstring>

namespace offload::spirv {

namespace {

constexpr uint32_t magic = 0x07230203;
constexpr size_t word_bytes = 4;
constexpr size_t header_words = 5;
constexpr uint32_t spec_id_decoration = 1;

enum class Op : uint16_t {
    name = 5,
    entry_point = 15,
    execution_mode = 16,
    type_int = 21,
    type_float = 22,
    spec_constant_true = 48,
    spec_constant_false = 49,
    spec_constant = 50,
    function = 54,
    function_parameter = 55,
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

std::map<uint32_t, size_t> constant_sizes(std::string_view module) {
    std::map<uint32_t, uint32_t> ids;
    std::map<uint32_t, size_t> type_sizes;
    std::map<uint32_t, size_t> sizes;
    for_each_instruction(module, [&](Op op, size_t at, size_t length) {
        if (op == Op::decorate && length == 4 && word(module, at + 2) == spec_id_decoration) {
            ids[word(module, at + 1)] = word(module, at + 3);
        } else if ((op == Op::type_int || op == Op::type_float) && length >= 3) {
            type_sizes[word(module, at + 1)] =
                std::min<size_t>(word(module, at + 2) / 8, sizeof(uint64_t));
        } else if (op >= Op::spec_constant_true && op <= Op::spec_constant && length >= 3 &&
                   ids.contains(word(module, at + 2))) {
            // A Boolean type has no width, and its value is given as one byte.
            sizes[ids[word(module, at + 2)]] =
                std::max<size_t>(type_sizes[word(module, at + 1)], 1);
        }
    });
    return sizes;
}

Linkage linkage_of(std::string_view module) {
    constexpr uint32_t linkage_decoration = 41;
    constexpr uint32_t import_linkage = 1;
    Linkage linkage;
    for_each_instruction(module, [&](Op op, size_t at, size_t length) {
        if (op != Op::decorate || length < 5 || word(module, at + 2) != linkage_decoration) {
            return;
        }
        std::string_view name = module.substr((at + 3) * word_bytes, (length - 4) * word_bytes);
        name = name.substr(0, name.find('\0'));
        if (word(module, at + length - 1) != import_linkage) {
            linkage.exports.emplace(name);
        } else if (!name.starts_with('_') && !name.starts_with("llvm.") &&
                   !name.starts_with("intel_") && name != "printf") {
            linkage.imports.emplace(name);
        }
    });
    return linkage;
}

std::map<std::string, std::string> host_names(std::string_view module) {
    constexpr uint32_t linkage_decoration = 41;
    constexpr std::array host_access_decorations{6147U, 6188U};
    std::map<uint32_t, std::string> names;
    std::map<uint32_t, std::string> for_host;
    for_each_instruction(module, [&](Op op, size_t at, size_t length) {
        const auto text_from = [&](size_t first) {
            const std::string_view rest =
                module.substr((at + first) * word_bytes, (length - first) * word_bytes);
            return rest.substr(0, rest.find('\0'));
        };
        const uint32_t decoration = op == Op::decorate && length > 4 ? word(module, at + 2) : 0;
        if (op == Op::name && length > 2) {
            names[word(module, at + 1)] = text_from(2);
        } else if (decoration == linkage_decoration) {
            names[word(module, at + 1)] = text_from(3);
        } else if (std::ranges::count(host_access_decorations, decoration) != 0) {
            for_host[word(module, at + 1)] = text_from(4);
        }
    });
    std::map<std::string, std::string> found;
    for (const auto& [id, name] : for_host) {
        found[names[id]] = name;
    }
    return found;
}

std::vector<EntryPoint> entry_points(std::string_view module) {
    constexpr uint32_t local_size_mode = 17;
    constexpr uint32_t sub_group_size_mode = 35;
    std::vector<EntryPoint> entries;
    std::map<uint32_t, size_t> by_function;
    uint32_t function = 0;
    for_each_instruction(module, [&](Op op, size_t at, size_t length) {
        if (op == Op::entry_point && length > 3) {
            const std::string_view name =
                module.substr((at + 3) * word_bytes, (length - 3) * word_bytes);
            by_function[word(module, at + 2)] = entries.size();
            entries.push_back({std::string(name.substr(0, name.find('\0')))});
        } else if (op == Op::execution_mode && length > 3 &&
                   by_function.contains(word(module, at + 1))) {
            EntryPoint& entry = entries[by_function[word(module, at + 1)]];
            if (word(module, at + 2) == local_size_mode && length == 6) {
                entry.required_group_size = {word(module, at + 3), word(module, at + 4),
                                             word(module, at + 5)};
            } else if (word(module, at + 2) == sub_group_size_mode) {
                entry.required_sub_group_size = word(module, at + 3);
            }
        } else if (op == Op::function && length > 2) {
            function = word(module, at + 2);
        } else if (op == Op::function_parameter && by_function.contains(function)) {
            ++entries[by_function[function]].parameters;
        }
    });
    return entries;
}

} // namespace offload::spirv
