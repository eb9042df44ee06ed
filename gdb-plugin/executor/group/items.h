#pragma once

#include "gdb-plugin/executor/state/agent.h"

namespace offload::plugin {

/// A work-item of the running group.
struct Item : ItemRecord {
    uint64_t index = 0;
    Triple global_id{};
    bool is_current = false; ///< It is the one that the thread is really running.

    [[nodiscard]] bool has_frames() const {
        return state != ItemState::fresh && state != ItemState::finished;
    }
};

bool is_user_line(const Agent& agent, uint64_t pc, const gdb::Place& place);
std::vector<Item> read_items(const Agent& agent);
/// Returns the registers of a suspended work-item's innermost frame that is in the user's code.
Registers user_frame(const Agent& agent, const Item& item);
/// Returns the selected thread's innermost frame that is in the user's kernel code.
std::optional<gdb::Frame> current_user_frame(const Agent& agent);
/// The line of a work-item that has frames. There must be no View.
gdb::Place place_of_item(const Agent& agent, const Item& item);

/// While a View exists, gdb sees a suspended work-item's frames, because the thread has been given
/// that work-item's registers.
class View {
public:
    View(Agent& agent, const Item& item);
    View(const View&) = delete;
    View& operator=(const View&) = delete;
    ~View();

    /// Call this when the program is about to run. It sets the registers so that the work-item that
    /// was really running continues, while gdb believes that the viewed one has made a call.
    void rejoin();
    /// Call this when the process has ended, so that the destructor restores nothing.
    void abandon() { real_.reset(); }

private:
    Agent& agent_;
    std::optional<Registers> real_;
    Registers shown_;
    /// A copy of the stack below `shown_`, which a call from gdb would overwrite.
    std::string below_;
};

Registers read_registers();
void write_registers(const Registers& registers);
/// Returns the address at which a work-item that is stopped at `pc` can continue without hitting
/// the same trap again.
uint64_t past_trap(uint64_t pc);

} // namespace offload::plugin
