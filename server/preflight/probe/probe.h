// The probe is preflight's helper program. It loads a driver, and prints what it finds.
#pragma once

#include <dlfcn.h>
#include <initializer_list>
#include <string>

namespace offload::probe {

/// Starts each line of a report, since drivers print on the same stream.
constexpr const char* marker = "gdb-offload-probe";

/// Writes one line of fields and flushes it, so that the line survives a later crash.
void report(std::initializer_list<std::string> fields);
/// Opens a loader and reports its path; null if there is none.
void* open_loader(const char* name);

template <typename Function> Function* find(void* library, const char* name) {
    return reinterpret_cast<Function*>(dlsym(library, name));
}

void opencl(const char* loader, const char* layer);
/// `drivers` is a list of drivers with commas between them. Those that the loader loads are
/// reported.
void level_zero(const char* loader, const char* drivers);

} // namespace offload::probe
