#include "gdb-plugin/executor/state/regions.h"

#include "gdb-plugin/gdb/skipped_frames.h"
#include "server/contracts/locations.h"

#include <algorithm>
#include <fmt/core.h>
#include <utility>

namespace offload::plugin {

namespace {

constexpr int deepest_frame = 200;

template <typename Record> std::vector<Record> read_records(uint64_t address, uint64_t count) {
    std::vector<Record> records(count);
    if (count != 0) {
        gdb::read_memory(address, count * sizeof(Record))
            .copy(reinterpret_cast<char*>(records.data()), count * sizeof(Record));
    }
    return records;
}

bool is_wrapper(const std::string& function) {
    return (function.starts_with("__omp_offloading_") && !contains(function, "_debug__(") &&
            !function.ends_with("_debug__")) ||
           function.starts_with(".omp");
}

} // namespace

bool is_outlined_by_gcc(const std::string& function) {
    return contains(function, "._omp_fn.");
}

bool is_outlined(const std::string& function) {
    return contains(function, "__omp_offloading_") || is_outlined_by_gcc(function);
}

bool is_entry(const gdb::Place& place) {
    return place.function.starts_with("__omp_offloading_") &&
           place.function.substr(0, place.function.find('('))
               .ends_with("_l" + std::to_string(place.line));
}

std::optional<gdb::Type> element_of(const MappingRecord& mapping) {
    const std::string name = without_section(mapping.name.text());
    for (const std::string& expression : {name, "*&" + name, name + "[0]"}) {
        if (const auto value = mapping.is_named ? gdb::inspect(expression) : std::nullopt;
            value && value->type.element) {
            return value->type;
        }
    }
    return std::nullopt;
}

WorkItem RegionThread::as_work_item() const {
    return {launch.name.text(),    {position.thread, position.team, 0},   {position.thread, 0, 0},
            {position.team, 0, 0}, {position.threads, position.teams, 1}, {position.threads, 1, 1}};
}

std::string RegionThread::describe() const {
    return fmt::format("[region {}, {}, team {} of {}, thread {} of {}]\n", launch.name.text(),
                       launch.device == no_device ? "on the host, with no device"
                                                  : "device " + std::to_string(launch.device),
                       position.team, position.teams, position.thread, position.threads);
}

bool RegionThread::hides(const gdb::Frame& frame) const {
    const std::string& function = frame.place.function;
    // The compiler makes one function for each part of a combined directive, and each calls the
    // next from the directive's line.
    const bool is_part = frame.level > 0 && std::cmp_equal(frame.place.line, launch.line) &&
                         (function.starts_with(launch.name.text()) || is_outlined(function));
    return is_runtime_library(frame.library) || is_wrapper(function) || is_part ||
           function == "clone3" || function == "clone";
}

template <typename Value> Value Regions::field(size_t offset) const {
    const uint64_t state = agent_.state().openmp;
    return state != 0 ? gdb::read<Value>(state + offset) : Value{};
}

uint64_t Regions::launch_count() const {
    return field<uint64_t>(offsetof(OpenMpState, launches));
}

RegionLaunchRecord Regions::launch(uint64_t number) const {
    return field<RegionLaunchRecord>(
        offsetof(OpenMpState, history) +
        (number % OpenMpState::history_length * sizeof(RegionLaunchRecord)));
}

std::vector<ThreadRecord> Regions::threads() const {
    return read_records<ThreadRecord>(
        agent_.state().openmp + offsetof(OpenMpState, threads),
        std::min(field<uint64_t>(offsetof(OpenMpState, thread_count)), OpenMpState::max_threads));
}

std::vector<MappingRecord> Regions::mappings() const {
    return read_records<MappingRecord>(field<uint64_t>(offsetof(OpenMpState, mappings)),
                                       field<uint64_t>(offsetof(OpenMpState, mapping_count)));
}

ThreadPosition Regions::position() const {
    const std::vector<ThreadRecord> all = threads();
    const auto own = std::ranges::find(all, gdb::thread_id(), &ThreadRecord::id);
    return own != all.end() ? own->position : ThreadPosition{};
}

std::optional<RegionThread> Regions::current() const {
    if (!are_used()) {
        return std::nullopt;
    }
    std::set<std::string> libraries;
    Strings functions;
    const auto note = [&](const gdb::Frame& frame) {
        libraries.insert(frame.library);
        functions.push_back(frame.place.function.substr(0, frame.place.function.find('(')));
        return frame.level > deepest_frame;
    };
    gdb::find_frame(note);
    std::ranges::for_each(gdb::skipped_frames(), note);
    // Under libgomp, the agent calls the region's code in each of its threads.
    const bool called_by_agent = std::ranges::any_of(functions, is_outlined) &&
                                 std::ranges::any_of(libraries, [](const std::string& name) {
                                     return path_ends_with(name, agent_library);
                                 });
    std::optional<RegionThread> found;
    for (const RegionLaunchRecord& launch :
         field<decltype(OpenMpState::history)>(offsetof(OpenMpState, history))) {
        const bool inside =
            launch.running &&
            (launch.device == no_device ? called_by_agent
                                        : libraries.contains(gdb::library_at(launch.code)));
        if (inside && (!found || launch.thread == gdb::thread_id() ||
                       contains(functions, launch.name.text()))) {
            found = {launch, position()};
        }
    }
    return found;
}

void Regions::remove_checker_traps() const {
    for (const TrapRecord& trap :
         read_records<TrapRecord>(field<uint64_t>(offsetof(OpenMpState, traps)),
                                  field<uint64_t>(offsetof(OpenMpState, trap_count)))) {
        gdb::write(trap.address, trap.byte);
    }
}

} // namespace offload::plugin
