// A GPU's driver migrates shared memory by protecting its pages and handling the faults. Those
// faults are no crashes, so gdb must not stop for them.
#pragma once

#include "server/base/span.h"

namespace offload::agent::page_watch {

/// `is_for_host` is false if the program itself has no right to touch the bytes. A fault in its own
/// code is then a crash after all. Only one thread at a time may add or remove pages.
void add_driver_pages(Span bytes, bool is_for_host);
void remove_driver_pages(uintptr_t begin);
/// Each thread calls this before it causes such faults, or makes the driver protect the pages.
void expect_driver_faults();

} // namespace offload::agent::page_watch
