// The agent's side of its link to the gdb plugin.
#pragma once

#include "server/base/files.h"
#include "server/contracts/debugger_interface.h"
#include "server/contracts/messages.h"
#include "server/engine/context/run_context.h"

namespace offload::agent::debugger {

DebuggerState& state();
/// Whether the plugin watches this process. If not, the agent leaves every launch alone.
bool attached();
/// Announces the agent again, for a debugger that has attached since the first time.
void greet();
void signal(Signal signal, uint64_t first = 0, uint64_t second = 0);
/// The engine's link to the plugin; null unless the plugin is attached.
engine::DebuggerLink* link();
bool catches(Catch what);
void tell_catchpoints(Catch what, const std::string& text);
void notify(const Notice& notice);
void notify_once(const Notice& notice);
/// Tells the user, unless this text has been shown before.
void remark(const std::string& text) noexcept;
void divert_remarks(void (*to)(const std::string&));

Path run_directory();

} // namespace offload::agent::debugger
