find_path(OPENCL_INCLUDE_DIR CL/cl_layer.h REQUIRED)

add_library(offload_executor STATIC
  session/analysis.cpp session/debugger.cpp session/hand_over.cpp session/host_frame.cpp
   session/program.cpp session/worker.cpp
  ../engine/executor/arguments.cpp ../engine/executor/runners.cpp
  ../engine/executor/collectives.cpp ../engine/executor/executor.cpp ../engine/executor/fiber.cpp ../engine/executor/image.cpp
  ../engine/executor/pixel.cpp ../engine/executor/printf.cpp ../engine/executor/schedule.cpp
  ../engine/executor/interrupts.cpp ../engine/executor/interrupts.S
  ../engine/executor/switch.S ../engine/executor/work_group.cpp)
target_link_libraries(offload_executor PUBLIC offload_results Threads::Threads)

add_library(offload_collection STATIC session/choice.cpp session/log.cpp)
target_link_libraries(offload_collection PUBLIC offload_executor)

add_library(offload_patterns STATIC
  ../engine/patterns/ledger.cpp ../engine/patterns/requests.cpp ../engine/patterns/tally.cpp ../engine/patterns/trace.cpp)
target_compile_options(offload_patterns PRIVATE $<$<CONFIG:Release>:-O3>)
target_link_libraries(offload_patterns PUBLIC offload_collection)

add_subdirectory(page_watch)

add_library(offload_checks STATIC
  host_model/in_flight.cpp host_model/leaks.cpp host_model/snapshot.cpp host_model/threads.cpp
  host_model/transfers.cpp host_model/trespass.cpp host_model/watch.cpp
  ../engine/checks/accesses.cpp ../engine/checks/areas.cpp ../engine/checks/faults.cpp
  ../engine/checks/findings.cpp ../engine/checks/launch_check.cpp ../engine/checks/unwritten.cpp
  dispatch/diagnosis.cpp ../engine/checks/waits.cpp
  ../engine/checks/group_check.cpp ../engine/checks/parallel.cpp ../engine/checks/parallel_run.cpp
  ../engine/memory/buffer.cpp ../engine/memory/history.cpp ../engine/memory/order.cpp ../engine/memory/races.cpp
  ../engine/memory/word_marks.cpp ../engine/memory/releases.cpp ../engine/memory/shadow.cpp
  session/host_lines.cpp ../engine/memory/memory_state.cpp)
target_link_libraries(offload_checks PUBLIC offload_collection offload_page_watch)

add_subdirectory(openmp)

add_library(gdb-offload-agent SHARED
  ../engine/checks/services.cpp session/annotations.cpp ../engine/executor/services.cpp
  ../engine/patterns/launch_trace.cpp opencl/tracing.cpp
  opencl/checked/allocations.cpp opencl/checked/calls.cpp opencl/checked/launches.cpp
  opencl/checked/maps.cpp opencl/checked/memory.cpp host_model/quarantine.cpp
  opencl/checked/queues.cpp opencl/checked/transfers.cpp opencl/errors.cpp
  opencl/catches.cpp opencl/history.cpp
  opencl/device_memory.cpp opencl/device_traits.cpp opencl/events.cpp opencl/extensions.cpp
  opencl/kernels.cpp opencl/launches.cpp opencl/layer.cpp opencl/posing.cpp opencl/programs.cpp
  opencl/range.cpp opencl/shared_memory.cpp opencl/takeover.cpp
  opencl/device_turn.cpp opencl/device_usm.cpp opencl/unseen_calls.cpp sycl/images.cpp)
target_link_libraries(gdb-offload-agent PRIVATE offload_openmp offload_checks offload_patterns)
# A vendor's runtime may need a newer libstdc++ than the system's, so the agent loads none.
# Kernel modules find libm through the agent.
target_link_options(gdb-offload-agent PRIVATE -static-libstdc++ -Wl,--no-as-needed -Wl,-z,defs
  -Wl,-z,nodelete -Wl,-z,now -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
offload_helper(gdb-offload-agent)

add_library(gdb-offload-selector MODULE sycl/selector.cpp)
target_link_options(gdb-offload-selector PRIVATE -nostdlib)
offload_helper(gdb-offload-selector)

offload_precompile(offload_executor)
offload_precompile(offload_checks)
offload_precompile(gdb-offload-agent)
