find_package(nlohmann_json REQUIRED)

add_library(offload_contracts STATIC
  channel.cpp encoding.cpp finding.cpp gate.cpp json.cpp leftovers.cpp locations.cpp
  openmp_interface.cpp openmp_source.cpp pattern.cpp size_limits.cpp spirv.cpp vendor_options.cpp)
target_link_libraries(offload_contracts PUBLIC offload_base PRIVATE nlohmann_json::nlohmann_json)
offload_precompile(offload_contracts)
