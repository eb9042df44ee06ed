#include "server/contracts/pattern.h"

#include <algorithm>
#include <numeric>

namespace offload {

const char* name_of(StrideClass kind) {
    return std::array{"uniform", "unit", "constant", "irregular"}.at(static_cast<size_t>(kind));
}

const char* name_of(MemorySpace space) {
    return std::array{"global", "local", "constant"}.at(static_cast<size_t>(space));
}

const char* name_of(AccessKind kind) {
    return std::array{"read", "write", "atomic"}.at(static_cast<size_t>(kind));
}

void Strides::merge(const Strides& other) {
    std::ranges::transform(counts, other.counts, counts.begin(), std::plus());
    for (const Constant& added : other.constants) {
        if (auto* same = std::ranges::find(constants, added.bytes, &Constant::bytes);
            same != constants.end()) {
            same->count += added.count;
        } else if (added.count > constants.back().count) {
            constants.back() = added;
        }
        std::ranges::sort(constants, std::greater(), [](const Constant& constant) {
            return std::pair(constant.count, constant.bytes);
        });
    }
}

uint64_t Strides::total() const {
    return std::accumulate(counts.begin(), counts.end(), uint64_t{0});
}

double Strides::share(StrideClass kind) const {
    return static_cast<double>(counts.at(static_cast<size_t>(kind))) /
           static_cast<double>(std::max<uint64_t>(total(), 1));
}

StrideClass Strides::commonest() const {
    return static_cast<StrideClass>(std::ranges::max_element(counts) - counts.begin());
}

void Measures::merge(const Measures& other) {
    for (uint64_t Measures::* total :
         {&Measures::launches, &Measures::sampled_launches, &Measures::accesses, &Measures::fetched,
          &Measures::used, &Measures::wasted}) {
        this->*total += other.*total;
    }
    footprint = std::max(footprint, other.footprint);
    worst_ways = std::max(worst_ways, other.worst_ways);
    across_items.merge(other.across_items);
    across_iterations.merge(other.across_iterations);
    if (other.sample.tells_more_than(sample)) {
        sample = other.sample;
    }
}

std::string Pattern::identity() const {
    return join({location.kernel, location.place.file, std::to_string(location.place.line),
                 std::to_string(column), name_of(kind), std::to_string(bytes), buffer, annotation},
                "\n");
}

} // namespace offload
