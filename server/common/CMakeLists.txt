find_package(nlohmann_json REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

add_library(offload_common STATIC
  channel.cpp encoding.cpp files.cpp gate.cpp hash.cpp leftovers.cpp locations.cpp process.cpp rank.cpp
  cbor.cpp size_limits.cpp
  openmp_interface.cpp spirv.cpp text.cpp vendor_options.cpp findings/control.cpp findings/pattern.cpp findings/sanitizer.cpp
  findings/finding.cpp findings/json.cpp findings/process_log.cpp findings/suppressions.cpp)
target_include_directories(offload_common SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(offload_common PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
offload_precompile(offload_common)
