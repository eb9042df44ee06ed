// Extension functions bypass the dispatch table: programs get their addresses by name.
#pragma once

#include "server/agent/opencl/runtime.h"

#include <CL/cl_ext.h>

#include <atomic>

namespace offload::agent::opencl {

/// OpenCL's functions take only integers and pointers, so one signature can pass any of them on.
/// The words beyond a function's own are whatever its caller has on the stack.
using Word = uintptr_t;
using Words = std::array<Word, 16>;
using AnyFunction = Word (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word,
                             Word, Word, Word, Word);

/// Returns a wrapper for the vendor's `function`, whose type is `Hook::Function`. The wrapper calls
/// `Hook::call` with that function and then its own arguments. A function pointer cannot carry
/// state, so each vendor's function gets its own instance of this template.
template <typename Hook, size_t Copy = 0> void* wrap(void* function) {
    constexpr size_t max_copies = 8;
    if constexpr (Copy == max_copies) {
        return function;
    } else {
        using Function = Hook::Function;
        static std::atomic<void*> real = nullptr;
        void* taken = nullptr;
        if (!real.compare_exchange_strong(taken, function) && taken != function) {
            return wrap<Hook, Copy + 1>(function);
        }
        const Function wrapper = [](auto... arguments) {
            return Hook::call(reinterpret_cast<Function>(real.load()), arguments...);
        };
        return reinterpret_cast<void*>(wrapper);
    }
}

using ExtensionHook = std::pair<std::string_view, void* (*)(void*)>;

/// What to give the program in place of `function`.
inline void* apply_hooks(std::span<const ExtensionHook> hooks, const char* name, void* function) {
    for (const auto& [hooked, make_wrapper] : hooks) {
        if (function != nullptr && hooked == name) {
            return make_wrapper(function);
        }
    }
    return function;
}

} // namespace offload::agent::opencl
