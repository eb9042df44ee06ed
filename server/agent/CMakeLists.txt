find_path(OPENCL_INCLUDE_DIR CL/cl_layer.h REQUIRED)

# The part of the agent that knows no API, so that the unit tests can link it too.
add_library(offload_agent_core STATIC
  session/analysis.cpp session/choice.cpp session/debugger.cpp session/hand_over.cpp
  session/host_python.cpp
  session/host_frame.cpp session/host_lines.cpp session/log.cpp session/program.cpp
  session/known_lines.cpp session/memory_list.cpp
  session/sycl_runtime.cpp session/worker.cpp
  session/writers.cpp
  host_model/allocations.cpp host_model/buffers.cpp host_model/call.cpp host_model/in_flight.cpp
  host_model/exceptions.cpp
  host_model/leaks.cpp host_model/mappings.cpp host_model/quarantine.cpp host_model/queues.cpp
  host_model/runtime_allocations.cpp host_model/snapshot.cpp host_model/threads.cpp
  host_model/sycl_buffers.cpp host_model/objects.cpp
  host_model/transfers.cpp host_model/bad_access.cpp host_model/watch.cpp
  capturing/capturing.cpp capturing/inventory.cpp capturing/kept_for_gdb.cpp
  dispatch/bounds.cpp dispatch/comparing.cpp
  dispatch/diagnosis.cpp dispatch/dispatch.cpp dispatch/history.cpp dispatch/job.cpp
  dispatch/start.cpp
  dispatch/sub_group_size.cpp dispatch/variables.cpp)
target_link_libraries(offload_agent_core PUBLIC offload_engine)
add_subdirectory(page_watch)

add_library(gdb-offload-agent SHARED
  opencl/cached_binaries.cpp opencl/device_copies.cpp opencl/report_memory.cpp
  opencl/command_buffers.cpp opencl/recorded_command.cpp
  session/annotations.cpp opencl/written.cpp
  opencl/catches.cpp opencl/device_memory.cpp opencl/device_traits.cpp opencl/device_turn.cpp
  opencl/device_usm.cpp opencl/errors.cpp opencl/events.cpp opencl/extensions.cpp
  opencl/kernels.cpp opencl/launches.cpp opencl/layer.cpp opencl/posing.cpp opencl/programs.cpp
  opencl/range.cpp opencl/svm.cpp opencl/takeover.cpp opencl/unseen_calls.cpp
  opencl/sub_groups.cpp opencl/variables.cpp
  opencl/device_clock.cpp opencl/kept_maps.cpp opencl/known_answers.cpp opencl/piece.cpp
  opencl/checked/direct_command.cpp opencl/checked/direct_copies.cpp
  opencl/fetching.cpp opencl/memory_objects.cpp
  opencl/checked/allocations.cpp opencl/checked/calls.cpp opencl/checked/launches.cpp
  opencl/checked/maps.cpp opencl/checked/memory.cpp opencl/checked/queues.cpp
  opencl/checked/objects.cpp opencl/checked/pixels.cpp opencl/checked/transfers.cpp)
target_link_libraries(gdb-offload-agent PRIVATE offload_agent_core)
# A vendor's runtime may need a newer libstdc++ than the system's, so the agent loads none.
target_link_options(gdb-offload-agent PRIVATE -static-libstdc++ -Wl,-z,defs
  -Wl,-z,nodelete -Wl,-z,now -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# gdb would decode 12,000 long C++ names at each start, so a release build drops them. The other
# symbols must stay, because the plugin knows the executor's frames by them.
if(CMAKE_BUILD_TYPE STREQUAL "Release")
  add_custom_command(TARGET gdb-offload-agent POST_BUILD VERBATIM
    COMMAND ${CMAKE_OBJCOPY} --wildcard --strip-symbol=_Z* $<TARGET_FILE:gdb-offload-agent>)
endif()
offload_helper(gdb-offload-agent)
add_subdirectory(level_zero)
add_subdirectory(openmp)
add_subdirectory(replay)

add_library(gdb-offload-selector MODULE sycl/selector.cpp)
target_link_options(gdb-offload-selector PRIVATE -nostdlib)
offload_helper(gdb-offload-selector)
