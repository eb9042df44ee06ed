find_path(OPENCL_INCLUDE_DIR CL/cl_layer.h REQUIRED)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)
find_path(OMPT_INCLUDE_DIR omp-tools.h PATHS /usr/lib/llvm-19/lib/clang/19/include REQUIRED NO_DEFAULT_PATH)

add_library(offload_executor STATIC
  core/analysis.cpp core/debugger.cpp core/hand_over.cpp core/host_frame.cpp
  core/imports.cpp core/program.cpp core/worker.cpp
  executor/arguments.cpp executor/runners.cpp
  executor/collectives.cpp executor/executor.cpp executor/fiber.cpp executor/image.cpp
  executor/pixel.cpp executor/printf.cpp executor/schedule.cpp
  executor/interrupts.cpp executor/interrupts.S
  executor/switch.S executor/work_group.cpp)
target_link_libraries(offload_executor PUBLIC offload_common Threads::Threads)

add_library(offload_collection STATIC collection/choice.cpp collection/log.cpp)
target_link_libraries(offload_collection PUBLIC offload_executor)

add_library(offload_patterns STATIC
  patterns/ledger.cpp patterns/requests.cpp patterns/tally.cpp patterns/trace.cpp)
target_compile_options(offload_patterns PRIVATE $<$<CONFIG:Release>:-O3>)
target_link_libraries(offload_patterns PUBLIC offload_collection)

add_library(offload_page_watch STATIC
  page_watch/borrowed_signals.cpp page_watch/diversion.cpp page_watch/diversion.S
  page_watch/driver_pages.cpp page_watch/faults.cpp page_watch/instruction.cpp page_watch/memory_map.cpp
  page_watch/sealed_pages.cpp page_watch/signals.cpp page_watch/sleepers.cpp
  page_watch/stepper.cpp page_watch/system_call.cpp page_watch/watched_ranges.cpp
  page_watch/watcher.cpp page_watch/window.cpp page_watch/window.S)
target_link_libraries(offload_page_watch PUBLIC offload_executor PRIVATE ${ZYDIS_LIBRARY})

add_library(offload_checks STATIC
  checks/host/in_flight.cpp checks/host/leaks.cpp checks/host/snapshot.cpp checks/host/threads.cpp
  checks/host/transfers.cpp checks/host/trespass.cpp checks/host/watch.cpp
  checks/kernel/accesses.cpp checks/kernel/areas.cpp checks/kernel/faults.cpp
  checks/kernel/findings.cpp checks/kernel/launch_check.cpp checks/kernel/unwritten.cpp
  checks/kernel/diagnosis.cpp checks/kernel/waits.cpp
  checks/kernel/group_check.cpp checks/kernel/parallel.cpp checks/kernel/trial.cpp
  checks/model/buffer.cpp checks/model/history.cpp checks/model/order.cpp checks/model/races.cpp
  checks/model/footprint.cpp checks/model/releases.cpp checks/model/shadow.cpp
  checks/locations.cpp checks/world.cpp)
target_link_libraries(offload_checks PUBLIC offload_collection offload_page_watch)

add_library(offload_openmp OBJECT
  openmp/checks/arena.cpp openmp/checks/device.cpp openmp/checks/device_code.cpp
  openmp/checks/host.cpp openmp/checks/host_pointers.cpp openmp/checks/mapping.cpp
  openmp/checks/mappings.cpp openmp/checks/wording.cpp openmp/gnu/calls.cpp openmp/gnu/names.cpp
  openmp/llvm/allocator.cpp openmp/llvm/calls.cpp openmp/llvm/images.cpp openmp/llvm/tool.cpp
  openmp/regions.cpp)
# The folder holds clang's own standard headers too, which must not hide the compiler's.
target_compile_options(offload_openmp PRIVATE -idirafter ${OMPT_INCLUDE_DIR})
target_compile_definitions(offload_openmp PRIVATE OFFLOAD_LLVM_LIB="${OMPT_INCLUDE_DIR}/../../..")

add_library(gdb-offload-agent SHARED
  checks/kernel/services.cpp collection/annotations.cpp executor/services.cpp
  patterns/launch_trace.cpp opencl/tracing.cpp
  opencl/checked/allocations.cpp opencl/checked/calls.cpp opencl/checked/launches.cpp
  opencl/checked/maps.cpp opencl/checked/memory.cpp opencl/checked/quarantine.cpp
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
offload_precompile(offload_openmp)
offload_precompile(gdb-offload-agent)
