// A Level Zero driver that is Intel's, except that it does copies and fills itself, as they are
// appended. With no GPU, Intel's driver moves no bytes. The loader finds all other tables in
// Intel's library, because this one is linked against it.
#include <level_zero/ze_ddi.h>

#include <dlfcn.h>
#include <string.h>

static ze_command_list_dditable_t real;

static ze_result_t copy(ze_command_list_handle_t list, void* to, const void* from, size_t size,
                        ze_event_handle_t signal, uint32_t count, ze_event_handle_t* awaited) {
    memmove(to, from, size);
    return real.pfnAppendBarrier(list, signal, count, awaited);
}

static ze_result_t fill(ze_command_list_handle_t list, void* to, const void* pattern,
                        size_t pattern_size, size_t size, ze_event_handle_t signal, uint32_t count,
                        ze_event_handle_t* awaited) {
    for (size_t done = 0; done < size; done += pattern_size) {
        memcpy((char*)to + done, pattern, pattern_size);
    }
    return real.pfnAppendBarrier(list, signal, count, awaited);
}

ze_result_t zeGetCommandListProcAddrTable(ze_api_version_t version,
                                          ze_command_list_dditable_t* table) {
    const ze_pfnGetCommandListProcAddrTable_t get = (ze_pfnGetCommandListProcAddrTable_t)dlsym(
        dlopen("libze_intel_gpu.so.1", RTLD_LAZY), "zeGetCommandListProcAddrTable");
    get(version, &real);
    const ze_result_t result = get(version, table);
    table->pfnAppendMemoryCopy = copy;
    table->pfnAppendMemoryFill = fill;
    return result;
}
