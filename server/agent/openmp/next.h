#pragma once

#include "server/agent/core/debugger.h"

#include <dlfcn.h>

namespace offload::agent::openmp {

/// The runtime's own function of that name, which the program would have called.
template <typename Function> Function* runtime_function(const char* name) {
    void* found = dlsym(RTLD_NEXT, name);
    // A library that was opened at run time keeps its runtime to itself.
    for (const char* library :
         {"libomptarget.so.19.1", "libomptarget.so", "libgomp.so.1", "libomp.so.5"}) {
        void* handle = found == nullptr ? dlopen(library, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
        found = handle != nullptr ? dlsym(handle, name) : found;
    }
    return reinterpret_cast<Function*>(found);
}

/// Lets no failure of ours reach the program.
template <typename Work> void track(const Work& work) noexcept try {
    work();
} catch (const std::exception& error) {
    debugger::remark(std::string("the agent lost track of an OpenMP directive: ") + error.what());
}

} // namespace offload::agent::openmp

#define OFFLOAD_CALLER reinterpret_cast<uintptr_t>(__builtin_return_address(0))
