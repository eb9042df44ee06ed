// How preflight learns that an OpenCL loader really passes calls to the agent.
#pragma once

#include <cstdint>

namespace offload::handshake {

/// A name for clGetPlatformInfo, far outside the ranges that Khronos gives out.
constexpr uint32_t question = 0x67646200;
constexpr uint64_t answer = 0x6f66666c6f6164;

} // namespace offload::handshake
