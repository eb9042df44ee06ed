#pragma once

#include "server/engine/engine.h"

namespace offload::agent {

/// Keeps a copy of a launch as it begins, for as long as it runs under gdb. The user may ask for a
/// capture at any stop, when the kernel has already changed its buffers. Launches take turns at
/// this, as they do in the engine.
class KeptForGdb {
public:
    /// If it keeps nothing, it leaves the reason for the plugin.
    KeptForGdb(const Launch& launch, engine::Contents contents,
               const engine::TrackedLaunch* tracked);
    KeptForGdb(const KeptForGdb&) = delete;
    KeptForGdb& operator=(const KeptForGdb&) = delete;
    ~KeptForGdb();

private:
    struct Store {
        std::chrono::steady_clock::time_point since = std::chrono::steady_clock::now();
        std::chrono::steady_clock::duration spent{};
        /// Each launch writes over the last, whose pages are then at hand.
        Descriptor in_memory{-1};

        /// Throws Error if copying has taken too much of the program's time to copy this too.
        void afford(uint64_t bytes) const;
    };

    static Shared<Store>::Access lock_store();
    void keep(const Launch& launch, engine::Contents contents,
              const engine::TrackedLaunch* tracked);

    Shared<Store>::Access store_;
    Descriptor on_disk_; ///< Only a large launch has this.
};

} // namespace offload::agent
