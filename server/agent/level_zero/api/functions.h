// Level Zero's functions, as a table and as data. describe_api.py lists them from the API's
// headers.
#pragma once

#include <level_zero/ze_api.h>

#include <array>
#include <span>
#include <string>
#include <vector>

namespace offload::agent::level_zero {

/// The arguments of any of the API's calls, as x86-64 passes them: six in registers, and the rest
/// on the stack. Passing on more words than a function takes does no harm.
using Words = std::array<uint64_t, 16>;
using Untyped = ze_result_t (*)(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                                uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                                uint64_t, uint64_t, uint64_t, uint64_t);

// The types of the functions that are newer than Debian's headers.
struct DriverTypes {
    ze_structure_type_t stype;
    const void* next;
    uint32_t flags; ///< The lowest bit asks for GPUs.
};
using InitDrivers = ze_result_t (*)(uint32_t*, ze_driver_handle_t*, const DriverTypes*);
using DescribeLastError = ze_result_t (*)(ze_driver_handle_t, const char**);
using SynchronizeList = ze_result_t (*)(ze_command_list_handle_t, uint64_t);
using AppendLists = ze_result_t (*)(ze_command_list_handle_t, uint32_t, ze_command_list_handle_t*,
                                    ze_event_handle_t, uint32_t, ze_event_handle_t*);

struct Functions {
#define OFFLOAD_ZE_CALL(name, Type, ...) Type name = nullptr; // NOLINT(bugprone-macro-parentheses)
#include "ze_calls.def"
#undef OFFLOAD_ZE_CALL

    /// By its index in `all_calls`.
    [[nodiscard]] Untyped at(size_t index) const;
    void set(size_t index, Untyped function);
};

constexpr size_t call_count = sizeof(Functions) / sizeof(Untyped);

struct CallInfo {
    struct Parameter {
        std::string type;
        std::string name;
        bool is_required = false; ///< It must not be null.
    };

    const char* name;
    std::string_view table; ///< The function through which the loader asks for the call's table.
    size_t slot;
    uint32_t since; ///< The minor version of the API from which the table has this slot.
    std::vector<Parameter> parameters;

    /// The argument for the parameter of this name; 0 if the call has none.
    [[nodiscard]] uint64_t argument(std::string_view parameter, const Words& words) const;
};

std::span<const CallInfo> all_calls();
/// As in "ZE_RESULT_ERROR_INVALID_ARGUMENT".
std::string name_of(ze_result_t result);

/// Finds the structure of this type in a chain of extensions; null if there is none.
template <typename Extension>
const Extension* find_extension(const void* chain, ze_structure_type_t type) {
    const auto* link = static_cast<const ze_base_desc_t*>(chain);
    while (link != nullptr && link->stype != type) {
        link = static_cast<const ze_base_desc_t*>(link->pNext);
    }
    return reinterpret_cast<const Extension*>(link);
}

} // namespace offload::agent::level_zero
