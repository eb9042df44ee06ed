find_program(OFFLOAD_PYTHON python3 REQUIRED)

# This runs while CMake does, so that the linter finds the lists without a build.
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated}/new)
execute_process(COMMAND ${OFFLOAD_PYTHON} api/describe_api.py ${LEVEL_ZERO_INCLUDE_DIR}/level_zero
  api/newer_api.txt ${generated}/new
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} COMMAND_ERROR_IS_FATAL ANY)
foreach(list ze_calls.def ze_results.def ze_tables.def)
  file(COPY_FILE ${generated}/new/${list} ${generated}/${list} ONLY_IF_DIFFERENT)
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS api/describe_api.py api/newer_api.txt)

target_sources(gdb-offload-agent PRIVATE
  api/functions.cpp api/module_input.cpp
  driver/commands.cpp driver/device.cpp driver/driver.cpp driver/memory.cpp driver/modules.cpp
  catches.cpp commands.cpp device_copies.cpp
  launches.cpp layer.cpp lists.cpp memory.cpp modules.cpp stream.cpp
  streams.cpp variables.cpp waits.cpp)
target_include_directories(gdb-offload-agent PRIVATE ${generated})

add_library(gdb-offload-level-zero MODULE entry.cpp)
target_include_directories(gdb-offload-level-zero PRIVATE ${generated})
target_link_libraries(gdb-offload-level-zero PRIVATE gdb-offload-agent)
target_link_options(gdb-offload-level-zero PRIVATE -nostdlib -Wl,-z,nodelete)
set_target_properties(gdb-offload-level-zero PROPERTIES INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)
offload_helper(gdb-offload-level-zero)
