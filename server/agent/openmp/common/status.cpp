#include "server/agent/openmp/common/status.h"

#include <algorithm>
#include <atomic>
#include <unistd.h>

namespace offload::agent::openmp {

namespace {

struct TeamStack {
    std::array<ThreadPosition, 8> positions;
    size_t depth = 0;
    ThreadRecord* record = nullptr;
};
thread_local TeamStack own;

void show_position() {
    OpenMpState& state = shown_to_gdb();
    if (own.record == nullptr) {
        // Records are not freed when threads end, so a full table reuses its oldest records.
        own.record =
            &state.threads.at(std::atomic_ref(state.thread_count)++ % state.threads.size());
    }
    *own.record = {gettid(), own_position()};
}

} // namespace

OpenMpState& shown_to_gdb() {
    static OpenMpState state;
    return state;
}

void enter_team(const ThreadPosition& position) {
    own.positions.at(std::min(own.depth++, own.positions.size() - 1)) = position;
    show_position();
}

void leave_team() {
    own.depth -= std::min<size_t>(own.depth, 1);
    show_position();
}

ThreadPosition own_position() {
    return own.depth == 0 ? ThreadPosition{}
                          : own.positions.at(std::min(own.depth, own.positions.size()) - 1);
}

} // namespace offload::agent::openmp
