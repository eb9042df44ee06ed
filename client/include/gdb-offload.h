/* Annotations for `gdb-offload check` and `gdb-offload access`, in C or C++.
 *
 * They do nothing in a program that gdb-offload did not start. There is no library to link,
 * except for -ldl before glibc 2.34. Define GDB_OFFLOAD_NO_ANNOTATIONS to compile them away.
 */
#ifndef GDB_OFFLOAD_H
#define GDB_OFFLOAD_H

#if defined(__linux__) && !defined(GDB_OFFLOAD_NO_ANNOTATIONS) && !defined(__SYCL_DEVICE_ONLY__)
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static __inline__ void gdb_offload_annotate(const char* function, const char* argument) {
    const char* path = getenv("GDB_OFFLOAD_COLLECTOR");
    void* library = path ? dlopen(path, RTLD_LAZY) : 0;
    void* address = library ? dlsym(library, function) : 0;
    void (*call)(const char*) = 0;
    memcpy((void*)&call, (const void*)&address, sizeof call);
    if (call) {
        call(argument);
    }
}
#else
static __inline__ void gdb_offload_annotate(const char* function, const char* argument) {
    (void)function;
    (void)argument;
}
#endif

/* Launches from now on are left to the device, until gdb_offload_resume. */
static __inline__ void gdb_offload_pause(void) {
    gdb_offload_annotate("__itt_pause", "");
}

static __inline__ void gdb_offload_resume(void) {
    gdb_offload_annotate("__itt_resume", "");
}

/* Reports give this name to the launches from now until gdb_offload_site_end. Sites may nest. */
static __inline__ void gdb_offload_site_begin(const char* name) {
    gdb_offload_annotate("__itt_model_site_beginA", name);
}

static __inline__ void gdb_offload_site_end(void) {
    gdb_offload_annotate("__itt_model_site_end_2", "");
}

#endif
