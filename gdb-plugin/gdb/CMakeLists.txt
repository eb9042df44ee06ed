# The module that joins the plugin to gdb's Python. It must be compiled for each version of Python,
# so we build one for each version whose headers we find. Its sources are shipped too, and
# python/gdb_module.py builds them on first use for any other version.

# The Python inside gdb need not be the one on PATH.
find_program(OFFLOAD_GDB NAMES gdb gdb-oneapi cuda-gdb REQUIRED)
execute_process(
  COMMAND ${OFFLOAD_GDB} -nx -batch -x ${PROJECT_SOURCE_DIR}/gdb-plugin/python/describe_gdb.py
  OUTPUT_VARIABLE facts)
if(NOT facts MATCHES "python-include=([^\n]+)\nmodule-suffix=([^\n]+)")
  message(FATAL_ERROR "${OFFLOAD_GDB} cannot run Python")
endif()
set(OFFLOAD_PYTHON_INCLUDE ${CMAKE_MATCH_1} CACHE PATH "The headers of gdb's Python")
set(OFFLOAD_MODULE_SUFFIX ${CMAKE_MATCH_2} CACHE STRING "How gdb's Python names its modules")
set(OFFLOAD_OTHER_PYTHONS "" CACHE STRING "More folders of Python's headers, such as /opt/include/python3.12")
find_path(PYBIND11_INCLUDE_DIR pybind11/pybind11.h REQUIRED)

# scripts/setup leaves headers here, with a pybind11 that supports newer Pythons than Debian's.
set(tools $ENV{HOME}/.cache/gdb-offload-tools)
if(IS_ABSOLUTE "$ENV{XDG_CACHE_HOME}")
  set(tools $ENV{XDG_CACHE_HOME}/gdb-offload-tools)
endif()
file(GLOB downloaded_pythons ${tools}/python-3.*/include/python3.*)
set(newest_pybind11 ${tools}/pybind11/include)
if(NOT EXISTS ${newest_pybind11}/pybind11/pybind11.h)
  set(newest_pybind11 ${PYBIND11_INCLUDE_DIR})
endif()

set(sources breakpoints.cpp commands.cpp events.cpp expressions.cpp frames.cpp inferiors.cpp
  module.cpp program.cpp skipped_frames.cpp values.cpp)
# This target is never built. It gives clang-tidy and editors a compile command for each file.
add_library(gdb_module_files OBJECT EXCLUDE_FROM_ALL ${sources})
target_include_directories(gdb_module_files SYSTEM PRIVATE ${OFFLOAD_PYTHON_INCLUDE} ${PYBIND11_INCLUDE_DIR})

# Most of the time goes into pybind11's templates, so the files are compiled as one.
set(shipped ${OFFLOAD_HELPER_DIR}/module-source)
list(TRANSFORM sources PREPEND gdb-plugin/gdb/)
list(APPEND sources server/base/text.cpp)
list(TRANSFORM sources REPLACE ".+" "#include \"\\0\"\n" OUTPUT_VARIABLE includes)
string(JOIN "" includes ${includes})
file(CONFIGURE OUTPUT ${shipped}/module.cpp CONTENT "${includes}")
file(GLOB headers RELATIVE ${PROJECT_SOURCE_DIR} *.h)
foreach(file ${sources} ${headers} server/base/error.h server/base/text.h server/contracts/gate.h)
  configure_file(${PROJECT_SOURCE_DIR}/${file} ${shipped}/${file} COPYONLY)
endforeach()
# No single version of pybind11 supports both the oldest and the newest Pythons, so we ship two.
file(REMOVE_RECURSE ${shipped}/pybind11-new ${shipped}/pybind11-old)
file(COPY ${newest_pybind11}/pybind11 DESTINATION ${shipped}/pybind11-new NO_SOURCE_PERMISSIONS)
if(NOT newest_pybind11 STREQUAL PYBIND11_INCLUDE_DIR)
  file(COPY ${PYBIND11_INCLUDE_DIR}/pybind11 DESTINATION ${shipped}/pybind11-old NO_SOURCE_PERMISSIONS)
endif()

add_custom_target(gdb_modules)
function(add_gdb_module suffix python pybind11)
  string(MAKE_C_IDENTIFIER gdb_offload${suffix} target)
  if(TARGET ${target})
    return()
  endif()
  # We compile the shipped copy of the sources, so that the build fails if a file is not shipped.
  add_library(${target} MODULE ${shipped}/module.cpp)
  set_target_properties(${target} PROPERTIES INCLUDE_DIRECTORIES "" PREFIX "" OUTPUT_NAME gdb_offload
    SUFFIX ${suffix} CXX_VISIBILITY_PRESET default VISIBILITY_INLINES_HIDDEN ON
    INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)
  target_include_directories(${target} SYSTEM PRIVATE ${python} ${pybind11})
  # The module only passes calls on to Python, so optimising it would only slow the build.
  target_compile_options(${target} PRIVATE -iquote${shipped} -O0 -Wno-attributes)
  target_link_libraries(${target} PRIVATE gdb-offload-plugin)
  offload_helper(${target})
  add_dependencies(gdb_modules ${target})
  set_property(GLOBAL APPEND PROPERTY OFFLOAD_GDB_MODULES ${target})
endfunction()

add_gdb_module(${OFFLOAD_MODULE_SUFFIX} ${OFFLOAD_PYTHON_INCLUDE} ${PYBIND11_INCLUDE_DIR})
foreach(python IN LISTS OFFLOAD_OTHER_PYTHONS downloaded_pythons)
  if(EXISTS ${python}/Python.h AND python MATCHES "python3\\.([0-9]+[a-z]*)/?$")
    add_gdb_module(.cpython-3${CMAKE_MATCH_1}-x86_64-linux-gnu.so ${python} ${newest_pybind11})
  endif()
endforeach()
