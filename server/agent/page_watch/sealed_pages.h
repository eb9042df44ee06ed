// Takes all rights away from pages that a correct program does not touch at all, such as those of
// freed memory. A correct program cannot notice that, so it needs none of a window's precautions.
#pragma once

#include "server/agent/page_watch/watcher.h"

#include <span>

namespace offload::agent::page_watch {

struct Seal {
    Span pages;
    /// A driver has taken the rights away already, to migrate the memory, and will give them back.
    bool by_driver = false;
};

/// Returns false if not all could be sealed. The first access to any of them unseals them all.
/// Only one thread at a time may call `seal` or `unseal`, but a signal handler may always unseal.
bool seal(std::span<const Seal> seals, Watcher watcher);
void unseal();

} // namespace offload::agent::page_watch
