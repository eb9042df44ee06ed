# Shortens the build. This is included last, and applies to every target that exists by then.
option(OFFLOAD_QUICK "Optimise only the code that runs kernels, as the demo does" OFF)
option(OFFLOAD_UNITY "Compile files in groups: faster from scratch, but slower after an edit" ON)
find_program(OFFLOAD_PYTHON python3 REQUIRED)

# Compiles a target's C++ files as one, which is called a unity build. Much of a file's time goes
# into headers and templates that its neighbours use too, and a group pays for them once.
#
# If an edit gives two files the same private name, run cmake again to put them in two groups.
function(offload_group_target target files)
  # A `using namespace` reaches all later files of its group, so the files with one go last.
  set(last)
  foreach(file IN LISTS files)
    file(STRINGS ${file} opened REGEX "^using namespace")
    if(opened)
      list(APPEND last ${file})
    endif()
  endforeach()
  list(REMOVE_ITEM files ${last})
  list(APPEND files ${last})
  get_target_property(others ${target} SOURCES)
  list(FILTER others EXCLUDE REGEX "\\.cpp$")
  set_property(TARGET ${target} PROPERTY SOURCES ${files} ${others})

  execute_process(COMMAND ${OFFLOAD_PYTHON} ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/unity_groups.py ${files}
    OUTPUT_VARIABLE groups COMMAND_ERROR_IS_FATAL ANY)
  foreach(file group IN ZIP_LISTS files groups)
    set_source_files_properties(${file} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # GCC takes the files of a group for headers, where a class should not have a private type's field.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
  # GCC would spend a tenth of its time on freeing memory. This lets it use 1 GiB first.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=1048576>)
endfunction()

# Where each file is compiled alone, it would spend seconds on parsing the same headers.
function(offload_precompile_headers target)
  get_property(slow_headers TARGET ${target} PROPERTY OFFLOAD_SLOW_HEADERS)
  foreach(header algorithm array atomic bit chrono cmath condition_variable deque filesystem
      functional map memory mutex optional ranges set span string thread unordered_map variant
      vector ${slow_headers})
    target_precompile_headers(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:<${header}$<ANGLE-R>>")
  endforeach()
  # A precompiled header loses the pragmas with which libstdc++ silences these false warnings.
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-array-bounds;-Wno-stringop-overflow;-Wno-stringop-overread>")
endfunction()

function(offload_speed_up directory)
  get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(type MATCHES "UTILITY|INTERFACE_LIBRARY")
      continue()
    endif()
    get_target_property(files ${target} SOURCES)
    list(FILTER files INCLUDE REGEX "\\.cpp$")
    list(TRANSFORM files PREPEND ${directory}/ REGEX "^[^/]")
    list(LENGTH files file_count)
    if(OFFLOAD_UNITY AND file_count GREATER 1)
      offload_group_target(${target} "${files}")
    elseif(file_count GREATER 8)
      offload_precompile_headers(${target})
    endif()
    get_target_property(optimised ${target} OFFLOAD_ALWAYS_OPTIMISED)
    if(OFFLOAD_QUICK AND NOT optimised)
      target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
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
