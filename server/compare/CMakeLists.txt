target_sources(offload_engine PRIVATE comparison.cpp number.cpp output.cpp)
