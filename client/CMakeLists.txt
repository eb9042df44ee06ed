find_package(CLI11 REQUIRED)

add_library(offload_client STATIC debug.cpp environment.cpp options.cpp server.cpp)
target_compile_definitions(offload_client PRIVATE OFFLOAD_VERSION="${PROJECT_VERSION}")
target_link_libraries(offload_client PUBLIC offload_preflight PRIVATE CLI11::CLI11)

add_executable(gdb-offload main.cpp)
target_link_libraries(gdb-offload PRIVATE offload_client)
set_target_properties(gdb-offload PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
