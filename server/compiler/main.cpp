// usage: gdb-offload-compiler DIRECTORY
// Reads DIRECTORY/job and writes the code and its manifest beside it, or prints why it cannot.
#include "server/base/error.h"
#include "server/compiler/compile.h"

#include <cstdio>

int main(int argc, char** argv) try {
    using namespace offload;
    if (argc != 2) {
        throw Error("this program is started by gdb-offload");
    }
    const Path directory = argv[1];
    const Manifest manifest =
        std::visit([&](const auto& job) { return compiler::compile(job, directory); },
                   decode<CompilerJob>(read_file(directory / "job")));
    write_file(directory / "manifest", encode(manifest));
} catch (const std::exception& error) {
    std::puts(error.what());
    return 1;
}
