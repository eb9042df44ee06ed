#pragma once

#include "gdb-plugin/executor/state/agent.h"

namespace offload::plugin {

/// A work-item of the running group.
struct Item : ItemRecord {
    uint64_t index = 0;
    Triple global_id{};
    bool is_current = false; ///< The processor's registers are really its own.

    [[nodiscard]] bool has_frames() const {
        return state != ItemState::fresh && state != ItemState::finished;
    }
};

std::vector<Item> read_items(const Agent& agent);
/// The innermost frame of a suspended work-item that is at a line of the user's.
Registers user_frame(const Agent& agent, const Item& item);
/// The innermost such frame of the selected thread.
std::optional<gdb::Frame> current_user_frame(const Agent& agent);

/// Makes gdb see a suspended work-item's frames, by lending it that one's registers.
class View {
public:
    View(Agent& agent, const Item& item);
    View(const View&) = delete;
    View& operator=(const View&) = delete;
    ~View();

    /// For a program that is about to run: leaves the registers so that the real work-item goes on,
    /// while gdb takes it for a call that the one in view has made.
    void rejoin();
    /// For a program that is gone.
    void abandon() { real_.reset(); }

private:
    Agent& agent_;
    std::optional<Registers> real_;
    Registers shown_;
    std::string below_; ///< Its suspended frames, which a call from gdb would overwrite.
};

Registers read_registers();
void write_registers(const Registers& registers);
/// Where a work-item that is stopped at `pc` is to go on without meeting the same trap again.
uint64_t past_trap(uint64_t pc);

} // namespace offload::plugin
