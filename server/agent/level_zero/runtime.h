// The driver below the adapter, which is the vendor's or our own.
#pragma once

#include "server/agent/level_zero/api/functions.h"

namespace offload::agent::level_zero {

using Context = ze_context_handle_t;
using Device = ze_device_handle_t;
using Event = ze_event_handle_t;
using List = ze_command_list_handle_t;
using Queue = ze_command_queue_handle_t;

struct Mode {
    bool on_cpu = false;  ///< The driver is ours, so the engine runs every launch.
    bool checked = false; ///< The host model follows the program.
};

extern Functions next;
extern Mode mode;

// Each part of the adapter puts its own functions into the table.
void intercept_memory(Functions& table);
void intercept_modules(Functions& table);
void intercept_lists(Functions& table);
void intercept_waits(Functions& table);

} // namespace offload::agent::level_zero
