find_package(nlohmann_json REQUIRED)

add_library(offload_contracts STATIC
  channel.cpp encoding.cpp finding.cpp gate.cpp json.cpp leftovers.cpp locations.cpp
  openmp_interface.cpp openmp_source.cpp pattern.cpp size_limits.cpp spirv.cpp vendor_options.cpp)
# Optimising the JSON library's templates fully would take longer than all the other files do.
if(NOT OFFLOAD_QUICK)
  set_source_files_properties(encoding.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
endif()
target_link_libraries(offload_contracts PUBLIC offload_base PRIVATE nlohmann_json::nlohmann_json)
