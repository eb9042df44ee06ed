find_package(nlohmann_json REQUIRED)

add_library(offload_results STATIC control.cpp process_log.cpp sanitizer.cpp suppressions.cpp)
target_link_libraries(offload_results PUBLIC offload_contracts PRIVATE nlohmann_json::nlohmann_json)
