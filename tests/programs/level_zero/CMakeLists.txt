# A program that calls Level Zero directly, and its kernels as SPIR-V.
add_executable(ze_scenarios ze_scenarios.c)
target_link_libraries(ze_scenarios PRIVATE ${LEVEL_ZERO_LIBRARY})

if(EXISTS ${OFFLOAD_INTEL_GPU}/ze/libze_intel_gpu.so.1)
  foreach(name ze_copies ze_launches)
    add_library(${name} MODULE ../../standins/${name}.c)
    target_link_libraries(${name} PRIVATE -Wl,--no-as-needed ${OFFLOAD_INTEL_GPU}/ze/libze_intel_gpu.so.1)
  endforeach()
endif()

if(NOT OFFLOAD_LLVM_SPIRV)
  message(STATUS "No llvm-spirv-19: the tests of Level Zero will be skipped")
  return()
endif()
# There are two forms of debug info. Debian's driver for Intel GPUs reads only ocl-100.
foreach(form ocl-100 nonsemantic-shader-200)
  file(MAKE_DIRECTORY ${bin}/${form})
  foreach(name ze_kernels ze_caller ze_library)
    set(module ${bin}/${form}/${name}.spv)
    add_custom_command(OUTPUT ${module}
      COMMAND ${OFFLOAD_CLANG} -cl-std=CL2.0 -target spir64 -g -O0 -emit-llvm -c
              ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cl -o ${name}.${form}.bc
      COMMAND ${OFFLOAD_LLVM_SPIRV} --spirv-ext=+SPV_KHR_non_semantic_info --spirv-max-version=1.2
              --spirv-debug-info-version=${form} ${name}.${form}.bc -o ${module}
      DEPENDS ${name}.cl VERBATIM)
    list(APPEND modules ${module})
  endforeach()
endforeach()
add_custom_target(ze_modules ALL DEPENDS ${modules})
