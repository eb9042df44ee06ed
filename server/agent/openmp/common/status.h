// Keeps the state that gdb reads about target regions, and each thread's place in its team.
#pragma once

#include "server/contracts/openmp_interface.h"

namespace offload::agent::openmp {

/// The plugin reads this from memory while the program is stopped.
OpenMpState& shown_to_gdb();

/// Teams nest, so leaving one restores the calling thread's previous position.
void enter_team(const ThreadPosition& position);
void leave_team();
ThreadPosition own_position();

} // namespace offload::agent::openmp
