# The agent must load no libzstd into a program that may bring a newer one, so it is linked in.
find_library(ZSTD_ARCHIVE libzstd.a REQUIRED)

target_sources(offload_common PRIVATE
  capture.cpp container.cpp draft.cpp edit.cpp file.cpp kept_input.cpp pointers.cpp)
target_sources(offload_json PRIVATE description.cpp)
target_link_libraries(offload_common PRIVATE ${ZSTD_ARCHIVE})
# gdb and LLVM have a libzstd of their own, with which ours must not mix.
target_link_options(offload_common INTERFACE -Wl,--exclude-libs,libzstd.a)
