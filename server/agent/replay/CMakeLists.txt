target_sources(gdb-offload-agent PRIVATE arrays.cpp differences.cpp memory.cpp model.cpp replay.cpp)

add_executable(gdb-offload-replay main.cpp)
target_link_libraries(gdb-offload-replay PRIVATE gdb-offload-agent)
# Without any debug info, gdb would answer each breakpoint with "No symbol table is loaded".
target_compile_options(gdb-offload-replay PRIVATE -g)
set_target_properties(gdb-offload-replay PROPERTIES INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)
offload_helper(gdb-offload-replay)
