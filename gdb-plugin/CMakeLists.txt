# The module has to match the Python inside gdb, which need not be the one on PATH.
find_program(OFFLOAD_GDB gdb REQUIRED)
execute_process(
  COMMAND ${OFFLOAD_GDB} -nx -batch -x ${CMAKE_CURRENT_SOURCE_DIR}/python/describe_gdb.py
  OUTPUT_VARIABLE facts)
if(NOT facts MATCHES "python-include=([^\n]+)\nmodule-suffix=([^\n]+)")
  message(FATAL_ERROR "${OFFLOAD_GDB} cannot run Python")
endif()
set(OFFLOAD_PYTHON_INCLUDE ${CMAKE_MATCH_1} CACHE PATH "The headers of gdb's Python")
set(OFFLOAD_MODULE_SUFFIX ${CMAKE_MATCH_2} CACHE STRING "How gdb's Python names its modules")
find_path(PYBIND11_INCLUDE_DIR pybind11/pybind11.h REQUIRED)
find_library(STB_LIBRARY stb REQUIRED)

add_library(gdb_offload MODULE
  commands.cpp device.cpp loader.cpp plugin.cpp work_item.cpp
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
  gdb/breakpoints.cpp gdb/commands.cpp gdb/events.cpp gdb/expressions.cpp gdb/frames.cpp gdb/module.cpp gdb/program.cpp
  gdb/values.cpp
  vendor/intel.cpp vendor/nvidia.cpp vendor/vendor_device.cpp)
target_include_directories(gdb_offload SYSTEM PRIVATE ${OFFLOAD_PYTHON_INCLUDE} ${PYBIND11_INCLUDE_DIR})
target_link_libraries(gdb_offload PRIVATE offload_common fmt::fmt ${STB_LIBRARY})
set_target_properties(gdb_offload PROPERTIES PREFIX "" SUFFIX ${OFFLOAD_MODULE_SUFFIX})
offload_helper(gdb_offload)

foreach(script describe_gdb.py gdb-offload.py)
  configure_file(python/${script} ${OFFLOAD_HELPER_DIR}/${script} COPYONLY)
endforeach()
offload_precompile(gdb_offload fmt/core.h)
