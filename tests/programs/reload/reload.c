// usage: reload dlopen|jit same|moved|recycled MODULE
// Loads MODULE, calls it and unloads it, three times. "moved" loads it elsewhere each time.
// "recycled" also fills the old place with data, causes a library event and checks the data.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <elf.h>
#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { span = 5 * 4096, pattern = 0x5a, file_capacity = 1 << 16 };

// gdb's interface for JIT compilers.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
struct jit_code_entry {
    struct jit_code_entry* next;
    struct jit_code_entry* previous;
    char* image;
    uint64_t size;
};

struct {
    uint32_t version;
    uint32_t action;
    struct jit_code_entry* relevant;
    struct jit_code_entry* first;
} __jit_debug_descriptor = {1, 0, NULL, NULL};

__attribute__((noinline)) void __jit_debug_register_code(void) {
    __asm__ volatile("");
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

typedef struct {
    char* base;
    int (*work)(int);
    void* handle;
    struct jit_code_entry entry;
} Module;

static void require(int condition, const char* what) {
    if (!condition) {
        printf("failed: %s\n", what);
        exit(2);
    }
}

static char* map_at(char* place) {
    char* memory =
        mmap(place, span, PROT_READ | PROT_WRITE | PROT_EXEC,
             MAP_PRIVATE | MAP_ANONYMOUS | (place != NULL ? MAP_FIXED_NOREPLACE : 0), -1, 0);
    require(memory != MAP_FAILED, "mmap");
    return memory;
}

static void open_library(Module* module, const char* path) {
    module->handle = dlopen(path, RTLD_NOW);
    require(module->handle != NULL, "dlopen");
    module->work = (int (*)(int))dlsym(module->handle, "work");
    Dl_info info;
    dladdr((void*)module->work, &info);
    module->base = info.dli_fbase;
}

static void announce(struct jit_code_entry* entry, int loaded) {
    __jit_debug_descriptor.action = loaded ? 1 : 2;
    __jit_debug_descriptor.relevant = entry;
    __jit_debug_descriptor.first = loaded ? entry : NULL;
    __jit_debug_register_code();
}

/// The build links a copy of the module at each of the addresses that a JIT round may use.
static void jit(Module* module, const char* path, int copy) {
    char name[4096];
    snprintf(name, sizeof name, "%s.%d", path, copy);
    FILE* file = fopen(name, "rb");
    require(file != NULL, name);
    char* image = calloc(1, file_capacity);
    module->entry =
        (struct jit_code_entry){.image = image, .size = fread(image, 1, file_capacity, file)};
    fclose(file);
    const Elf64_Ehdr* header = (const Elf64_Ehdr*)image;
    const Elf64_Phdr* segments = (const Elf64_Phdr*)(image + header->e_phoff);
    module->base = map_at((char*)segments[0].p_vaddr);
    for (int index = 0; index < header->e_phnum; ++index) {
        if (segments[index].p_type == PT_LOAD) {
            memcpy((char*)segments[index].p_vaddr, image + segments[index].p_offset,
                   segments[index].p_filesz);
        }
    }
    module->work = (int (*)(int))header->e_entry;
    announce(&module->entry, 1);
}

static void shared_name(void) {} // @shared

static void loaded(void) {} // @loaded

static void unloaded(void) {} // @unloaded

int main(int argc, char** argv) {
    require(argc == 4, "usage");
    const int use_jit = strcmp(argv[1], "jit") == 0;
    const int same = strcmp(argv[2], "same") == 0;
    char* previous = NULL;
    for (int round = 1; round <= 3; ++round) {
        Module module = {0};
        if (use_jit) {
            jit(&module, argv[3], same ? 1 : round);
        } else {
            open_library(&module, argv[3]);
        }
        require(previous == NULL || same == (module.base == previous), "the address is as asked");
        previous = module.base;
        loaded();
        printf("round %d gave %d\n", round, module.work(round));
        fflush(stdout);
        if (use_jit) {
            announce(&module.entry, 0);
            munmap(module.base, span);
            free(module.entry.image);
        } else {
            dlclose(module.handle);
        }
        char* old = same ? NULL : memset(map_at(previous), pattern, span);
        shared_name();
        unloaded();
        if (strcmp(argv[2], "recycled") == 0) {
            dlclose(dlopen("libresolv.so.2", RTLD_NOW));
            unloaded();
        }
        for (int at = 0; old != NULL && at < span; ++at) {
            require(old[at] == pattern, "the recycled memory is intact");
            old[at] = 0;
        }
    }
    printf("done\n");
    return 0;
}
