# The programs that the dialogues debug, and the stand-ins for hardware, built as a user would.
find_library(OPENCL_LIBRARY OpenCL REQUIRED)
find_library(LEVEL_ZERO_LIBRARY ze_loader REQUIRED)
set(bin ${PROJECT_BINARY_DIR}/tests/bin)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${bin})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${bin})
set(CMAKE_C_FLAGS_RELEASE "")
set_directory_properties(PROPERTIES LINK_OPTIONS "")
add_compile_options(-g -O0 -fno-function-sections)

foreach(file opencl/host_buffers
             opencl/devices opencl/images opencl/queues opencl/reduce opencl/run_kernel
             opencl/task opencl/throughput checks/host_memory checks/host_order checks/kernels
             checks/phases checks/pixels checks/host_habits opencl/intel_extensions opencl/apply
             opencl/conversions benchmark/workloads benchmark/tiny_launches opencl/scan
             checks/launch_series)
  cmake_path(GET file FILENAME program)
  add_executable(${program} ${file}.c)
  target_link_libraries(${program} PRIVATE ${OPENCL_LIBRARY} Threads::Threads m)
endforeach()

set(OFFLOAD_ITT_PREFIX "" CACHE PATH "An install of Intel's ittapi")
target_include_directories(phases PRIVATE ${PROJECT_SOURCE_DIR}/client/include)
if(EXISTS ${OFFLOAD_ITT_PREFIX}/include/ittnotify.h)
  target_include_directories(phases SYSTEM PRIVATE ${OFFLOAD_ITT_PREFIX}/include)
  target_compile_definitions(phases PRIVATE WITH_ITT)
  target_link_libraries(phases PRIVATE ${OFFLOAD_ITT_PREFIX}/lib/libittnotify.a)
endif()

add_executable(launches language/launches.c)
target_link_libraries(launches PRIVATE ${OPENCL_LIBRARY})
add_executable(habits opencl/habits.c)
target_link_libraries(habits PRIVATE ${OPENCL_LIBRARY} Threads::Threads)

add_executable(captured captures/captured.c)
target_link_libraries(captured PRIVATE ${OPENCL_LIBRARY})

add_executable(late_loader hosts/late_loader.c)
add_library(late_reduce MODULE opencl/reduce.c)
target_link_libraries(late_reduce PRIVATE ${OPENCL_LIBRARY})

add_executable(large_source faults/large_source.c)
target_link_libraries(large_source PRIVATE ${OPENCL_LIBRARY})

add_executable(level_zero reload/level_zero.c)
target_link_libraries(level_zero PRIVATE ${LEVEL_ZERO_LIBRARY})
add_executable(reload reload/reload.c)
add_library(module MODULE reload/module.c)
foreach(copy 1 2 3)
  add_executable(module_${copy} reload/module.c)
  target_link_options(module_${copy} PRIVATE -nostdlib -static -Wl,-e,work -Wl,-Ttext-segment=0x${copy}0000000)
  set_target_properties(module_${copy} PROPERTIES OUTPUT_NAME libmodule.so.${copy})
endforeach()

add_library(gpu_layer MODULE ../standins/gpu_layer.c)
add_library(usm_copies MODULE ../standins/usm_copies.c)
add_library(map_copies MODULE ../standins/map_copies.c)
add_library(deaf_loader MODULE ../standins/deaf_loader.c)
file(REAL_PATH ${OPENCL_LIBRARY} real_loader)
target_link_libraries(deaf_loader PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(deaf_loader PRIVATE REAL_LOADER="${real_loader}")
set_target_properties(deaf_loader PROPERTIES OUTPUT_NAME OpenCL SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${bin}/deaf)
target_link_options(deaf_loader PRIVATE -Wl,-soname,libOpenCL.so.1)

add_library(ze_driver MODULE ../standins/ze_driver.c)
set_target_properties(ze_driver PROPERTIES OUTPUT_NAME ze_intel_gpu SUFFIX .so.1)
file(READ ${PROJECT_SOURCE_DIR}/tests/standins/ze_driver.c driver_text)
foreach(api ze zet zes)
  file(READ ${LEVEL_ZERO_INCLUDE_DIR}/level_zero/${api}_ddi.h header)
  string(REGEX MATCHALL "${api}Get[A-Za-z]+ProcAddrTable" tables "${header}")
  list(REMOVE_DUPLICATES tables)
  foreach(table ${tables})
    if(NOT driver_text MATCHES "${table}")
      target_link_options(ze_driver PRIVATE -Wl,--defsym=${table}=empty_table)
    endif()
  endforeach()
endforeach()

add_subdirectory(level_zero)
add_subdirectory(openmp)
add_subdirectory(../standins standins)

set(OFFLOAD_SYCL_PREFIX "" CACHE PATH "A DPC++ install with Intel's CPU runtime")
if(NOT EXISTS ${OFFLOAD_SYCL_PREFIX}/bin/icpx)
  message(STATUS "No SYCL toolchain: its tests will be skipped")
  return()
endif()
# conda registers the runtime in a folder of its own; oneAPI keeps it beside the compiler.
foreach(runtime lib/libintelocl.so etc/OpenCL/vendors)
  if(EXISTS ${OFFLOAD_SYCL_PREFIX}/${runtime})
    set(OFFLOAD_INTEL_RUNTIME ${OFFLOAD_SYCL_PREFIX}/${runtime} PARENT_SCOPE)
  endif()
endforeach()

function(sycl_program name file)
  add_custom_command(OUTPUT ${bin}/${name}
    COMMAND ${sycl_launcher} ${OFFLOAD_SYCL_PREFIX}/bin/icpx -fsycl ${ARGN} -I${OFFLOAD_SYCL_PREFIX}/include
            -Wl,--disable-new-dtags,-rpath,${OFFLOAD_SYCL_PREFIX}/lib
            ${CMAKE_CURRENT_SOURCE_DIR}/sycl/${file} -o ${bin}/${name}
    DEPENDS sycl/${file} VERBATIM)
  add_custom_target(sycl_${name} ALL DEPENDS ${bin}/${name})
endfunction()

sycl_program(captures captures.cpp -g -O0)
sycl_program(transform transform.cpp -g -O0)
sycl_program(sycl_faults ../checks/sycl_faults.cpp -g -O0)
sycl_program(sycl_misuse ../checks/sycl_misuse.cpp -g -O0 -w)
sycl_program(values values.cpp -g -O0)
# With an image for each kernel, a test that launches one kernel does not wait for all to compile.
sycl_program(features features.cpp -g -O0 -fsycl-device-code-split=per_kernel)
sycl_program(language language.cpp -g -O0 -Wno-deprecated-declarations)
sycl_program(names names.cpp -g -O2)
sycl_program(device_memory device_memory.cpp -g -O0)
sycl_program(device_memory_release device_memory.cpp -O2)

if(EXISTS ${OFFLOAD_INTEL_GPU}/bin/ocloc)
  # This program has both SPIR-V and code for an Arc card. Debian's driver reads only ocl-100 debug info.
  set(sycl_launcher ${CMAKE_COMMAND} -E env LD_LIBRARY_PATH=${OFFLOAD_INTEL_GPU}/lib
    PATH=${OFFLOAD_INTEL_GPU}/bin:$ENV{PATH})
  sycl_program(gpu_memory gpu_memory.cpp -g -O0 -fsycl-targets=spir64,spir64_gen
    -Xsycl-target-backend=spir64_gen "-device dg2"
    -Xspirv-translator=spir64 -spirv-debug-info-version=ocl-100
    -Xspirv-translator=spir64_gen -spirv-debug-info-version=ocl-100)
endif()
