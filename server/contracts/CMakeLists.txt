target_sources(offload_common PRIVATE
  channel.cpp finding.cpp gate.cpp leftovers.cpp locations.cpp
  openmp_interface.cpp openmp_source.cpp pattern.cpp size_limits.cpp spirv.cpp vendor_options.cpp)
target_sources(offload_json PRIVATE encoding.cpp json.cpp)
