// The numbers that SPIR gives to OpenCL's address spaces. x86 code treats them all alike.
#pragma once

namespace offload::compiler {

constexpr unsigned global_space = 1;
constexpr unsigned constant_space = 2;
constexpr unsigned local_space = 3;

} // namespace offload::compiler
