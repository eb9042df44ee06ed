#pragma once

#include <cstdint>
#include <string>

namespace offload::plugin {

/// Spells a condition for the code at `address` so that gdb can test it.
///
/// gdb reads a condition in the language that was current when its breakpoint was set, which is
/// usually the host's. So OpenCL C's `v.z` becomes `v[2]`. gdb also never converts a SYCL id to a
/// number, so `data[i]` becomes `data[i[0]]`.
std::string spelt_for_gdb(const std::string& condition, uint64_t address);

} // namespace offload::plugin
