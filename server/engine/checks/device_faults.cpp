#include "server/engine/checks/device_faults.h"

#include "server/base/error.h"
#include "server/engine/checks/faults.h"
#include "server/engine/checks/wording.h"

namespace offload::engine {

namespace {

using device_report::TestRecord;

constexpr const char* damaged_report = "the GPU's report of it is damaged";

/// A record, taken apart.
struct DeviceFault {
    uint64_t item_position = 0;
    const BoundsTest* test = nullptr;
    uint64_t count = 0;
    uint64_t position = 0; ///< The offset in the area, or the index in the inner array.
    uint32_t area = 0;
};

DeviceFault unpack_record(const TestRecord& record, const BoundsTest& test) {
    using device_report::piece_bits;
    DeviceFault fault{device_report::top_rank - record.rank, &test, record.count};
    uint64_t piece = 0;
    for (size_t index = 0; index < record.pieces.size(); ++index) {
        if (record.rank == 0 || record.pieces[index] >> piece_bits != record.rank) {
            throw Error(damaged_report);
        }
        piece = record.pieces[index] & ((uint64_t{1} << piece_bits) - 1);
        fault.position |= piece << (index * piece_bits);
    }
    fault.area = static_cast<uint32_t>(piece >> (piece_bits - device_report::area_bits));
    return fault;
}

Area device_area(uint32_t number, std::span<const GivenArea> given, const Command& launch) {
    if (number == device_report::null_area) {
        return {.kind = Area::Kind::null};
    }
    const uint32_t index = (number - device_report::first_area) / 2;
    if (number == device_report::area_of_variable(index) &&
        index < launch.manifest->variables.size()) {
        const Variable& variable = launch.manifest->variables[index];
        constexpr std::array kinds{Area::Kind::private_memory, Area::Kind::local,
                                   Area::Kind::constant};
        return {.kind = kinds.at(static_cast<size_t>(variable.space)),
                .size = variable.size,
                .variable = &variable};
    }
    if (number != device_report::area_of_given(index) || index >= given.size()) {
        throw Error(damaged_report);
    }
    const GivenPointer& pointer = launch.manifest->given_pointers[index];
    const bool is_local = launch.kernel->parameters[pointer.parameter].kind == ParameterKind::local;
    const Area::Kind other = is_local ? Area::Kind::local : Area::Kind::null;
    return {.kind = given[index].buffer ? Area::Kind::buffer : other,
            .size = given[index].size,
            .parameter = pointer.member_offset ? -1 : static_cast<int>(pointer.parameter),
            .buffer = given[index].buffer};
}

void word_device_fault(Findings& findings, const DeviceFault& fault, const Area& area,
                       const Manifest& manifest) {
    const BoundsTest& test = *fault.test;
    const Attempt attempt{fault.position, test.bytes, test.site, !test.writes, test.writes};
    FindingKind kind = FindingKind::out_of_bounds;
    if (test.inner_array) {
        report_overrun(findings, area, manifest.inner_arrays[*test.inner_array],
                       static_cast<int64_t>(fault.position), test.site);
    } else if (area.kind == Area::Kind::null) {
        kind = FindingKind::null_dereference;
        report_stray_pointer(findings, area, attempt, false);
    } else {
        report_out_of_bounds(findings, area, attempt);
    }
    findings.add_repeats(kind, test.site, fault.count - 1);
}

/// Makes findings name a work-item, for as long as it lives.
class NamedItem {
public:
    NamedItem(const Range& range, uint64_t position) {
        const uint64_t group = position >> device_report::item_bits;
        if (group >= volume(range.groups())) {
            throw Error(damaged_report);
        }
        Findings::device_item =
            global_id_in(range, group, position - (group << device_report::item_bits));
    }
    NamedItem(const NamedItem&) = delete;
    NamedItem& operator=(const NamedItem&) = delete;
    ~NamedItem() { Findings::device_item.reset(); }
};

} // namespace

void report_device_faults(std::span<const TestRecord> records, std::span<const GivenArea> given,
                          const TrackedLaunch& tracked, const RunContext& context) {
    const Command& launch = *tracked.command;
    std::vector<DeviceFault> faults;
    for (size_t index = 0; index < records.size(); ++index) {
        if (records[index].count != 0) {
            faults.push_back(
                unpack_record(records[index], launch.manifest->bounds_tests.at(index)));
        }
    }
    std::ranges::stable_sort(faults, {}, &DeviceFault::item_position);
    const Areas areas(tracked);
    Findings findings(context, launch, areas);
    for (const DeviceFault& fault : faults) {
        const NamedItem item(launch.range, fault.item_position);
        if (fault.area != device_report::unset_area) {
            word_device_fault(findings, fault, device_area(fault.area, given, launch),
                              *launch.manifest);
            continue;
        }
        context.reporter.note("kernel " + launch.kernel->display_name +
                                  " used a pointer that was never set at " +
                                  describe(findings.site(fault.test->site).place) +
                                  ", and that access was left out. Run with --checks memory.",
                              NoteKind::incomplete);
    }
}

} // namespace offload::engine
