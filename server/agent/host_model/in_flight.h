// Lists the host's memory that commands in flight are using, so that the watch knows what to
// protect. After a non-blocking read into an array, for example, the program must leave that array
// alone until it has waited for the read.
#pragma once

#include "server/agent/host_model/vocabulary.h"
#include "server/agent/page_watch/window.h"

#include <set>

namespace offload::agent {

/// A span of the host's memory that one command in flight uses.
struct WatchedSpan {
    CommandPointer command;
    Span span;
    /// Whether a transfer writes the span. A launch's accesses are in its buffer's history instead.
    bool writes = false;
    BufferPointer buffer; ///< Null for the program's own memory.
    /// A hash of the call stacks that made the command and the buffer. It is the same in each round
    /// of a loop.
    uint64_t origin = 0;
    /// The pages of which the command writes every byte, so that no correct program touches them.
    std::vector<Span> forbidden;
    /// The other bytes that the command uses. The program may have a right to touch their pages.
    std::vector<page_watch::window::Range> exposed;
    bool has_own_pages = false; ///< The span's pages hold nothing but this buffer.
    /// It is one of the first from its call stack, and so is watched even by slow means.
    bool is_thorough = false;
    /// For how many more API calls it is watched.
    int calls_left = 0;
    /// The span stays forbidden after its launch is complete, until SYCL fetches the buffer's data.
    bool awaits_write_back = false;
    /// The first epoch of the next launch that used the buffer.
    engine::Stamp until = UINT64_MAX;
};

class InFlight {
public:
    /// `allocation` is null for the program's own memory.
    void add_transfer(const HostModel& model, const CommandPointer& command, Span span, bool writes,
                      const BufferPointer& allocation);
    /// Call this after the launch has run, when the history shows what it used.
    void add_launch(const HostModel& model, const CommandPointer& command,
                    const std::set<BufferPointer>& reached);
    /// Stops watching memory that may be put to another use, although the program has not waited.
    void forget(Span span);
    /// The runtime is copying or mapping the buffer, so the host may be about to get its data.
    void expect_write_back(const Buffer& buffer);
    /// Counts one more command from this call stack, and returns whether it is among the first few,
    /// which are watched thoroughly.
    bool is_due(uint64_t origin);
    /// Drops the spans whose command is complete, or that have been watched for long enough.
    void end_call(const engine::Order& order);

    [[nodiscard]] const std::vector<WatchedSpan>& spans() const { return spans_; }

private:
    WatchedSpan start(const HostModel& model, const CommandPointer& command, Span span,
                      const BufferPointer& buffer);
    void keep(WatchedSpan watched);

    std::vector<WatchedSpan> spans_;
    std::map<uint64_t, int> count_by_origin_;
};

} // namespace offload::agent
