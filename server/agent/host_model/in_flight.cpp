#include "server/agent/host_model/in_flight.h"

#include "server/agent/host_model/model.h"
#include "server/agent/page_watch/pages.h"
#include "server/agent/session/log.h"

namespace offload::agent {

namespace {

using namespace page_watch;
using engine::History;

// Watching is slow, and a fault in a loop shows in the loop's first rounds.
constexpr int thorough_loans_per_origin = 8;
constexpr int calls_per_loan = 200;
/// An allocation of up to this size is cheap enough to seal and compare in every round.
constexpr uint64_t small = 16 * page_size;
/// Each API call copies and compares the watched memory, so a larger span is watched for fewer
/// calls.
constexpr uint64_t bytes_per_call = uint64_t{512} << 10;
constexpr int least_calls = 16;

bool is_examined(const Loan& loan) {
    return loan.is_thorough || (loan.has_own_pages && loan.span.size() <= small);
}

/// Whether the page holds nothing of the program's but these watched bytes.
bool fills_page(const Loan& loan, Span bytes, Span page) {
    const bool ends_allocation =
        loan.has_own_pages && bytes.end == loan.buffer->address + loan.buffer->size;
    return bytes.begin == page.begin && (bytes.end == page.end || ends_allocation);
}

void forbid(Loan& loan, Span pages) {
    if (!loan.forbidden.empty() && loan.forbidden.back().end == pages.begin) {
        loan.forbidden.back().end = pages.end;
    } else {
        loan.forbidden.push_back(pages);
    }
}

void expose(Loan& loan, Span bytes, bool allows_reads) {
    window::Range* last = loan.exposed.empty() ? nullptr : &loan.exposed.back();
    if (last != nullptr && last->bytes.end == bytes.begin && last->allows_reads == allows_reads) {
        last->bytes.end = bytes.end;
    } else {
        loan.exposed.push_back({bytes, allows_reads});
    }
}

/// Files each page of the span as forbidden or exposed, by what `use_of(bytes)` says. Returns
/// whether any was written atomically.
template <typename UseOf> bool sort_pages(Loan& loan, const UseOf& use_of) {
    bool atomics = false;
    for (Span page = page_of(loan.span.begin); page.begin < loan.span.end;
         page = page_of(page.end)) {
        const Span bytes = loan.span.within(page);
        const History::Coverage use = use_of(bytes);
        atomics |= use.some_atomic;
        if (use.all_written && fills_page(loan, bytes, page)) {
            forbid(loan, page);
        } else if (use.some_written || use.some_read || use.some_atomic) {
            expose(loan, bytes, !use.some_written && !use.some_atomic);
        }
    }
    return atomics;
}

} // namespace

bool InFlight::is_due(uint64_t origin) {
    int& count = count_by_origin_[origin];
    count = std::min(count + 1, thorough_loans_per_origin + 1);
    return count <= thorough_loans_per_origin;
}

void InFlight::forget(Span span) {
    std::erase_if(loans_, [&](const Loan& loan) { return loan.span.overlaps(span); });
}

Loan InFlight::start(const HostModel& model, const CommandPointer& command, Span span,
                     const BufferPointer& buffer) {
    Loan loan{.command = command,
              .span = span,
              .buffer = buffer,
              .origin = command->stack.hash() + (buffer ? buffer->created.hash() : 0)};
    loan.has_own_pages =
        buffer && buffer->is_allocation() && model.with_own_pages.contains(buffer->address);
    loan.is_thorough = is_due(loan.origin);
    loan.calls_left = std::max(
        least_calls, static_cast<int>(calls_per_loan / (1 + span.size() / bytes_per_call)));
    return loan;
}

void InFlight::keep(Loan loan) {
    // Older spans from the same call stack go, or a program that seldom waits would pile them up.
    std::erase_if(loans_, [&](const Loan& older) {
        return !older.is_thorough && older.origin == loan.origin;
    });
    loans_.push_back(std::move(loan));
}

void InFlight::add_transfer(const HostModel& model, const CommandPointer& command, Span span,
                            bool writes, const BufferPointer& allocation) {
    Loan loan = start(model, command, span, allocation);
    loan.writes = writes;
    if (is_examined(loan)) {
        sort_pages(loan, [&](Span) {
            return History::Coverage{
                .all_written = writes, .some_written = writes, .some_read = !writes};
        });
    }
    keep(std::move(loan));
}

void InFlight::add_launch(const HostModel& model, const CommandPointer& command,
                          const std::set<BufferPointer>& reached) {
    if (std::ranges::any_of(reached, [](const auto& buffer) { return buffer->host_atomics; })) {
        return note("the host's accesses are not watched during launches that use SVM with "
                    "CL_MEM_SVM_ATOMICS, through which the two can take turns.");
    }
    std::vector<Loan> made;
    bool atomics = false;
    for (const BufferPointer& buffer : reached) {
        if (buffer->address == 0 || !buffer->storage || buffer->kind == Buffer::Kind::device) {
            continue;
        }
        Loan& loan = made.emplace_back(
            start(model, command, {buffer->address, buffer->address + buffer->size}, buffer));
        const uint64_t shift = buffer->offset - buffer->address;
        atomics |= is_examined(loan) && sort_pages(loan, [&](Span bytes) {
                       return buffer->storage->history().coverage(
                           {bytes.begin + shift, bytes.end + shift}, command->first_epoch);
                   });
    }
    for (Loan& loan : made) {
        // With an atomic that the host can see, a kernel may hand over data before it has ended.
        for (const Span& pages :
             atomics ? std::exchange(loan.forbidden, {}) : std::vector<Span>()) {
            expose(loan, pages.within(loan.span), false);
        }
        keep(std::move(loan));
    }
}

void InFlight::end_call(const engine::Order& order) {
    std::erase_if(loans_, [&](Loan& loan) {
        if (order.is_complete(*loan.command)) {
            return true;
        }
        if (!loan.is_thorough) {
            note("the host's races with commands in flight were fully watched only for the first " +
                 std::to_string(thorough_loans_per_origin) + " commands from each call stack.");
        } else if (loan.calls_left == 0) {
            note("some commands were in flight for so many API calls that the host's races with "
                 "them were not watched to the end.");
        }
        return !is_examined(loan) || loan.calls_left-- == 0;
    });
}

} // namespace offload::agent
