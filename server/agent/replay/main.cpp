// usage: gdb-offload-replay CAPTURE [--source FILE]... [--save DIRECTORY]
// Stands in for the program that made a capture. The agent does the work, so that gdb and the
// analyses see it as they see any program.

extern "C" int gdb_offload_replay(int argc, char** argv);

int main(int argc, char** argv) {
    return gdb_offload_replay(argc, argv);
}
