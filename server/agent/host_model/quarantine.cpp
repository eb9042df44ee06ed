#include "server/agent/host_model/quarantine.h"

#include "server/base/shared.h"

#include <deque>

namespace offload::agent {

namespace {

constexpr uint64_t max_bytes = uint64_t{128} << 20;
constexpr size_t max_count = 512;

struct Held {
    std::deque<std::pair<uint64_t, std::function<void()>>> releases;
    uint64_t bytes = 0;
};

auto held() {
    static auto& all = lasting<Shared<Held>>();
    return all.lock();
}

bool release_oldest(bool even_with_room) {
    std::function<void()> release;
    {
        const auto all = held();
        const bool full = all->releases.size() > max_count ||
                          (all->bytes > max_bytes && all->releases.size() > 1);
        if (all->releases.empty() || !(full || even_with_room)) {
            return false;
        }
        all->bytes -= all->releases.front().first;
        release = std::move(all->releases.front().second);
        all->releases.pop_front();
    }
    release();
    return true;
}

} // namespace

void quarantine(uint64_t bytes, std::function<void()> release) {
    {
        const auto all = held();
        all->releases.emplace_back(bytes, std::move(release));
        all->bytes += bytes;
    }
    while (release_oldest(false)) {
    }
}

bool empty_quarantine() {
    bool any = false;
    while (release_oldest(true)) {
        any = true;
    }
    return any;
}

} // namespace offload::agent
