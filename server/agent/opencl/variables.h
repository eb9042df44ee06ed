#pragma once

#include "server/agent/dispatch/variables.h"
#include "server/agent/opencl/request.h"

namespace offload::agent::opencl {

// Khronos's headers do not declare Intel's functions for program-scope variables.
// NOLINTBEGIN(readability-identifier-naming): the names follow those in Khronos's headers.
using clEnqueueReadGlobalVariableINTEL_fn = cl_int (*)(cl_command_queue, cl_program, const char*,
                                                       cl_bool, size_t, size_t, void*, cl_uint,
                                                       const cl_event*, cl_event*);
using clEnqueueWriteGlobalVariableINTEL_fn = clEnqueueReadGlobalVariableINTEL_fn;
// NOLINTEND(readability-identifier-naming)

/// The variables of the launch's program on its device; null if the kernel uses none.
std::shared_ptr<ProgramVariables> variables_for(const LaunchRequest& request,
                                                const LoadedKernel* kernel);
/// Enqueues a copy from or to a variable in a GPU's memory. The kernel's program and `variables`
/// stay alive until it has ended.
Event copy_variable(cl_command_queue queue, cl_kernel kernel,
                    std::shared_ptr<ProgramVariables> variables, void* to, const void* from,
                    size_t size, cl_event after);

} // namespace offload::agent::opencl
