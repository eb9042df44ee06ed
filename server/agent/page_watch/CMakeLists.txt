find_library(ZYDIS_LIBRARY Zydis REQUIRED)

target_sources(offload_agent_core PRIVATE
  borrowed_signals.cpp diversion.cpp diversion.S driver_pages.cpp faults.cpp instruction.cpp
  sealed_pages.cpp signals.cpp sleepers.cpp stepper.cpp system_call.cpp watched_ranges.cpp
  watcher.cpp window.cpp window.S)
target_link_libraries(offload_agent_core PRIVATE ${ZYDIS_LIBRARY})
