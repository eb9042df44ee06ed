find_path(OMPT_INCLUDE_DIR omp-tools.h PATHS /usr/lib/llvm-19/lib/clang/19/include REQUIRED NO_DEFAULT_PATH)

add_library(offload_openmp OBJECT
  checks/arena.cpp checks/device.cpp checks/device_code.cpp checks/host.cpp
  checks/host_pointers.cpp checks/mapping.cpp checks/mappings.cpp checks/wording.cpp
  common/status.cpp gnu/calls.cpp gnu/names.cpp
  llvm/allocator.cpp llvm/calls.cpp llvm/images.cpp llvm/tool.cpp
  regions.cpp runtime_call.cpp)
# The folder holds clang's own standard headers too, which must not hide the compiler's.
target_compile_options(offload_openmp PRIVATE -idirafter ${OMPT_INCLUDE_DIR})
target_compile_definitions(offload_openmp PRIVATE OFFLOAD_LLVM_LIB="${OMPT_INCLUDE_DIR}/../../..")
offload_precompile(offload_openmp)
