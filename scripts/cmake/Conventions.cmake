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
# A precompiled header loses the pragmas with which libstdc++ silences these false warnings
# about std::string. scripts/tidy.py asks clang for its own checks of bounds instead.
add_compile_options(
  "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-array-bounds;-Wno-stringop-overflow;-Wno-stringop-overread>")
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

# usage: offload_precompile(TARGET [HEADER...])
# Precompiles the common standard headers and the given ones, since parsing them takes seconds.
# BuildSpeed.cmake gives one shared copy of the standard ones to each library that has no others.
function(offload_precompile target)
  foreach(header algorithm array atomic bit chrono cmath condition_variable deque filesystem
      functional map memory mutex optional ranges set span string thread unordered_map variant
      vector ${ARGN})
    target_precompile_headers(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:<${header}$<ANGLE-R>>")
  endforeach()
endfunction()

# usage: offload_shared_headers(TARGET [HEADER...])
# Adds a target that only precompiles headers, for others to reuse.
function(offload_shared_headers target)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cpp CONTENT "")
  add_library(${target} OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/empty.cpp)
  offload_precompile(${target} ${ARGN})
endfunction()
