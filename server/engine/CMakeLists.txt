add_library(offload_engine STATIC
  engine.cpp context/module.cpp
  memory/buffer.cpp memory/history.cpp memory/memory_state.cpp memory/order.cpp memory/races.cpp
  memory/releases.cpp memory/shadow.cpp memory/word_marks.cpp
  executor/arguments.cpp executor/collectives.cpp executor/executor.cpp executor/fiber.cpp
  executor/image.cpp executor/interrupts.S executor/interrupts.cpp
  executor/meetings.cpp executor/pixel.cpp
  executor/pacer.cpp executor/printf.cpp executor/runners.cpp executor/schedule.cpp executor/services.cpp
  executor/switch.S executor/variation.cpp executor/work_group.cpp
  executor/ticks.cpp timeline/journey.cpp timeline/lookout.cpp timeline/steering.cpp
  timeline/timeline.cpp timeline/undo_log.cpp
  checks/accesses.cpp checks/areas.cpp checks/checker.cpp checks/faults.cpp checks/findings.cpp
  checks/parallel_run.cpp checks/services.cpp checks/thread_checks.cpp checks/unwritten.cpp
  checks/waits.cpp checks/wording.cpp
  checks/copies.cpp checks/images.cpp checks/numeric.cpp checks/shuffles.cpp
  checks/device_faults.cpp
  patterns/requests.cpp patterns/tally.cpp patterns/trace.cpp patterns/tracer.cpp
  patterns/launch_trace.cpp patterns/thread_trace.cpp)
target_link_libraries(offload_engine PUBLIC offload_common)
# Tracing spends its time in loops over 32 lanes, which GCC vectorises only at this level.
set_source_files_properties(patterns/requests.cpp patterns/trace.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
