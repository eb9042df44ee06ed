#include "gdb-plugin/executor/travel/tick_calls.h"

#include <cstring>

namespace offload::plugin {

void TickCalls::turn_on(const Timeline& timeline) {
    if (timeline.clock() == clock_ || timeline.ticks().empty()) {
        return;
    }
    turn_off();
    clock_ = timeline.clock();
    ticks_ = timeline.ticks();
    rewrite(true);
}

void TickCalls::turn_off() {
    if (clock_ != 0) {
        rewrite(false);
        forget();
    }
}

void TickCalls::rewrite(bool as_calls) const {
    const uint64_t stub = gdb::read<ModuleClock>(clock_).stub;
    const uint64_t begin = ticks_.front().address;
    std::string code = gdb::read_memory(begin, ticks_.back().end() - begin);
    for (const Tick& tick : ticks_) {
        auto bytes = idle_tick;
        if (as_calls) {
            const auto distance = static_cast<int32_t>(stub - tick.end());
            bytes[0] = gate_call;
            std::memcpy(&bytes[1], &distance, sizeof distance);
        }
        std::memcpy(&code[tick.address - begin], bytes.data(), bytes.size());
    }
    gdb::write_memory(begin, code.data(), code.size());
}

} // namespace offload::plugin
