find_path(OMPT_INCLUDE_DIR omp-tools.h PATHS /usr/lib/llvm-19/lib/clang/19/include REQUIRED NO_DEFAULT_PATH)

# These stand alone, so the unit tests can link them without the wrappers.
target_sources(offload_agent_core PRIVATE races/clock.cpp races/stamps.cpp)

target_sources(gdb-offload-agent PRIVATE
  checks/arena.cpp checks/device.cpp checks/device_code.cpp checks/host.cpp
  checks/host_pointers.cpp checks/mapping.cpp checks/mappings.cpp checks/wording.cpp
  checks/crashes.cpp checks/heap_blocks.cpp checks/lost_scalars.cpp checks/sections.cpp
  checks/shared_reads.cpp
  common/hooks.cpp common/object_file.cpp common/status.cpp gnu/calls.cpp gnu/names.cpp
  llvm/allocator.cpp llvm/calls.cpp llvm/images.cpp llvm/tool.cpp
  races/in_flight.cpp races/next_store.cpp races/race_watch.cpp races/task.cpp
  sanitized/accesses.cpp sanitized/build.cpp sanitized/host_calls.cpp sanitized/locks.cpp
  sanitized/tasks.cpp sanitized/teams.cpp
  regions.cpp runtime_call.cpp)
# The folder holds clang's own standard headers too, which must not hide the compiler's.
target_compile_options(gdb-offload-agent PRIVATE -idirafter ${OMPT_INCLUDE_DIR})
target_compile_definitions(gdb-offload-agent PRIVATE OFFLOAD_LLVM_LIB="${OMPT_INCLUDE_DIR}/../../..")
