find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)
find_program(OFFLOAD_CLANG clang HINTS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)
find_file(OFFLOAD_LIBCLC nvptx64--.bc PATHS /usr/lib/clc /usr/share/clc /usr/lib64/clc REQUIRED)

add_library(offload_compiler STATIC compile.cpp
  ir/builtin_name.cpp ir/debug_info.cpp ir/element_parts.cpp ir/llvm_tool.cpp ir/memory.cpp ir/services.cpp
  frontends/build_options.cpp frontends/copies.cpp frontends/reader.cpp frontends/translate.cpp
  builtins/atomics.cpp builtins/collectives.cpp builtins/conversions.cpp builtins/images.cpp
  builtins/blocks.cpp builtins/left_out.cpp builtins/linker.cpp builtins/maths.cpp
  builtins/printf.cpp builtins/spirv_operations.cpp
  passes/checks/accesses.cpp passes/checks/instrument.cpp passes/checks/prepare.cpp
  passes/checks/provenance.cpp passes/checks/shadows.cpp passes/checks/tables.cpp passes/checks/waits.cpp
  passes/checks/copies.cpp passes/checks/escapes.cpp passes/checks/inner_arrays.cpp
  passes/checks/markers.cpp passes/checks/numeric.cpp passes/checks/pixels.cpp
  passes/checks/promotions.cpp passes/checks/returns.cpp passes/checks/shuffles.cpp
  passes/debugging/gates.cpp passes/debugging/gdb_convention.cpp passes/debugging/prepare_debug_info.cpp
  passes/kernels/generated_files.cpp passes/kernels/outline.cpp
  passes/kernels/divergence.cpp passes/kernels/variables.cpp
  passes/debugging/ticks.cpp passes/optimising/read_only.cpp
  passes/debugging/macros.cpp passes/debugging/readable_types.cpp
  passes/kernels/kernels.cpp passes/kernels/sycl_names.cpp
  passes/optimising/optimise.cpp passes/optimising/phases.cpp
  passes/comparing/variation.cpp
  passes/optimising/helpers.cpp ir/llvm_options.cpp targets/effort.cpp
  passes/optimising/running_loop.cpp passes/debugging/captures.cpp
  passes/vectorising/arithmetic.cpp passes/vectorising/control.cpp passes/vectorising/flow.cpp
  passes/vectorising/giving_up.cpp passes/vectorising/memory.cpp passes/vectorising/pack.cpp
  passes/vectorising/shapes.cpp passes/vectorising/vector_copy.cpp
  passes/tracing/selection.cpp passes/tracing/tracing.cpp
  device_copy.cpp builtins/async_copies.cpp builtins/nvidia.cpp builtins/nvidia_maths.cpp
  targets/ptx.cpp targets/spirv.cpp
  ir/extra_parameters.cpp passes/bounds/bounds.cpp passes/bounds/extents.cpp
  passes/bounds/footprints.cpp passes/bounds/hoisting.cpp passes/bounds/recording.cpp
  targets/emit.cpp targets/host_target.cpp)
target_include_directories(offload_compiler SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
target_compile_definitions(offload_compiler PRIVATE OFFLOAD_LLVM_BIN="${LLVM_TOOLS_BINARY_DIR}")
# GCC does not see that LLVM's classes pair their own `new` and `delete` rightly.
target_compile_options(offload_compiler PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-mismatched-new-delete>)
target_link_libraries(offload_compiler PUBLIC offload_common LLVM)
offload_precompile(offload_compiler llvm/IR/IRBuilder.h llvm/IR/InstIterator.h llvm/IR/IntrinsicInst.h
  llvm/IR/Module.h)

add_executable(gdb-offload-compiler main.cpp)
target_link_libraries(gdb-offload-compiler PRIVATE offload_compiler)
offload_helper(gdb-offload-compiler)

# libclc's build for plain nvptx64 is portable IR, with no intrinsic of that target.
configure_file(${OFFLOAD_LIBCLC} ${OFFLOAD_HELPER_DIR}/libclc.bc COPYONLY)
configure_file(frontends/opencl-c-extensions.cl ${OFFLOAD_HELPER_DIR}/opencl-c-extensions.cl COPYONLY)

set(library ${CMAKE_CURRENT_SOURCE_DIR}/builtins/library)
file(GLOB library_sources CONFIGURE_DEPENDS ${library}/*)
# The x86 back end crashes on SPIR-V's opaque types, so sed replaces them with plain pointers,
# as frontends/reader.cpp does for kernels.
add_custom_command(OUTPUT ${OFFLOAD_HELPER_DIR}/builtins.bc
  COMMAND ${OFFLOAD_CLANG} -x cl -cl-std=CL2.0 -target spir64 -O2 -Wall -Werror -fno-builtin
          -cl-no-stdinc -include opencl-c-base.h -I ${PROJECT_SOURCE_DIR} -emit-llvm
          -S ${library}/library.cl -o builtins.ll
  COMMAND sed -i "s/target(\"spirv[^)]*)/ptr/g" builtins.ll
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-as builtins.ll -o ${OFFLOAD_HELPER_DIR}/builtins.bc
  DEPENDS ${library_sources} ${PROJECT_SOURCE_DIR}/server/contracts/work_item.h
          ${PROJECT_SOURCE_DIR}/server/contracts/check_state.h
          ${PROJECT_SOURCE_DIR}/server/contracts/trace_state.h
  VERBATIM)
add_custom_target(builtins ALL DEPENDS ${OFFLOAD_HELPER_DIR}/builtins.bc)
add_dependencies(offload_compiler builtins)

find_program(OFFLOAD_LLVM_SPIRV llvm-spirv-19)
if(OFFLOAD_LLVM_SPIRV)
  file(CREATE_LINK ${OFFLOAD_LLVM_SPIRV} ${OFFLOAD_HELPER_DIR}/llvm-spirv-19 SYMBOLIC)
endif()
