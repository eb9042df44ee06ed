#pragma once

namespace offload::agent::sycl {

/// A DPC++ program may hold its kernels both as SPIR-V and as a device's own code, which the engine
/// cannot run. From now on the runtime takes the SPIR-V wherever the device accepts it.
void prefer_spirv();

} // namespace offload::agent::sycl
