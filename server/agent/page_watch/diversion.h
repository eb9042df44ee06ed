// Lets a signal handler leave its real work to ordinary code, which may lock and allocate.
#pragma once

#include <ucontext.h>

namespace offload::agent::page_watch {

/// An errand gets the interrupted code's registers, and may change all but the stack pointer.
using Errand = void (*)(mcontext_t& machine);

/// Once the handler has returned, the thread runs `errand` as if the interrupted code had called
/// it, and then goes on where it was. A backtrace leads from the errand to that code.
void divert(mcontext_t& machine, Errand errand);

} // namespace offload::agent::page_watch
