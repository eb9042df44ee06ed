#include "server/agent/host_model/sycl_buffers.h"

#include "server/agent/host_model/watch.h"
#include "server/agent/session/host_lines.h"
#include "server/agent/session/log.h"
#include "server/agent/session/sycl_runtime.h"
#include "server/base/shared.h"

#include <bit>
#include <condition_variable>
#include <map>
#include <thread>
#include <unistd.h>

namespace offload::agent {

namespace {

/// Nothing may have moved for this long before it counts as a deadlock.
constexpr auto blocked_for = std::chrono::seconds(1);
constexpr int read_mode = 1024; ///< sycl::access::mode::read

struct Accessor {
    std::weak_ptr<void> life; ///< DPC++'s own record, which all copies of the accessor share.
    const void* buffer = nullptr;
    bool writes = false;
};

struct HostAccessor : Accessor {
    HostStack created;
    /// Where a later accessor was made that has to wait for this one.
    std::optional<HostStack> blocked;
};

/// It holds no stack, because a library that is loaded late has little room for thread-local data.
thread_local Accessor newest;

auto host_accessors() {
    static auto& all = lasting<Shared<std::vector<HostAccessor>>>();
    auto live = all.lock();
    std::erase_if(*live, [](const Accessor& accessor) { return accessor.life.expired(); });
    return live;
}

std::optional<HostAccessor> find_blocker() {
    const auto live = host_accessors();
    const auto found = std::ranges::find_if(
        *live, [](const HostAccessor& one) { return one.blocked.has_value(); });
    return found != live->end() ? std::optional(*found) : std::nullopt;
}

[[noreturn]] void end_blocked_program(const HostStack& wait, const HostAccessor& blocker) {
    report(
        {.kind = FindingKind::deadlock,
         .message = "the host waits for a command that cannot start while its own host accessor "
                    "to the buffer lives; gdb-offload ended the program",
         .advice = "Destroy the host accessor before waiting: put it in a block of its own.",
         .locations = {host_location(wait, "the wait"),
                       host_location(blocker.created, "the host accessor made"),
                       host_location(blocker.blocked.value_or(wait), "the buffer needed again")}},
        false);
    static_cast<void>(std::fflush(nullptr));
    _exit(EXIT_FAILURE);
}

/// Watches one wait from another thread, if a host accessor may be blocking it. Any other thread
/// could still destroy that accessor, so all of them must be asleep.
class WaitWatch {
public:
    WaitWatch() {
        if (find_blocker()) {
            const RuntimeMark mark;
            thread_ =
                std::jthread([stack = HostStack::capture(), waiter = gettid()](
                                 const std::stop_token& stop) { watch(stop, stack, waiter); });
        }
    }

private:
    static void watch(const std::stop_token& stop, const HostStack& wait, pid_t waiter) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        auto active_at = std::chrono::steady_clock::now();
        while (!std::condition_variable_any().wait_for(lock, stop, std::chrono::milliseconds(10),
                                                       [&] { return stop.stop_requested(); })) {
            const std::optional<HostAccessor> blocker = find_blocker();
            if (!blocker || WatchPause::count() > 0 || !other_threads_are_blocked(waiter)) {
                active_at = std::chrono::steady_clock::now();
            } else if (std::chrono::steady_clock::now() - active_at > blocked_for) {
                end_blocked_program(wait, *blocker);
            }
        }
    }

