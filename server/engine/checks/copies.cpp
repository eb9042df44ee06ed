#include "server/engine/checks/copies.h"

#include <cstring>

namespace offload::engine {

namespace {

/// Copies are told apart in stamps by so many numbers, above those of the work-items.
constexpr uint32_t copier_numbers = 64;

constexpr const char* same_calls_advice =
    "All work-items of the group must make the same calls, with the same arguments. Compute "
    "them from the group's id, and make the call outside any condition on the work-item's id.";

} // namespace

void Copies::start_group() {
    calls_.clear();
    made_.clear();
    pending_.clear();
    ended_ = 0;
    has_given_up_ = has_reported_ = false;
    running_state().copier = 0;
}

bool Copies::give_up() {
    has_given_up_ = true;
    return has_reported_;
}

Location Copies::location_of(const Call& call) const {
    Location location = findings_.here(call.site, call.waits ? "wait" : "copy started");
    location.work_item = call.first_caller;
    return location;
}

/// A group has one such finding at most, since its later calls are out of step.
template <typename Word> void Copies::report(FindingKind kind, const Call& call, Word word) {
    if (std::exchange(has_given_up_, true)) {
        return;
    }
    has_reported_ = true;
    findings_.mark_copies_faulty();
    findings_.add(kind, call.site, [&](Finding& finding) {
        finding.locations = {location_of(call)};
        word(finding);
    });
}

void Copies::report_difference(const Call& first, const Call& own) {
    // Where one waits and the other starts a further copy, the copy is the odd one out.
    const bool blames_first = !first.waits && own.waits;
    report(FindingKind::invalid_collective, blames_first ? first : own, [&](Finding& finding) {
        const std::string other = "work-item " + format_id(first.first_caller);
        finding.locations.push_back(location_of(blames_first ? own : first));
        finding.advice = same_calls_advice;
        if (first.waits != own.waits || first.site != own.site) {
            const auto did = [](const Call& call) {
                return call.waits ? " waited for copies" : " started a copy";
            };
            finding.message = Findings::who() + did(own) + " at the point where " + other +
                              did(first) + (first.waits == own.waits ? " on another line" : "");
            return;
        }
        if (own.waits) {
            finding.message = Findings::who() + " waited for other events than " + other;
            return;
        }
        constexpr std::array names{"destination", "source", "count", "stride", "event"};
        const auto [given, expected] = std::ranges::mismatch(own.arguments, first.arguments);
        const size_t index = given - own.arguments.begin();
        const std::string name = names.at(index);
        finding.message =
            Findings::who() + " gave the copy " +
            (index == 2 || index == 3 ? "the " + name + " " + std::to_string(*given) + ", but " +
                                            other + " gave it " + std::to_string(*expected)
                                      : "another " + name + " than " + other);
    });
}

size_t Copies::join(bool waits, uint32_t site, std::span<const uint64_t> arguments) {
    made_.resize(WorkGroup::running().item_count());
    const size_t position = made_[running_ids().local_index]++;
    const auto own = [&] {
        return Call{waits,
                    site,
                    {arguments.begin(), arguments.end()},
                    std::to_array(running_ids().global_id)};
    };
    if (position == calls_.size()) {
        calls_.push_back(own());
    }
    Call& first = calls_[position];
    ++first.callers;
    if (!has_given_up_ && (first.waits != waits || first.site != site ||
                           !std::ranges::equal(first.arguments, arguments))) {
        // An abandoned work-item runs no destructors, so this comes before anything is allocated.
        findings_.abandon_if_parallel();
        report_difference(first, own());
    }
    return position;
}

/// An event is 0, or one more than the position of the copy that made it.
bool Copies::is_event(uint64_t event, size_t position) const {
    return event == 0 || (event <= position && !calls_[event - 1].waits);
}

uint64_t Copies::start(const std::array<uint64_t, 5>& arguments, uint32_t site, uint8_t doubt) {
    unwritten_.consume(doubt, site, ValueUse::address);
    has_given_up_ |= doubt != shadow::written;
    const size_t position = join(false, site, arguments);
    if (!is_event(arguments.back(), position)) {
        report(FindingKind::invalid_collective, calls_[position], [](Finding& finding) {
            finding.message = Findings::who() + " gave the copy an event that no copy returned";
            finding.advice = "Pass 0, or the event of an earlier copy.";
        });
    }
    const uint64_t event = arguments.back() != 0 ? arguments.back() : position + 1;
    if (calls_[position].callers == 1) {
        pending_.try_emplace(event, position);
    }
    // A work-item that is alone in its group does all of a copy itself.
    const size_t items = WorkGroup::running().item_count();
    const bool is_shared = items > 1 && items <= max_group_size - copier_numbers;
    running_state().copier = is_shared ? max_group_size - 1 - (position % copier_numbers) : 0;
    return event;
}

void Copies::await(Area& area, const Attempt& events, uint8_t doubt) {
    // A count that is garbage is cut to one that is still out of bounds.
    Attempt read = events;
    read.size = std::min<uint64_t>(events.size, ((area.size / 8) + 1024) * 8);
    events_.assign(read.size / sizeof(uint64_t), 0);
    if (read.size > 0) {
        codes_.resize(read.size);
        std::memcpy(events_.data(), accesses_.load(area, read, doubt, codes_.data(), false),
                    read.size);
        const uint8_t code = std::ranges::max(codes_);
        unwritten_.consume(code, read.site, ValueUse::decision);
        has_given_up_ |= code != shadow::written;
    }
    const size_t position = join(true, read.site, events_);
    for (const uint64_t event : events_) {
        if (!is_event(event, position)) {
            report(FindingKind::invalid_collective, calls_[position], [](Finding& finding) {
                finding.message = Findings::who() + " waited for an event that no copy returned";
                finding.advice = "Check the count, and that each event in the list is a copy's.";
            });
        }
        pending_.erase(event);
    }
}

void Copies::end_item() {
    const size_t items = WorkGroup::running().item_count();
    if (++ended_ < items) {
        return;
    }
    const auto partial =
        std::ranges::find_if(calls_, [&](const Call& call) { return call.callers < items; });
    if (partial != calls_.end()) {
        report(FindingKind::invalid_collective, *partial, [&](Finding& finding) {
            finding.message = "only " + std::to_string(partial->callers) + " of the " +
                              std::to_string(items) +
                              " work-items in the work-group of work-item " +
                              format_id(partial->first_caller) + " made this call";
            finding.advice = same_calls_advice;
        });
    }
    if (!pending_.empty()) {
        const Call& copy = calls_[pending_.begin()->second];
        report(FindingKind::unwaited_copy, copy, [&](Finding& finding) {
            finding.message = "the work-group of work-item " + format_id(copy.first_caller) +
                              " ended without waiting for this copy";
            finding.advice = "Keep the copy's event, and wait for it before the data is used and "
                             "before the kernel ends. A barrier does not wait for a copy.";
        });
    }
}

} // namespace offload::engine
