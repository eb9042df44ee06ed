find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)

add_library(offload_client STATIC
  analyse.cpp control.cpp debug.cpp environment.cpp inspector.cpp openmp.cpp options.cpp server.cpp session.cpp supervisor.cpp
  capture_options.cpp captures.cpp
  command_files.cpp descendants.cpp gdb_options.cpp
  patterns/advice.cpp patterns/documents.cpp patterns/html.cpp patterns/text.cpp
  reports/html.cpp reports/json.cpp reports/markup.cpp reports/sarif.cpp reports/text.cpp reports/xml.cpp
  results/baseline.cpp
  results/collector.cpp results/directory.cpp results/escapes.cpp results/results.cpp)
configure_file(reports/report.html ${OFFLOAD_HELPER_DIR}/report.html COPYONLY)
configure_file(include/gdb-offload.h ${PROJECT_BINARY_DIR}/include/gdb-offload.h COPYONLY)
target_compile_definitions(offload_client PRIVATE OFFLOAD_VERSION="${PROJECT_VERSION}")
target_link_libraries(offload_client PUBLIC offload_preflight PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json pugixml)

# It is loaded into every process of a job, so it depends on the C library alone.
add_library(gdb-offload-follower MODULE follower/children.cpp follower/watch.cpp)
target_compile_options(gdb-offload-follower PRIVATE -fno-exceptions -fno-sanitize=all)
target_link_options(gdb-offload-follower PRIVATE -nodefaultlibs -fno-sanitize=all -Wl,-z,defs -Wl,-z,now)
target_link_libraries(gdb-offload-follower PRIVATE c ${CMAKE_DL_LIBS})
offload_helper(gdb-offload-follower)

add_executable(gdb-offload main.cpp)
target_link_libraries(gdb-offload PRIVATE offload_client)
set_target_properties(gdb-offload PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
