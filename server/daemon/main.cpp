// usage: gdb-offload-server RUN_DIRECTORY CACHE_DIRECTORY [SOURCE_DIRECTORY...]
// Standard input is the listening socket.
#include "server/daemon/compile_service.h"
#include "server/daemon/listener.h"

#include <cstdio>
#include <unistd.h>

int main(int argc, char** argv) try {
    using namespace offload;
    if (argc < 3) {
        throw std::runtime_error("this program is started by gdb-offload");
    }
    const Path run_directory = argv[1];
    const server::CompileService service(run_directory, argv[2], {argv + 3, argv + argc});
    server::serve(
        STDIN_FILENO, [&](const std::string& request) { return service.respond(request); },
        [&] {
            // A compiler may add a file while the directory is being emptied.
            std::error_code error;
            for (int attempt = 0; attempt < 10 && file_exists(run_directory); ++attempt) {
                std::filesystem::remove_all(run_directory, error);
            }
        });
} catch (const std::exception& error) {
    std::fprintf(stderr, "gdb-offload-server: %s\n", error.what());
    return 2;
}
