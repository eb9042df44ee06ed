# Settings that every target shares.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# GCC 12 reports a false -Wrestrict in std::string concatenation.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
  -ffunction-sections)
add_link_options(-Wl,--gc-sections)
if(OFFLOAD_WERROR)
  add_compile_options(-Werror)
endif()

option(OFFLOAD_SANITIZE "Build with ASan and UBSan; only the unit tests and the fuzzer work then" OFF)
option(OFFLOAD_FUZZ "Build for libFuzzer, which needs clang" OFF)
if(OFFLOAD_SANITIZE OR OFFLOAD_FUZZ)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -g1)
  # clang warns of what libstdc++ 12 does inside std::stable_sort.
  add_compile_options(-Wno-deprecated-declarations)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()
if(OFFLOAD_SANITIZE AND NOT OFFLOAD_FUZZ)
  # Compiling takes far longer than the unit tests do, and these options save a third of it. UBSan's
  # tests before each use of a pointer find little that ASan does not.
  add_compile_options(-fsanitize-address-outline-instrumentation
    -fno-sanitize=null,alignment,vptr,function,pointer-overflow)
  add_link_options(-fuse-ld=lld)
endif()
if(OFFLOAD_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(CL_TARGET_OPENCL_VERSION=300)

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)

# The command finds its helpers at ../lib/gdb-offload, so the tree can be moved as a whole.
set(OFFLOAD_HELPER_DIR ${PROJECT_BINARY_DIR}/lib/gdb-offload CACHE PATH "Where helpers are built")

function(offload_helper target)
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${OFFLOAD_HELPER_DIR}
    LIBRARY_OUTPUT_DIRECTORY ${OFFLOAD_HELPER_DIR})
endfunction()

# usage: offload_always_optimise(TARGET...)    These are optimised even with OFFLOAD_QUICK.
function(offload_always_optimise)
  set_target_properties(${ARGN} PROPERTIES OFFLOAD_ALWAYS_OPTIMISED ON)
endfunction()

# usage: offload_optimise_lightly(TARGET...)
# For code that mostly waits for libraries or other processes. It then compiles faster.
function(offload_optimise_lightly)
  foreach(target IN LISTS ARGN)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
  endforeach()
endfunction()

# usage: offload_precompile(TARGET HEADER...)
# With OFFLOAD_UNITY=OFF, these headers are precompiled for the target, beside the standard ones.
function(offload_precompile target)
  set_target_properties(${target} PROPERTIES OFFLOAD_SLOW_HEADERS "${ARGN}")
endfunction()
