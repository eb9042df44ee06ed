#include "client/patterns/advice.h"

#include "server/contracts/trace_state.h"

#include <algorithm>
#include <cmath>
#include <fmt/core.h>
#include <utility>

namespace offload::client {

namespace {

double ratio(uint64_t part, uint64_t whole) {
    return whole == 0 ? 1 : static_cast<double>(part) / static_cast<double>(whole);
}

Advice advise_on_local(const Pattern& pattern) {
    if (pattern.measures.wasted == 0) {
        return {};
    }
    const std::string pad = "Pad each row of " + pattern.buffer + " by one element";
    const std::array<std::string, 4> fixes{"Let the group's rows take different banks.",
                                           "Make each row of " + pattern.buffer +
                                               " as long as the group is wide.",
                                           pad + ", or let neighbours take neighbouring elements.",
                                           "Let neighbours take neighbouring elements."};
    return {"bank-conflict",
            "Work-items meet in the same banks. " +
                fixes.at(static_cast<size_t>(pattern.measures.across_items.commonest()))};
}

std::string format_bytes(uint64_t bytes) {
    auto size = static_cast<double>(bytes);
    const char* unit = nullptr;
    for (const char* larger : {"KiB", "MiB", "GiB", "TiB"}) {
        if (size >= 1024) {
            size /= 1024;
            unit = larger;
        }
    }
    return unit == nullptr ? count_of(bytes, "byte") : fmt::format("{:.4g} {}", size, unit);
}

} // namespace

Advice advise(const Pattern& pattern) {
    if (pattern.space == MemorySpace::local) {
        return advise_on_local(pattern);
    }
    const Measures& measures = pattern.measures;
    const StrideClass kind = measures.across_items.commonest();
    if (measures.across_items.total() == 0) {
        return {};
    }
    if (kind == StrideClass::uniform && pattern.kind == AccessKind::atomic) {
        return {
            "contention",
            "Neighbours update one address in turn. Combine their values in local memory first."};
    }
    // A little waste needs no advice: even contiguous accesses waste parts of their first and last
    // cache lines.
    if (measures.wasted <= measures.used / 2) {
        return {};
    }
    if (pattern.is_indirect && kind != StrideClass::uniform && kind != StrideClass::unit) {
        return {pattern.kind == AccessKind::read ? "gather" : "scatter",
                std::string("This is a ") +
                    (pattern.kind == AccessKind::read ? "gather" : "scatter") +
                    ": the index comes from memory. Sort the indices, or reorder " +
                    pattern.buffer + ", so that neighbours touch the same lines."};
    }
    if (kind != StrideClass::constant) {
        return {};
    }
    if (pattern.is_member) {
        return {"array-of-structs",
                "This takes one member from an array of structs. Give each member of " +
                    pattern.buffer + " an array of its own."};
    }
    const int64_t bytes = measures.across_items.constants[0].bytes;
    if (std::cmp_greater_equal(std::abs(bytes), cache_line_bytes)) {
        return {"transposed",
                "Neighbours are a row apart, as with transposed indices. Let dimension 0 (in SYCL, "
                "the last) pick the column, or pass the data through a tile in local memory."};
    }
    return {"strided",
            "Neighbours skip elements. Store the ones that this line uses next to each other."};
}

std::optional<double> stride_of(const Strides& strides, const Pattern& pattern) {
    switch (strides.commonest()) {
    case StrideClass::uniform:
        return 0;
    case StrideClass::unit:
        return 1;
    case StrideClass::constant:
        return static_cast<double>(strides.constants[0].bytes) / pattern.bytes;
    default:
        return std::nullopt;
    }
}

std::string describe(const Strides& strides, const Pattern& pattern) {
    std::vector kinds{StrideClass::uniform, StrideClass::unit, StrideClass::constant,
                      StrideClass::irregular};
    std::erase_if(kinds, [&](StrideClass kind) { return strides.share(kind) < 0.005; });
    std::ranges::stable_sort(kinds, std::greater(),
                             [&](StrideClass kind) { return strides.share(kind); });
    Strings parts;
    for (const StrideClass kind : kinds) {
        Strings values;
        for (const Strides::Constant& constant : strides.constants) {
            if (kind == StrideClass::constant && constant.count != 0) {
                values.push_back(
                    fmt::format("{:.10g}", static_cast<double>(constant.bytes) / pattern.bytes));
            }
        }
        parts.push_back(
            name_of(kind) + (values.empty() ? "" : " " + join(values, " or ")) +
            (kinds.size() > 1 ? fmt::format(" ({:.0f}%)", 100 * strides.share(kind)) : ""));
    }
    return join(parts, ", ");
}

double line_use(const Measures& measures) {
    return ratio(measures.used, measures.fetched);
}

double average_ways(const Measures& measures) {
    return ratio(measures.fetched, measures.used);
}

Strings facts_of(const Pattern& pattern) {
    const Measures& measures = pattern.measures;
    const bool sampled = measures.sampled_launches > 0;
    Strings lines{"Stride across work-items: " + (measures.across_items.total() == 0
                                                      ? "none, since no neighbours ran it together"
                                                      : describe(measures.across_items, pattern))};
    if (measures.across_iterations.total() != 0) {
        lines[0] += "; across iterations: " + describe(measures.across_iterations, pattern);
    }
    if (pattern.space != MemorySpace::local) {
        lines.push_back(fmt::format("Uses {:.0f}% of each cache line; wastes {} of {} fetched",
                                    100 * line_use(measures), format_bytes(measures.wasted),
                                    format_bytes(measures.fetched)));
    } else if (measures.wasted == 0) {
        lines.emplace_back("No bank conflicts");
    } else {
        lines.push_back(fmt::format(
            "Bank conflicts: {:.3g}-way on average, {}-way at worst; as costly as {}",
            average_ways(measures), measures.worst_ways, format_bytes(measures.wasted)));
    }
    lines.push_back(fmt::format(
        "{} of {} in {}; footprint {}{}{}", count_of(measures.accesses, "access", "accesses"),
        count_of(pattern.bytes, "byte"), count_of(measures.launches, "launch", "launches"),
        sampled ? "at least " : "", format_bytes(measures.footprint),
        sampled ? " (sampled, so the totals are estimates)" : ""));
    return lines;
}

std::string title_of(const Pattern& pattern) {
    return fmt::format("{} {} {}", name_of(pattern.kind),
                       pattern.kind == AccessKind::atomic ? "on" : "of", pattern.buffer);
}

std::string model_text() {
    return fmt::format(
        "{} consecutive work-items of a group make each access together, and fetch every {}-byte "
        "line that they touch; nothing stays cached. Waste is what they fetch beyond what they ask "
        "for. Local memory has {} banks of {} bytes. Strides count elements of the access's own "
        "size. A footprint is the distinct bytes of one launch.",
        int{trace_lanes}, cache_line_bytes, bank_count, bank_bytes);
}

} // namespace offload::client
