// usage: gdb-offload-compiler DIRECTORY
// Reads DIRECTORY/job and writes module.so and manifest beside it, or prints why it cannot.
#include "server/base/error.h"
#include "server/compiler/compile.h"

#include <cstdio>

int main(int argc, char** argv) try {
    using namespace offload;
    if (argc != 2) {
        throw Error("this program is started by gdb-offload");
    }
    const Path directory = argv[1];
    const auto job = decode<CompileJob>(read_file(directory / "job"));
    write_file(directory / "manifest", encode(compiler::compile(job, directory)));
} catch (const std::exception& error) {
    std::puts(error.what());
    return 1;
}
