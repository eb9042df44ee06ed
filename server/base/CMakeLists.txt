find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

target_sources(offload_common PRIVATE
  cbor.cpp files.cpp hash.cpp host_stack.cpp imports.cpp memory_map.cpp mutex.cpp process.cpp rank.cpp
  stack_memo.cpp text.cpp)
target_include_directories(offload_common SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_compile_definitions(offload_common PRIVATE XXH_INLINE_ALL)
target_link_libraries(offload_common PUBLIC Threads::Threads PRIVATE ${CMAKE_DL_LIBS})
