#include "server/agent/host_model/in_flight.h"

#include "server/agent/host_model/model.h"
#include "server/agent/host_model/sycl_buffers.h"
#include "server/agent/page_watch/pages.h"
#include "server/agent/session/log.h"

namespace offload::agent {

namespace {

using namespace page_watch;
using engine::History;

// Watching is slow, and a fault in a loop shows in the loop's first rounds.
constexpr int thorough_spans_per_origin = 8;
constexpr int calls_per_span = 200;
/// An allocation of up to this size is cheap enough to seal and compare in every round.
constexpr uint64_t small = 16 * page_size;
/// Each API call copies and compares the watched memory, so a larger span is watched for fewer
/// calls.
constexpr uint64_t bytes_per_call = uint64_t{512} << 10;
constexpr int least_calls = 16;

bool is_examined(const WatchedSpan& watched) {
    return watched.is_thorough || (watched.has_own_pages && watched.span.size() <= small);
}

/// Whether the page holds nothing of the program's but these watched bytes.
bool fills_page(const WatchedSpan& watched, Span bytes, Span page) {
    const bool ends_allocation =
        watched.has_own_pages && bytes.end == watched.buffer->address + watched.buffer->size;
    return bytes.begin == page.begin && (bytes.end == page.end || ends_allocation);
}

void forbid(WatchedSpan& watched, Span pages) {
    if (!watched.forbidden.empty() && watched.forbidden.back().end == pages.begin) {
        watched.forbidden.back().end = pages.end;
    } else {
        watched.forbidden.push_back(pages);
    }
}

void expose(WatchedSpan& watched, Span bytes, bool allows_reads) {
    window::Range* last = watched.exposed.empty() ? nullptr : &watched.exposed.back();
    if (last != nullptr && last->bytes.end == bytes.begin && last->allows_reads == allows_reads) {
        last->bytes.end = bytes.end;
    } else {
        watched.exposed.push_back({bytes, allows_reads});
    }
}

/// Files each page of the span as forbidden or exposed, by what `use_of(bytes)` says. Returns
/// whether any was written atomically.
template <typename UseOf> bool sort_pages(WatchedSpan& watched, const UseOf& use_of) {
    bool atomics = false;
    for (Span page = page_of(watched.span.begin); page.begin < watched.span.end;
         page = page_of(page.end)) {
        const Span bytes = watched.span.within(page);
        const History::Coverage use = use_of(bytes);
        atomics |= use.some_atomic;
        if (use.all_written && fills_page(watched, bytes, page)) {
            forbid(watched, page);
        } else if (use.some_written || use.some_read || use.some_atomic) {
            expose(watched, bytes, !use.some_written && !use.some_atomic);
        }
    }
    return atomics;
}

} // namespace

bool InFlight::is_due(uint64_t origin) {
    int& count = count_by_origin_[origin];
    count = std::min(count + 1, thorough_spans_per_origin + 1);
    return count <= thorough_spans_per_origin;
}

void InFlight::forget(Span span) {
    std::erase_if(spans_, [&](const WatchedSpan& watched) { return watched.span.overlaps(span); });
}

void InFlight::expect_write_back(const Buffer& buffer) {
    for (WatchedSpan& watched : spans_) {
        watched.awaits_write_back =
            watched.awaits_write_back && watched.buffer->storage != buffer.storage;
    }
}

WatchedSpan InFlight::start(const HostModel& model, const CommandPointer& command, Span span,
                            const BufferPointer& buffer) {
    WatchedSpan watched{.command = command,
                        .span = span,
                        .buffer = buffer,
                        .origin = command->stack.hash() + (buffer ? buffer->created.hash() : 0)};
    watched.has_own_pages =
        buffer && buffer->is_allocation() && model.with_own_pages.contains(buffer->address);
    watched.is_thorough = is_due(watched.origin);
    watched.calls_left = std::max(
        least_calls, static_cast<int>(calls_per_span / (1 + span.size() / bytes_per_call)));
    return watched;
}

void InFlight::keep(WatchedSpan watched) {
    // A program that seldom waits would pile spans up. So beyond the thorough ones, only the newest
    // from each call stack is kept.
    std::erase_if(spans_, [&](const WatchedSpan& older) {
        return !older.is_thorough && older.origin == watched.origin;
    });
    spans_.push_back(std::move(watched));
}

void InFlight::add_transfer(const HostModel& model, const CommandPointer& command, Span span,
                            bool writes, const BufferPointer& allocation) {
    WatchedSpan watched = start(model, command, span, allocation);
    watched.writes = writes;
    if (is_examined(watched)) {
        sort_pages(watched, [&](Span) {
            return History::Coverage{
                .all_written = writes, .some_written = writes, .some_read = !writes};
        });
    }
    keep(std::move(watched));
}

void InFlight::add_launch(const HostModel& model, const CommandPointer& command,
                          const std::set<BufferPointer>& reached) {
    if (std::ranges::any_of(reached, [](const auto& buffer) { return buffer->host_atomics; })) {
        return note("the host's accesses are not watched during launches that use SVM with "
                    "CL_MEM_SVM_ATOMICS, through which the two can take turns.");
    }
    std::vector<WatchedSpan> made;
    bool atomics = false;
    for (const BufferPointer& buffer : reached) {
        if (buffer->address == 0 || !buffer->storage || buffer->kind == Buffer::Kind::device) {
            continue;
        }
        for (WatchedSpan& older : spans_) {
            if (older.buffer && older.buffer->storage == buffer->storage) {
                older.until = std::min(older.until, command->first_epoch);
            }
        }
        WatchedSpan& watched = made.emplace_back(
            start(model, command, {buffer->address, buffer->address + buffer->size}, buffer));
        watched.awaits_write_back = buffer->is_owned_by_sycl && watched.is_thorough;
        const uint64_t shift = buffer->offset - buffer->address;
        atomics |= is_examined(watched) && sort_pages(watched, [&](Span bytes) {
                       return buffer->storage->history().coverage(
                           {bytes.begin + shift, bytes.end + shift}, command->first_epoch);
                   });
    }
    for (WatchedSpan& watched : made) {
        // With an atomic that the host can see, a kernel may hand over data before it has ended.
        for (const Span& pages :
             atomics ? std::exchange(watched.forbidden, {}) : std::vector<Span>()) {
            expose(watched, pages.within(watched.span), false);
        }
        keep(std::move(watched));
    }
}

void InFlight::end_call(const engine::Order& order) {
    std::erase_if(spans_, [&](WatchedSpan& watched) {
        if (order.is_complete(*watched.command)) {
            return !watched.awaits_write_back || !is_lent_to_sycl(watched.buffer->address) ||
                   watched.calls_left-- == 0;
        }
        if (!watched.is_thorough) {
            note("the host's races with commands in flight were fully watched only for the first " +
                 std::to_string(thorough_spans_per_origin) + " commands from each call stack.");
        } else if (watched.calls_left == 0) {
            note("some commands were in flight for so many API calls that the host's races with "
                 "them were not watched to the end.");
        }
        return !is_examined(watched) || watched.calls_left-- == 0;
    });
}

} // namespace offload::agent
