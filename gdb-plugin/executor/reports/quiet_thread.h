#pragma once

#include <csignal>
#include <memory>
#include <thread>

namespace offload::plugin {

/// Starts a thread that takes no signal, because gdb counts on its main thread to get them all.
template <typename Work> std::jthread start_quiet_thread(Work work) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const std::unique_ptr<sigset_t, void (*)(sigset_t*)> restore(
        &before, [](sigset_t* mask) { pthread_sigmask(SIG_SETMASK, mask, nullptr); });
    return std::jthread(std::move(work));
}

} // namespace offload::plugin
