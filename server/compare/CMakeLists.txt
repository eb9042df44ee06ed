add_library(offload_compare STATIC comparison.cpp number.cpp output.cpp)
target_link_libraries(offload_compare PUBLIC offload_engine)
