find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

add_library(offload_base STATIC
  cbor.cpp files.cpp hash.cpp host_stack.cpp imports.cpp memory_map.cpp mutex.cpp process.cpp rank.cpp
  stack_memo.cpp text.cpp)
target_include_directories(offload_base SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(offload_base PUBLIC Threads::Threads PRIVATE ${CMAKE_DL_LIBS})
