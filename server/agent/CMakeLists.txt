find_path(OPENCL_INCLUDE_DIR CL/cl_layer.h REQUIRED)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)
find_path(OMPT_INCLUDE_DIR omp-tools.h PATHS /usr/lib/llvm-19/lib/clang/19/include REQUIRED NO_DEFAULT_PATH)

add_library(offload_session STATIC
  session/analysis.cpp session/choice.cpp session/debugger.cpp session/hand_over.cpp
  session/host_frame.cpp session/host_lines.cpp session/log.cpp session/program.cpp
  session/sycl_images.cpp session/worker.cpp)
target_link_libraries(offload_session PUBLIC offload_engine)

add_library(offload_page_watch STATIC
  page_watch/borrowed_signals.cpp page_watch/diversion.cpp page_watch/diversion.S
  page_watch/driver_pages.cpp page_watch/faults.cpp page_watch/instruction.cpp 
  page_watch/sealed_pages.cpp page_watch/signals.cpp page_watch/sleepers.cpp
  page_watch/stepper.cpp page_watch/system_call.cpp page_watch/watched_ranges.cpp
  page_watch/watcher.cpp page_watch/window.cpp page_watch/window.S)
target_link_libraries(offload_page_watch PUBLIC offload_session PRIVATE ${ZYDIS_LIBRARY})

add_library(offload_host_model STATIC
  host_model/allocations.cpp host_model/buffers.cpp host_model/call.cpp host_model/in_flight.cpp
  host_model/leaks.cpp host_model/mappings.cpp host_model/quarantine.cpp host_model/queues.cpp
  host_model/runtime_allocations.cpp host_model/snapshot.cpp host_model/threads.cpp
  host_model/transfers.cpp host_model/trespass.cpp host_model/watch.cpp)
target_link_libraries(offload_host_model PUBLIC offload_page_watch)

add_library(offload_dispatch STATIC
  dispatch/diagnosis.cpp dispatch/dispatch.cpp dispatch/history.cpp dispatch/job.cpp)
target_link_libraries(offload_dispatch PUBLIC offload_host_model)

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
  session/annotations.cpp
  opencl/catches.cpp opencl/device_memory.cpp opencl/device_traits.cpp opencl/device_turn.cpp
  opencl/device_usm.cpp opencl/errors.cpp opencl/events.cpp opencl/extensions.cpp
  opencl/kernels.cpp opencl/launches.cpp opencl/layer.cpp opencl/posing.cpp opencl/programs.cpp
  opencl/range.cpp opencl/svm.cpp opencl/takeover.cpp opencl/unseen_calls.cpp
  opencl/checked/allocations.cpp opencl/checked/calls.cpp opencl/checked/launches.cpp
  opencl/checked/maps.cpp opencl/checked/memory.cpp opencl/checked/queues.cpp
  opencl/checked/transfers.cpp)
target_link_libraries(gdb-offload-agent PRIVATE offload_openmp offload_dispatch)
# A vendor's runtime may need a newer libstdc++ than the system's, so the agent loads none.
target_link_options(gdb-offload-agent PRIVATE -static-libstdc++ -Wl,-z,defs
  -Wl,-z,nodelete -Wl,-z,now -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
offload_helper(gdb-offload-agent)

add_library(gdb-offload-selector MODULE sycl/selector.cpp)
target_link_options(gdb-offload-selector PRIVATE -nostdlib)
offload_helper(gdb-offload-selector)

offload_precompile(offload_session)
offload_precompile(offload_host_model)
offload_precompile(offload_openmp)
offload_precompile(gdb-offload-agent)
