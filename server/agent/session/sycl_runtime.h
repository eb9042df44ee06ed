// Gets between DPC++'s library and the program above it, or the Unified Runtime below it.
#pragma once

namespace offload::agent::sycl {

/// Makes DPC++ call `replacement` in place of the named function, whose address goes into `real`.
/// It does nothing if the program has no DPC++, or if `real` is set already.
void replace_function(const char* name, const void* replacement, void** real);

/// Makes the program and its loaded libraries call `replacement` in place of one of DPC++'s own
/// functions, whose address goes into `real`. It does nothing if the program has no DPC++.
void replace_in_callers(const char* name, const void* replacement, void** real);

/// A DPC++ program may hold its kernels both as SPIR-V and as a device's own code, which the engine
/// cannot run. From now on the runtime takes the SPIR-V wherever the device accepts it.
void prefer_spirv();

} // namespace offload::agent::sycl
