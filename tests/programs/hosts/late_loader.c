// usage: late_loader LIBRARY ARGS...    Has no OpenCL in it until it loads a program's main from
// LIBRARY.
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char** argv) {
    void* library = argc > 1 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    if (library == NULL) {
        puts(dlerror());
        return 2;
    }
    return ((int (*)(int, char**))dlsym(library, "main"))(argc - 1, argv + 1);
}
