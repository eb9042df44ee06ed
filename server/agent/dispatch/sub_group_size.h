// With --sub-group-size, the host's queries about a kernel's sub-groups get the chosen size, since
// programs size their buffers by the answers. So every launch that uses sub-groups has to run in
// the executor, whether it is wanted or not.
#pragma once

#include "server/agent/session/program.h"

namespace offload::agent {

/// The size that the user has chosen for this kernel's sub-groups, or 0 if it keeps the device's.
/// `kernel` may be null.
uint32_t chosen_sub_group_size(const LoadedKernel* kernel);
/// Whether a launch on the device would have other sub-groups than the program was told.
bool needs_chosen_sub_groups(const LoadedKernel* kernel);
/// Tells the user that such a launch has run on the device all the same.
void note_device_sub_groups(const Kernel& kernel, const std::string& reason);

} // namespace offload::agent
