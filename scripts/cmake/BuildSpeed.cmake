# Shortens the build. This is included last, and applies to every target that exists by then.
option(OFFLOAD_QUICK "Optimise only the code that runs kernels, as the demo does" OFF)
option(OFFLOAD_UNITY "Compile files in groups: faster from scratch, but slower after an edit" ON)
find_program(OFFLOAD_PYTHON python3 REQUIRED)

set(tests_directory ${PROJECT_SOURCE_DIR}/tests)

# A precompiled header fits either optimised code or unoptimised code, but not both.
offload_shared_headers(standard_headers)
offload_shared_headers(standard_headers_unoptimised)
offload_always_optimise(standard_headers)

# Compiles a target's C++ files in groups, which is called a unity build. Much of a file's time goes
# into headers and templates that its neighbours use too, and a group pays for them once.
#
# If an edit gives two files of a group the same private name, run cmake again to regroup them.
# To keep a file out of every group, give it the property SKIP_UNITY_BUILD_INCLUSION.
function(offload_group_target target)
  get_target_property(directory ${target} SOURCE_DIR)
  get_target_property(files ${target} SOURCES)
  list(FILTER files INCLUDE REGEX "\\.cpp$")
  list(LENGTH files file_count)
  if(file_count LESS 2)
    return()
  endif()
  execute_process(COMMAND ${OFFLOAD_PYTHON} ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/unity_groups.py ${files}
    WORKING_DIRECTORY ${directory} OUTPUT_VARIABLE groups COMMAND_ERROR_IS_FATAL ANY)
  foreach(file group IN ZIP_LISTS files groups)
    cmake_path(ABSOLUTE_PATH file BASE_DIRECTORY ${directory} NORMALIZE)
    set_source_files_properties(${file} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # GCC takes the files of a group for headers, where a class should not have a private type's field.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
  # GCC would spend a tenth of its time on freeing memory. This lets it use 1 GiB first.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=1048576>)
endfunction()

function(offload_speed_up directory)
  get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(type MATCHES "UTILITY|INTERFACE_LIBRARY")
      continue()
    endif()
    if(OFFLOAD_UNITY)
      offload_group_target(${target})
    endif()
    get_target_property(optimised ${target} OFFLOAD_ALWAYS_OPTIMISED)
    set(headers standard_headers)
    if(OFFLOAD_QUICK AND NOT optimised)
      target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
      set(headers standard_headers_unoptimised)
    endif()
    # Programs and modules are compiled with other options, which the shared headers do not fit.
    get_target_property(has_own_headers ${target} PRECOMPILE_HEADERS)
    cmake_path(IS_PREFIX tests_directory ${directory} is_for_tests)
    if(type MATCHES "STATIC|SHARED|OBJECT" AND NOT has_own_headers AND NOT is_for_tests)
      target_precompile_headers(${target} REUSE_FROM ${headers})
    endif()
  endforeach()
  get_directory_property(subdirectories DIRECTORY ${directory} SUBDIRECTORIES)
  foreach(subdirectory IN LISTS subdirectories)
    offload_speed_up(${subdirectory})
  endforeach()
endfunction()

offload_speed_up(${PROJECT_SOURCE_DIR})
if(OFFLOAD_QUICK)
  install(CODE [[message(WARNING "This build is not fully optimised. Configure it with -DOFFLOAD_QUICK=OFF.")]])
endif()
