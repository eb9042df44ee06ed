cmake_minimum_required(VERSION 3.25)
project(gdb-offload VERSION 0.1.0 LANGUAGES C CXX ASM)

option(OFFLOAD_WERROR "Treat warnings as errors" OFF)
option(OFFLOAD_TESTS "Build the tests" ON)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/scripts/cmake)
include(Conventions)

find_path(LEVEL_ZERO_INCLUDE_DIR level_zero/zet_api.h REQUIRED)

add_subdirectory(server)
add_subdirectory(gdb-plugin)
add_subdirectory(client)
include(Install)
if(OFFLOAD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
offload_always_optimise(offload_engine)
offload_optimise_lightly(gdb-offload-plugin gdb-offload-probe gdb-offload-server offload_client
  offload_compiler offload_daemon offload_json offload_plugin_logic offload_preflight)
include(BuildSpeed)
