// The follower is a library that is preloaded into every process of a `check` or `access`. It
// passes itself on to children, whatever their environment. If a process offloads without the
// agent, the follower leaves a mark in the run's folder, so that the report can say so.
//
// It runs in any program, and between `vfork` and `exec`. So it uses no C++ library, and
// the functions that replace `exec` use no heap.
#pragma once

#include <cstring>
#include <dlfcn.h>

namespace offload::follower {

/// AddressSanitizer refuses to start after a preloaded library, unless it is given this option.
constexpr const char* sanitizer_option = "verify_asan_link_order=0";
/// The follower sets this variable to the run's folder when it adds itself to a child's
/// environment. The child then knows to remove the additions.
constexpr const char* added_variable = "GDB_OFFLOAD_FOLLOWED";

/// The follower's own path, as LD_PRELOAD has it.
const char* own_path();
/// The run's folder; empty outside a run.
const char* run_folder();

/// The value in a "NAME=VALUE" setting; null if the setting has another name.
inline char* value_in(char* setting, const char* name) {
    const size_t length = std::strlen(name);
    return std::strncmp(setting, name, length) == 0 && setting[length] == '=' ? setting + length + 1
                                                                              : nullptr;
}

/// Returns null if the variable is not set.
inline char* find_value(char* const* environment, const char* name) {
    for (; environment != nullptr && *environment != nullptr; ++environment) {
        if (char* value = value_in(*environment, name)) {
            return value;
        }
    }
    return nullptr;
}

inline bool value_has(char* const* environment, const char* name, const char* part) {
    const char* value = find_value(environment, name);
    return value != nullptr && std::strstr(value, part) != nullptr;
}

/// The function that the program would have called without the follower.
template <typename Function> Function* next_function(const char* name) {
    return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

} // namespace offload::follower
