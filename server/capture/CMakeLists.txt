find_package(nlohmann_json REQUIRED)
# The agent must load no libzstd into a program that may bring a newer one, so it is linked in.
find_library(ZSTD_ARCHIVE libzstd.a REQUIRED)

add_library(offload_capture STATIC
  capture.cpp container.cpp description.cpp draft.cpp edit.cpp file.cpp kept_input.cpp pointers.cpp)
target_include_directories(offload_capture SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(offload_capture PUBLIC offload_contracts
  PRIVATE nlohmann_json::nlohmann_json ${ZSTD_ARCHIVE})
