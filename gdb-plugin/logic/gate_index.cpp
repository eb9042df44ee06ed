#include "gdb-plugin/logic/gate_index.h"

#include <algorithm>
#include <vector>

namespace offload::plugin {

namespace {

/// Gates whose bounds are on the same value.
using Family = std::vector<const Gate*>;

std::span<const GateStep> subject_of(const Gate& gate) {
    return std::span(gate.steps).subspan(gate.bound.subject.first, gate.bound.subject.count);
}

std::vector<Family> families_of(std::span<const Gate> gates) {
    std::vector<Family> families;
    for (const Gate& gate : gates) {
        const auto family = std::ranges::find_if(families, [&](const Family& each) {
            return each[0]->bound.kind == gate.bound.kind &&
                   std::ranges::equal(subject_of(*each[0]), subject_of(gate));
        });
        (family != families.end() ? *family : families.emplace_back()).push_back(&gate);
    }
    for (Family& family : families) {
        std::ranges::sort(family, {}, [](const Gate* gate) { return gate->bound.low; });
    }
    return families;
}

/// What is to be added to one of the index's arrays.
template <typename Element> struct Addition {
    uint32_t first = 0;
    std::vector<Element> elements;

    [[nodiscard]] uint32_t end() const { return first + static_cast<uint32_t>(elements.size()); }
    [[nodiscard]] GateSlice since(uint32_t start) const { return {start, end() - start}; }
    GateSlice append(std::span<const Element> more) {
        const uint32_t start = end();
        elements.insert(elements.end(), more.begin(), more.end());
        return since(start);
    }
    uint32_t write(const GateIndexWriter::Write& to, size_t array_offset) const {
        to(array_offset + (first * sizeof(Element)), std::as_bytes(std::span(elements)));
        return end();
    }
};

} // namespace

bool GateIndexWriter::add(uint64_t address, std::span<const Gate> gates) {
    Addition<GateIndex::Subject> subjects{subject_count_};
    Addition<GateIndex::Test> tests{test_count_};
    Addition<GateStep> steps{step_count_};
    for (const Family& family : families_of(gates)) {
        const uint32_t first_test = tests.end();
        uint64_t highest = 0;
        for (const Gate* gate : family) {
            highest = std::max(highest, gate->bound.high);
            tests.elements.push_back({gate->bound.low, gate->bound.high, highest,
                                      steps.append(std::span(gate->steps).first(gate->length))});
        }
        subjects.elements.push_back(
            {steps.append(subject_of(*family[0])), family[0]->bound.kind, tests.since(first_test)});
    }
    if (used_places_.size() == GateIndex::max_places / 2 || tests.end() > GateIndex::max_tests ||
        steps.end() > GateIndex::max_steps) {
        return false;
    }
    const GateIndex::Place place{address, subjects.since(subject_count_)};
    subject_count_ = subjects.write(write_, offsetof(GateIndex, subjects));
    test_count_ = tests.write(write_, offsetof(GateIndex, tests));
    step_count_ = steps.write(write_, offsetof(GateIndex, steps));
    size_t slot = GateIndex::first_slot(address);
    while (!used_places_.insert(slot).second) {
        slot = (slot + 1) % GateIndex::max_places;
    }
    write_(offsetof(GateIndex, places) + (slot * sizeof place),
           std::as_bytes(std::span(&place, 1)));
    return true;
}

void GateIndexWriter::clear() {
    const GateIndex::Place none;
    for (const size_t slot : used_places_) {
        write_(offsetof(GateIndex, places) + (slot * sizeof none),
               std::as_bytes(std::span(&none, 1)));
    }
    forget();
}

void GateIndexWriter::forget() {
    used_places_.clear();
    subject_count_ = test_count_ = step_count_ = 0;
}

} // namespace offload::plugin
