// The memory that the host can reach and that commands in flight are using.
#pragma once

#include "server/agent/host_model/vocabulary.h"
#include "server/agent/page_watch/window.h"

#include <set>

namespace offload::agent {

/// One command's use of one stretch of the host's address space.
struct Loan {
    CommandPointer command;
    Span span;
    bool writes = false;  ///< For a transfer. A launch's accesses are in its buffer's history.
    BufferPointer buffer; ///< Null for the program's own memory.
    uint64_t origin = 0;  ///< A hash of its call stacks, which each round of a loop repeats.
    /// The pages of which the command writes every byte, so that no correct program touches them.
    std::vector<Span> forbidden;
    /// The rest of what it uses.
    std::vector<page_watch::window::Range> exposed;
    bool has_own_pages = false; ///< The runtime allocated them for this buffer alone.
    bool is_thorough = false;   ///< It is worth a window.
    int calls_left = 0;
};

class InFlight {
public:
    /// `allocation` is null for the program's own memory.
    void add_transfer(const HostModel& model, const CommandPointer& command, Span span, bool writes,
                      const BufferPointer& allocation);
    /// Once the launch has run.
    void add_launch(const HostModel& model, const CommandPointer& command,
                    const std::set<BufferPointer>& reached);
    /// The memory may be put to another use, although the program has not waited.
    void forget(Span span);
    /// Whether a call stack has yet to use up its share of thorough watching.
    bool is_due(uint64_t origin);
    /// Drops the loans that are over, or that have been watched for long enough.
    void end_call(const engine::Order& order);

    [[nodiscard]] const std::vector<Loan>& loans() const { return loans_; }

private:
    Loan start(const HostModel& model, const CommandPointer& command, Span span,
               const BufferPointer& buffer);
    void keep(Loan loan);

    std::vector<Loan> loans_;
    std::map<uint64_t, int> count_by_origin_;
};

} // namespace offload::agent
