target_sources(offload_common PRIVATE control.cpp sanitizer.cpp suppressions.cpp)
target_sources(offload_json PRIVATE process_log.cpp)
