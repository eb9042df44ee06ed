// How preflight learns that an OpenCL loader really passes calls to the agent.
#pragma once

#include <cstdint>

namespace offload::handshake {

/// The probe passes this name to clGetPlatformInfo, and only the agent replies with `answer`. The
/// name is far outside the ranges that Khronos assigns.
constexpr uint32_t question = 0x67646200;
constexpr uint64_t answer = 0x6f66666c6f6164;

} // namespace offload::handshake
