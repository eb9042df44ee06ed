find_path(OPENCL_INCLUDE_DIR CL/cl_layer.h REQUIRED)

add_library(offload_executor STATIC
  core/debugger.cpp core/host_frame.cpp core/program.cpp core/worker.cpp
  executor/collectives.cpp executor/executor.cpp executor/fiber.cpp executor/image.cpp
  executor/pixel.cpp executor/printf.cpp executor/switch.S executor/work_group.cpp)
target_link_libraries(offload_executor PUBLIC offload_common Threads::Threads)

add_library(gdb-offload-agent SHARED
  executor/services.cpp
  opencl/device_memory.cpp opencl/device_traits.cpp opencl/events.cpp opencl/extensions.cpp
  opencl/kernels.cpp opencl/launches.cpp opencl/layer.cpp opencl/posing.cpp opencl/programs.cpp
  opencl/range.cpp opencl/shared_memory.cpp opencl/takeover.cpp)
target_link_libraries(gdb-offload-agent PRIVATE offload_executor)
# A vendor's runtime may need a newer libstdc++ than the system's, so the agent loads none.
# Kernel modules find libm through the agent.
target_link_options(gdb-offload-agent PRIVATE -static-libstdc++ -Wl,--no-as-needed -Wl,-z,defs
  -Wl,-z,nodelete -Wl,-z,now -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
offload_helper(gdb-offload-agent)

add_library(gdb-offload-selector MODULE sycl/selector.cpp)
target_link_options(gdb-offload-selector PRIVATE -nostdlib)
offload_helper(gdb-offload-selector)
