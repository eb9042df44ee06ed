find_library(LIBELF elf REQUIRED)
find_library(LIBDW dw REQUIRED)

add_library(offload_preflight STATIC
  facts/selector.cpp
  gather/cards.cpp gather/debuggers.cpp gather/gather.cpp gather/program.cpp gather/runtimes.cpp
  rules/environment.cpp rules/intel_families.cpp rules/intel_system.cpp rules/level_zero.cpp
  rules/program.cpp rules/rules.cpp rules/tools.cpp
  report.cpp route.cpp)
target_link_libraries(offload_preflight
  PUBLIC offload_common fmt::fmt
  PRIVATE nlohmann_json::nlohmann_json Threads::Threads ${LIBDW} ${LIBELF})

# Both loaders are opened at run time, so neither has to be installed.
add_executable(gdb-offload-probe probe/level_zero.cpp probe/main.cpp probe/opencl.cpp)
target_link_libraries(gdb-offload-probe PRIVATE ${CMAKE_DL_LIBS})
# A vendor's runtime may need a newer libstdc++ than the system's, so the probe loads none.
target_link_options(gdb-offload-probe PRIVATE -static-libstdc++ -static-libgcc)
offload_helper(gdb-offload-probe)
