# This target exists in every build, so that clang-tidy knows how to compile these files.
add_library(fuzzed_parsers OBJECT EXCLUDE_FROM_ALL captures.cpp fuzzer.cpp parsers.cpp seeds.cpp)
target_link_libraries(fuzzed_parsers PUBLIC offload_daemon fmt::fmt)
if(NOT OFFLOAD_FUZZ)
  return()
endif()

find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)
set(top ${PROJECT_SOURCE_DIR})
file(GLOB report_sources CONFIGURE_DEPENDS
  ${top}/client/patterns/*.cpp ${top}/client/reports/*.cpp ${top}/client/results/*.cpp)
add_executable(fuzzer ${report_sources}
  ${top}/server/engine/executor/printf.cpp
  ${top}/server/compiler/ir/builtin_name.cpp)
target_include_directories(fuzzer SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_compile_definitions(fuzzer PRIVATE OFFLOAD_VERSION="${PROJECT_VERSION}")
target_link_libraries(fuzzer PRIVATE fuzzed_parsers offload_plugin_logic pugixml LLVMDemangle)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
offload_helper(fuzzer)
