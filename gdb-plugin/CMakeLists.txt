# The plugin's logic, which never sees Python. The module that loads it defines what gdb/ declares.
find_library(STB_LIBRARY stb REQUIRED)
add_library(gdb-offload-plugin SHARED
  commands.cpp device.cpp environment.cpp loader.cpp plugin.cpp work_item.cpp
  guard/anchored.cpp guard/guard.cpp guard/level_zero.cpp guard/modules.cpp guard/parked.cpp
  guard/pending.cpp
  executor/agent.cpp executor/backtrace.cpp executor/executor.cpp executor/findings.cpp
  executor/focus.cpp
  executor/info.cpp executor/libraries.cpp executor/lifted_traps.cpp executor/misses.cpp
  executor/sycl.cpp
  executor/conditions/gates.cpp executor/conditions/operands.cpp executor/conditions/parser.cpp
  executor/group/buffers.cpp executor/group/group.cpp executor/group/items.cpp
  executor/group/numbers.cpp
  executor/hosts/diagnosis.cpp executor/hosts/launcher.cpp executor/hosts/launches.cpp
  executor/hosts/runtimes.cpp executor/hosts/step_in.cpp
  executor/openmp/commands.cpp executor/openmp/races.cpp executor/openmp/regions.cpp
  executor/openmp/directives.cpp executor/openmp/stepping.cpp
  vendor/intel.cpp vendor/nvidia.cpp vendor/vendor_device.cpp)
target_link_libraries(gdb-offload-plugin PRIVATE offload_results fmt::fmt ${STB_LIBRARY})
# It keeps its own copies of the standard templates, since the module's are not optimised.
target_link_options(gdb-offload-plugin PRIVATE -Wl,-Bsymbolic-functions)
offload_helper(gdb-offload-plugin)
offload_precompile(gdb-offload-plugin fmt/core.h)

foreach(script describe_gdb.py gdb-offload.py gdb_module.py)
  configure_file(python/${script} ${OFFLOAD_HELPER_DIR}/${script} COPYONLY)
endforeach()

add_subdirectory(gdb)
