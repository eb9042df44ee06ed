// Each launch asks the runtime dozens of questions about its queue, device and buffers. The answers
// never change, and some runtimes take longer over them than a tiny launch takes to run.
#pragma once

#include "server/agent/opencl/runtime.h"

namespace offload::agent::opencl {

/// Makes `next` remember such answers, until a handle may have been given to a new object. The
/// program's own questions, in `table`, still go to the runtime.
void remember_answers(cl_icd_dispatch& table);

} // namespace offload::agent::opencl
