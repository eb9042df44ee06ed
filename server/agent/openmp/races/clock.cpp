#include "server/agent/openmp/races/clock.h"

#include <cstddef>

namespace offload::agent::openmp::races {

namespace {

/// The index of the first run that does not end before `moment`.
size_t first_reaching(const std::vector<Span>& runs, Moment moment) {
    return std::ranges::lower_bound(runs, moment, {}, &Span::end) - runs.begin();
}

} // namespace

bool Clock::knows(Moment moment) const {
    const size_t index = first_reaching(runs_, moment + 1);
    return index < runs_.size() && runs_[index].begin <= moment;
}

void Clock::add(Span run) {
    const auto first = runs_.begin() + static_cast<ptrdiff_t>(first_reaching(runs_, run.begin));
    auto last = first;
    for (; last != runs_.end() && last->begin <= run.end; ++last) {
        run = {std::min(run.begin, last->begin), std::max(run.end, last->end)};
    }
    if (last != first) {
        *first = run;
        runs_.erase(first + 1, last);
        return;
    }
    runs_.insert(first, run);
    const Moment track = run.begin >> time_bits;
    const size_t oldest = first_reaching(runs_, (track << time_bits) + 1);
    if (const size_t excess = oldest + runs_per_track;
        excess < runs_.size() && runs_[excess].begin >> time_bits == track) {
        runs_[oldest + 1].begin = runs_[oldest].begin;
        runs_.erase(runs_.begin() + static_cast<ptrdiff_t>(oldest));
    }
}

void Clock::merge(const Clock& other) {
    for (const Span& run : other.runs_) {
        add(run);
    }
}

} // namespace offload::agent::openmp::races
