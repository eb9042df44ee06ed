# The part of the plugin that needs no gdb, so that the unit tests can link it too.
find_library(STB_LIBRARY stb REQUIRED)
add_library(offload_plugin_logic STATIC
  logic/condition.cpp logic/location.cpp logic/numbers.cpp logic/work_item.cpp)
target_sources(offload_plugin_logic PRIVATE
  logic/built_ins.cpp logic/code.cpp logic/elements.cpp logic/gate_index.cpp logic/sycl_types.cpp)
target_link_libraries(offload_plugin_logic PUBLIC offload_common PRIVATE fmt::fmt ${STB_LIBRARY})

# This library never sees Python. It calls the functions that gdb/ declares, and the Python module
# that loads it defines them.
add_library(gdb-offload-plugin SHARED
  commands.cpp plugin.cpp
  core/device.cpp core/environment.cpp core/loader.cpp core/variables.cpp
  executor/executor.cpp
  executor/conditions/calls.cpp executor/conditions/gates.cpp executor/conditions/objects.cpp
  executor/conditions/operands.cpp executor/conditions/spelling.cpp
  executor/group/buffers.cpp executor/group/group.cpp executor/group/items.cpp
  executor/host/capture.cpp
  executor/host/launcher.cpp executor/host/launches.cpp executor/host/libraries.cpp
  executor/host/runtimes.cpp executor/host/sycl.cpp executor/host/system_debug_info.cpp
  executor/memory/buffer.cpp executor/memory/contents.cpp executor/memory/fetching.cpp
  executor/memory/host_buffers.cpp
  executor/openmp/commands.cpp executor/openmp/directives.cpp executor/openmp/races.cpp
  executor/openmp/stepping.cpp
  executor/reports/diagnosis.cpp executor/reports/findings.cpp executor/reports/info.cpp
  executor/reports/misses.cpp
  executor/reports/source_files.cpp
  executor/state/agent.cpp executor/state/regions.cpp
  executor/stepping/backtrace.cpp executor/stepping/focus.cpp executor/stepping/lifted_traps.cpp
  executor/stepping/step_in.cpp executor/stepping/member_watches.cpp
  executor/host/stray_locations.cpp executor/reports/attach.cpp executor/reports/interrupt.cpp
  executor/state/fast_copy.cpp
  executor/state/timeline.cpp executor/travel/edits.cpp executor/travel/lanes.cpp
  executor/travel/origin.cpp executor/travel/reverse.cpp executor/travel/stop_points.cpp
  executor/travel/tick_calls.cpp executor/travel/together.cpp executor/travel/travel.cpp
  executor/values/extensions.cpp executor/values/layouts.cpp executor/values/methods.cpp
  executor/values/logical_and.cpp executor/values/printers.cpp executor/values/work_item_ids.cpp
  guard/anchored.cpp guard/guard.cpp guard/level_zero.cpp guard/modules.cpp guard/parked.cpp
  guard/pending.cpp
  vendor/intel.cpp vendor/nvidia.cpp vendor/vendor_device.cpp)
target_link_libraries(gdb-offload-plugin PRIVATE offload_plugin_logic fmt::fmt)
# `offload catch api` knows the calls that Level Zero's header declares.
file(STRINGS ${LEVEL_ZERO_INCLUDE_DIR}/level_zero/ze_api.h level_zero_calls REGEX "^ze[A-Z][A-Za-z0-9]*\\($")
list(TRANSFORM level_zero_calls REPLACE "(.*)\\(" "\"\\1\",")
list(JOIN level_zero_calls "\n" level_zero_calls)
file(GENERATE OUTPUT generated/level_zero_calls.inc CONTENT "${level_zero_calls}\n")
target_include_directories(gdb-offload-plugin PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
# The library calls its own copies of the standard templates, since the module's are unoptimised.
target_link_options(gdb-offload-plugin PRIVATE -Wl,-Bsymbolic-functions)
offload_helper(gdb-offload-plugin)

foreach(script describe_gdb.py gdb-offload.py gdb_module.py)
  configure_file(python/${script} ${OFFLOAD_HELPER_DIR}/${script} COPYONLY)
endforeach()

add_subdirectory(gdb)
