#pragma once

#include "server/agent/host_model/vocabulary.h"
#include "server/capture/file.h"

namespace offload::agent::replay {

/// Tells the host model what it knew in the program as the launch began, so that the checks find
/// the same faults. Returns what the launch is given.
Bindings restore_model(const capture::Reader& file);
/// A stack that stands for one of the capture's host lines.
HostStack stack_at(std::optional<uint32_t> index, const capture::Capture& capture);

} // namespace offload::agent::replay
