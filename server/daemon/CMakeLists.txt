find_package(Boost 1.74 REQUIRED)
find_library(LIBDW dw REQUIRED)
find_library(LIBELF elf REQUIRED)

add_library(offload_daemon STATIC
  cache.cpp compile_service.cpp generated_source.cpp locator.cpp source_finder.cpp source_map.cpp
  altered_source.cpp kernel_text.cpp line_directives.cpp template_source.cpp
  carried_files.cpp
  openmp/counters.cpp openmp/device_image.cpp openmp/lost_writes.cpp openmp/operations.cpp
  openmp/variables.cpp)
target_link_libraries(offload_daemon PUBLIC offload_common PRIVATE ${LIBDW} ${LIBELF} ${ZYDIS_LIBRARY})

add_executable(gdb-offload-server listener.cpp main.cpp)
target_link_libraries(gdb-offload-server PRIVATE offload_daemon Boost::headers Threads::Threads)
offload_helper(gdb-offload-server)
