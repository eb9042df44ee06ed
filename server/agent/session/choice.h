// Chooses which launches are analysed, from the options, `gdb-offload control` and the program's
// annotations.
#pragma once

#include "server/contracts/kernel.h"

namespace offload::agent {

enum class Choice : uint8_t { selected, unselected, paused };

/// `compiled` is null if there is no copy of the kernel.
Choice choose_launch(const std::string& name, const Kernel* compiled);
/// Counts a launch that the vendor has accepted. `reason` is why a selected one was left to it.
void count_unanalysed(Choice choice, const std::string& name, const std::string& reason);

bool is_paused();
void set_paused(bool paused);
/// Collection is off while any push awaits its pop. A pop with no push resumes.
void push_pause();
void pop_pause();

void begin_annotation(std::string name);
void end_annotation();
/// The name of the innermost open annotation of this process; empty if there is none.
std::string current_annotation();

} // namespace offload::agent
