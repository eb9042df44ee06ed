// usage: gdb-offload-probe opencl LOADER LAYER [LIBRARY...] | level-zero LOADER DRIVERS
// [LIBRARY...] Drivers read their variables once, and may crash or hang, so each probe is a
// process.
#include "server/preflight/probe/probe.h"

#include <algorithm>
#include <cstdio>
#include <link.h>
#include <unistd.h>

namespace offload::probe {

void report(std::initializer_list<std::string> fields) {
    std::string line = std::string("\n") + marker;
    for (std::string field : fields) {
        std::ranges::replace_if(
            field, [](char letter) { return letter == '\t' || letter == '\n'; }, ' ');
        line += "\t" + (field.empty() ? "?" : field);
    }
    std::puts(line.c_str());
    std::fflush(stdout);
}

void* open_loader(const char* name) {
    void* library = dlopen(name, RTLD_NOW);
    link_map* map = nullptr;
    if (library != nullptr && dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0) {
        report({"loader", map->l_name});
    }
    return library;
}

} // namespace offload::probe

int main(int argc, char** argv) {
    const std::string_view what = argc > 1 ? argv[1] : "";
    if ((what == "opencl" || what == "level-zero") && argc >= 4) {
        std::for_each(argv + 4, argv + argc,
                      [](const char* library) { dlopen(library, RTLD_LAZY | RTLD_GLOBAL); });
        (what == "opencl" ? offload::probe::opencl : offload::probe::level_zero)(argv[2], argv[3]);
    } else {
        std::fputs("gdb-offload-probe: this program is started by gdb-offload\n", stderr);
        return 2;
    }
    // Skip the drivers' exit handlers, which take time and tell us nothing.
    _exit(0);
}
