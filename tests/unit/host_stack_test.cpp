// A stack that is recalled must be the one that unwinding would find.
#include "server/base/host_stack.h"

#include <alloca.h>
#include <gmock/gmock.h>

namespace offload {
namespace {

struct Seen {
    HostStack stack;
    uintptr_t caller = 0; ///< Where `with_room` returns to.
};

/// Its frame reaches down to `floor`, wherever it is called from. The room is never written, so it
/// still holds the return addresses of earlier calls.
[[gnu::noinline]] void with_room(uintptr_t floor, Seen& seen) {
    void* room = alloca(reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - floor);
    asm volatile("" : : "r"(room) : "memory");
    seen.stack = HostStack::capture();
    seen.caller = reinterpret_cast<uintptr_t>(__builtin_return_address(0));
}

[[gnu::noinline]] void from_far_below(uintptr_t floor, Seen& seen) {
    void* room = alloca(1024);
    asm volatile("" : : "r"(room) : "memory");
    with_room(floor, seen);
}

[[gnu::noinline]] void from_one_of_three(int way, uintptr_t floor, Seen& seen) {
    if (way == 2) {
        return with_room(floor, seen);
    }
    (way == 0 ? from_far_below : with_room)(floor, seen);
}

TEST(HostStacks, CallsThatEndAtOnePlaceAreToldApart) {
    const uintptr_t floor = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - 16384;
    std::array<Seen, 6> all;
    for (size_t round = 0; round < all.size(); ++round) {
        from_one_of_three(static_cast<int>(round % 3), floor, all[round]);
    }
    for (size_t round = 0; round < all.size(); ++round) {
        EXPECT_EQ(all[round].stack.addresses()[1], all[round].caller - 1) << round;
        EXPECT_EQ(all[round].stack.hash(), all[round % 3].stack.hash()) << round;
    }
}

} // namespace
} // namespace offload
