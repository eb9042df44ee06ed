find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
include(GoogleTest)
set(OFFLOAD_INTEL_GPU "" CACHE PATH "Where scripts/unpack-intel-gpu has put Intel's GPU driver")
set(OFFLOAD_LEVEL_ZERO_PREFIX "" CACHE PATH "An install of a Level Zero loader that DPC++ accepts")
add_subdirectory(programs)
add_subdirectory(fuzz)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources} fuzz/captures.cpp support/markers.cpp)
target_link_libraries(unit_tests PRIVATE
  offload_client offload_compiler offload_daemon offload_agent_core offload_plugin_logic
  GTest::gmock_main)
target_compile_definitions(unit_tests PRIVATE OFFLOAD_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# The compiler looks for its built-ins relative to the running program.
offload_helper(unit_tests)

file(GLOB dialogue_sources CONFIGURE_DEPENDS support/*.cpp dialogues/*.cpp)
add_executable(dialogues ${dialogue_sources})
target_compile_definitions(dialogues PRIVATE
  OFFLOAD_SOURCE_DIR="${PROJECT_SOURCE_DIR}" OFFLOAD_BUILD_DIR="${PROJECT_BINARY_DIR}"
  OFFLOAD_INTEL_RUNTIME="${OFFLOAD_INTEL_RUNTIME}" OFFLOAD_ITT_PREFIX="${OFFLOAD_ITT_PREFIX}"
  OFFLOAD_INTEL_GPU="${OFFLOAD_INTEL_GPU}" OFFLOAD_LEVEL_ZERO_PREFIX="${OFFLOAD_LEVEL_ZERO_PREFIX}")
target_link_libraries(dialogues PRIVATE offload_common fmt::fmt nlohmann_json::nlohmann_json pugixml GTest::gmock_main)
# The dialogues share these kernels. Those of an earlier compiler would only fill the disk.
add_custom_command(OUTPUT cache.stamp DEPENDS gdb-offload-compiler
  COMMAND ${CMAKE_COMMAND} -E rm -rf cache COMMAND ${CMAKE_COMMAND} -E touch cache.stamp VERBATIM)
add_custom_target(clear_test_cache ALL DEPENDS cache.stamp)
find_library(MPFR_LIBRARY mpfr REQUIRED)
target_link_libraries(dialogues PRIVATE ${MPFR_LIBRARY})

foreach(suite unit_tests dialogues)
  # The tests' own code takes little time to run, and compiles twice as fast when not optimised.
  target_compile_options(${suite} PRIVATE -O0)
  offload_precompile(${suite} gmock/gmock.h)
  gtest_discover_tests(${suite} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES LABELS ${suite} TIMEOUT 300)
endforeach()
