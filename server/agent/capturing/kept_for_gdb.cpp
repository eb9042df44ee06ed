#include "server/agent/capturing/kept_for_gdb.h"

#include "server/agent/capturing/inventory.h"
#include "server/agent/session/debugger.h"
#include "server/capture/kept_input.h"
#include "server/contracts/locations.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace offload::agent {

namespace {

using SteadyClock = std::chrono::steady_clock;

/// A launch up to this size is always kept.
constexpr uint64_t cheap_bytes = uint64_t{1} << 20;
/// A larger one goes to a disk, so that gdb does not double the program's memory.
constexpr uint64_t most_bytes_in_memory = uint64_t{64} << 20;
/// Copying may take this long, and a twentieth of the time that passes.
constexpr std::chrono::seconds allowance(2);

Descriptor nameless_file_on_disk() {
    for (const Path& folder : {cache_directory(), debugger::run_directory()}) {
        if (Descriptor file(open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600)); file) {
            return file;
        }
    }
    throw_errno("cannot create a file in " + cache_directory().string());
}

} // namespace

void KeptForGdb::Store::afford(uint64_t bytes) const {
    if (bytes > cheap_bytes && spent > allowance + ((SteadyClock::now() - since) / 20)) {
        throw Error("copying the buffers of every launch would have slowed the program down");
    }
}

Shared<KeptForGdb::Store>::Access KeptForGdb::lock_store() {
    static auto& store = lasting<Shared<Store>>();
    return store.lock();
}

KeptForGdb::KeptForGdb(const Launch& launch, engine::Contents contents,
                       const engine::TrackedLaunch* tracked)
    : store_(lock_store()) {
    const SteadyClock::time_point start = SteadyClock::now();
    if (!store_->in_memory) {
        store_->in_memory = Descriptor(memfd_create("gdb-offload-input", MFD_CLOEXEC));
    }
    int file = store_->in_memory.get();
    try {
        keep(launch, contents, tracked);
        file = on_disk_ ? on_disk_.get() : file;
    } catch (const std::exception& error) {
        on_disk_ = Descriptor();
        file = capture::keep_excuse(file, error.what()) ? file : -1;
    }
    debugger::state().kept_input = file;
    store_->spent += SteadyClock::now() - start;
}

void KeptForGdb::keep(const Launch& launch, engine::Contents contents,
                      const engine::TrackedLaunch* tracked) {
    for (const Block& block : launch.blocks) {
        store_->afford(block.size);
    }
    with_allocations([&](const Inventory::Allocations& allocations) {
        const Inventory inventory(launch, contents, tracked, allocations);
        const uint64_t bytes = inventory.outline().bytes();
        store_->afford(bytes);
        if (bytes > most_bytes_in_memory) {
            on_disk_ = nameless_file_on_disk();
        }
        capture::keep_input((on_disk_ ? on_disk_ : store_->in_memory).get(), inventory.outline(),
                            inventory.contents(), inventory.input());
    });
}

KeptForGdb::~KeptForGdb() {
    debugger::state().kept_input = -1;
}

} // namespace offload::agent
