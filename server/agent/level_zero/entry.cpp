// The library that the Level Zero loader takes for a driver. It only leads to the agent, which
// cannot export these names itself: where it is preloaded, they would hide the loader's own.
#include <cstdint>

#pragma GCC visibility push(default)
extern "C" {

uint32_t gdb_offload_fill_ze_table(const char* getter, uint32_t version, void* table);

#define OFFLOAD_ZE_TABLE(getter)                                                                   \
    uint32_t getter(uint32_t version, void* table) {                                               \
        return gdb_offload_fill_ze_table(#getter, version, table);                                 \
    }
#include "ze_tables.def"

} // extern "C"
#pragma GCC visibility pop