    std::jthread thread_;
};

/// SYCL's id<3> and range<3>, which are passed by value.
using Triple = std::array<size_t, 3>;

/// DPC++ has two constructors, which differ in the integers and pointers after the buffer.
template <size_t Which> struct Constructor {
    static void call(std::shared_ptr<void>* accessor, Triple offset, Triple range, Triple whole,
                     int mode, void* buffer, uintptr_t dimensions, uintptr_t element_size,
                     uintptr_t third, uintptr_t fourth, uintptr_t fifth, uintptr_t sixth) {
        real(accessor, offset, range, whole, mode, buffer, dimensions, element_size, third, fourth,
             fifth, sixth);
        newest.life = *accessor;
        newest.buffer = buffer;
        newest.writes = mode != read_mode;
        const auto live = host_accessors();
        for (HostAccessor& held : *live) {
            if (held.buffer == buffer && (held.writes || newest.writes) && !held.blocked) {
                held.blocked = HostStack::capture();
            }
        }
    }
    static inline decltype(&call) real = nullptr;
};

template <size_t Which> struct Wait {
    static void call(void* first, void* second) {
        const WaitWatch watch;
        real(first, second);
    }
    static inline decltype(&call) real = nullptr;
};

/// The constructor of a host accessor calls this right after that of its base.
struct HostAccess {
    static void call(void* record) {
        const HostAccessor made{newest, HostStack::capture()};
        {
            const WaitWatch watch;
            real(record);
        }
        if (made.life.lock().get() == record) {
            host_accessors()->push_back(made);
        }
    }
    static inline decltype(&call) real = nullptr;
};

auto lent_memory() {
    static auto& all = lasting<Shared<std::map<uintptr_t, std::weak_ptr<void>>>>();
    return all.lock();
}

/// The constructor of a buffer's base, for a plain pointer to the program's data.
struct BufferFromMemory {
    static void call(std::shared_ptr<void>* buffer, void* data, size_t size, size_t alignment,
                     const void* properties, void* allocator) {
        real(buffer, data, size, alignment, properties, allocator);
        const auto all = lent_memory();
        if (std::has_single_bit(all->size())) {
            std::erase_if(*all, [](const auto& entry) { return entry.second.expired(); });
        }
        (*all)[reinterpret_cast<uintptr_t>(data)] = *buffer;
    }
    static inline decltype(&call) real = nullptr;
};

template <typename Hook> void install_hook(const std::string& symbol) {
    sycl::replace_in_callers(symbol.c_str(), reinterpret_cast<const void*>(&Hook::call),
                             reinterpret_cast<void**>(&Hook::real));
}

} // namespace

bool is_lent_to_sycl(uintptr_t address) {
    const auto all = lent_memory();
    return all->contains(address) && !all->at(address).expired();
}

void follow_sycl_buffers() {
    const std::string base = "_ZN4sycl3_V16detail16AccessorBaseHost";
    const std::string head = "ENS0_2idILi3EEENS0_5rangeILi3EEES6_NS0_6access4modeEPvii";
    const std::string tail = "mbRKNS0_13property_listE";
    // C1 and C2 are the two entries of a constructor, for a whole object and for a base.
    for (const char* entry : {"C1", "C2"}) {
        const std::string start = (base + entry).append(head);
        install_hook<Constructor<0>>(start + tail);
        install_hook<Constructor<1>>((start + "b").append(tail));
    }
    install_hook<BufferFromMemory>(
        "_ZN4sycl3_V16detail12buffer_plainC2EPvmmRKNS0_13property_listESt10unique_ptrINS1_"
        "19SYCLMemObjAllocatorESt14default_deleteIS8_EE");
    install_hook<HostAccess>(
        "_ZN4sycl3_V16detail22addHostAccessorAndWaitEPNS1_16AccessorImplHostE");
    install_hook<Wait<0>>("_ZN4sycl3_V15queue10wait_proxyERKNS0_6detail13code_locationE");
    install_hook<Wait<1>>("_ZN4sycl3_V15queue20wait_and_throw_proxyERKNS0_6detail13code_locationE");
    install_hook<Wait<2>>("_ZN4sycl3_V15event4waitEv");
    install_hook<Wait<3>>("_ZN4sycl3_V15event14wait_and_throwEv");
    install_hook<Wait<4>>("_ZN4sycl3_V15event4waitERKSt6vectorIS1_SaIS1_EE");
    install_hook<Wait<5>>("_ZN4sycl3_V15event14wait_and_throwERKSt6vectorIS1_SaIS1_EE");
}

} // namespace offload::agent
