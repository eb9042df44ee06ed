#include "server/agent/level_zero/api/functions.h"

#include "server/base/shared.h"
#include "server/base/text.h"

#include <cstring>

namespace offload::agent::level_zero {

namespace {

struct Row {
    const char* name;
    const char* table;
    size_t slot;
    uint32_t since;
    const char* parameters;
};

constexpr std::array<Row, call_count> rows{{
#define OFFLOAD_ZE_CALL(name, Type, ...) {#name, __VA_ARGS__},
#include "ze_calls.def"
#undef OFFLOAD_ZE_CALL
}};

std::vector<CallInfo> read_rows() {
    std::vector<CallInfo> calls;
    for (const Row& row : rows) {
        CallInfo& call = calls.emplace_back(row.name, row.table, row.slot, row.since);
        for (const std::string& parameter : split(row.parameters)) {
            const Strings parts = split(parameter, ":!");
            call.parameters.push_back({parts.at(0), parts.at(1), parameter.ends_with('!')});
        }
    }
    return calls;
}

} // namespace

Untyped Functions::at(size_t index) const {
    Untyped function = nullptr;
    std::memcpy(static_cast<void*>(&function),
                reinterpret_cast<const char*>(this) + (index * sizeof function), sizeof function);
    return function;
}

void Functions::set(size_t index, Untyped function) {
    std::memcpy(reinterpret_cast<char*>(this) + (index * sizeof function),
                static_cast<void*>(&function), sizeof function);
}

uint64_t CallInfo::argument(std::string_view parameter, const Words& words) const {
    for (size_t index = 0; index < parameters.size(); ++index) {
        if (parameters[index].name == parameter) {
            // The upper half of a register is undefined for a narrow argument.
            return parameters[index].type == "uint32_t" ? static_cast<uint32_t>(words.at(index))
                                                        : words.at(index);
        }
    }
    return 0;
}

std::span<const CallInfo> all_calls() {
    static const auto& calls = lasting<std::vector<CallInfo>>(read_rows());
    return calls;
}

std::string name_of(ze_result_t result) {
    switch (result) {
#define OFFLOAD_ZE_RESULT(name)                                                                    \
    case name:                                                                                     \
        return #name;
#include "ze_results.def"
#undef OFFLOAD_ZE_RESULT
    default:
        return "error " + std::to_string(result);
    }
}

} // namespace offload::agent::level_zero
