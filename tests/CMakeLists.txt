find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
include(GoogleTest)
add_subdirectory(programs)

add_executable(unit_tests
  unit/cache_test.cpp unit/collectives_test.cpp unit/common_test.cpp unit/image_test.cpp
  unit/options_test.cpp unit/races_test.cpp unit/shadow_test.cpp unit/suppressions_test.cpp
  unit/preflight_test.cpp unit/printf_test.cpp unit/sources_test.cpp)
target_link_libraries(unit_tests PRIVATE offload_client offload_daemon offload_checks GTest::gmock_main)

add_executable(dialogues
  support/checker.cpp support/terminal.cpp support/workspace.cpp
  dialogues/bad_input_test.cpp dialogues/gpu_mode_test.cpp dialogues/guard_test.cpp
  dialogues/check_in_gdb_test.cpp dialogues/check_reports_test.cpp dialogues/check_test.cpp
  dialogues/misses_test.cpp dialogues/preflight_test.cpp dialogues/results_test.cpp
  dialogues/session_test.cpp dialogues/sources_test.cpp dialogues/stepping_test.cpp
  dialogues/sycl_test.cpp dialogues/conditions_test.cpp dialogues/crashes_test.cpp
  dialogues/editors_test.cpp dialogues/group_test.cpp dialogues/hosts_test.cpp
  dialogues/step_in_test.cpp dialogues/access_test.cpp dialogues/collection_test.cpp)
target_compile_definitions(dialogues PRIVATE
  OFFLOAD_SOURCE_DIR="${PROJECT_SOURCE_DIR}" OFFLOAD_BUILD_DIR="${PROJECT_BINARY_DIR}"
  OFFLOAD_INTEL_RUNTIME="${OFFLOAD_INTEL_RUNTIME}" OFFLOAD_ITT_PREFIX="${OFFLOAD_ITT_PREFIX}")
target_link_libraries(dialogues PRIVATE offload_common fmt::fmt nlohmann_json::nlohmann_json pugixml GTest::gmock_main)

foreach(suite unit_tests dialogues)
  # These spend their time waiting for gdb, and compile twice as fast this way.
  target_compile_options(${suite} PRIVATE -O0)
  gtest_discover_tests(${suite} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES LABELS ${suite} TIMEOUT 300)
endforeach()
