// Helps the wrappers of the runtime's functions to find the real ones and to contain our errors.
#pragma once

#include "server/agent/session/debugger.h"
#include "server/contracts/llvm_versions.h"

#include <dlfcn.h>
#include <link.h>

namespace offload::agent::openmp {

/// The path of the libomptarget that is loaded, whatever its version; empty if there is none.
inline std::string offload_runtime() {
    std::string path;
    dl_iterate_phdr(
        [](dl_phdr_info* info, size_t, void* found) {
            if (!contains(info->dlpi_name, "/libomptarget.so")) {
                return 0;
            }
            *static_cast<std::string*>(found) = info->dlpi_name;
            return 1;
        },
        &path);
    return path;
}

/// LLVM's major version; 0 if it is not known.
inline uint64_t runtime_version() {
    return llvm_versions::of_library(offload_runtime());
}

/// Finds the function that the program would have called if the agent did not wrap it.
template <typename Function> Function* runtime_function(const char* name) {
    void* found = dlsym(RTLD_NEXT, name);
    // If a library that was opened with dlopen loaded the runtime, RTLD_NEXT does not search it.
    for (const std::string& library :
         found == nullptr ? Strings{offload_runtime(), "libgomp.so.1", "libomp.so.5"} : Strings()) {
        const bool wanted = found == nullptr && !library.empty();
        void* handle = wanted ? dlopen(library.c_str(), RTLD_LAZY | RTLD_NOLOAD) : nullptr;
        found = handle != nullptr ? dlsym(handle, name) : found;
    }
    return reinterpret_cast<Function*>(found);
}

/// Runs `work` and turns an exception into a remark, so that none reaches the program.
template <typename Work> void track(const Work& work) noexcept try {
    work();
} catch (const std::exception& error) {
    debugger::remark(std::string("the agent lost track of an OpenMP directive: ") + error.what());
}

} // namespace offload::agent::openmp

#define OFFLOAD_CALLER reinterpret_cast<uintptr_t>(__builtin_return_address(0))
