#include "gdb-plugin/executor/stepping/step_in.h"

#include <algorithm>
#include <utility>

namespace offload::plugin {

namespace {

/// In a command group, `parallel_for` only records the kernel. It is launched when the group
/// returns.
bool line_records_kernel() {
    const uint64_t pc = gdb::read_register("pc");
    const gdb::Place here = gdb::place_of(pc);
    if (!contains(here.function, "sycl::_V1::handler")) {
        return false;
    }
    for (const std::string& line :
         split(gdb::capture("disassemble " + std::to_string(pc) + ",+1024"), "\n")) {
        const std::string mangled = "4sycl3_V17handler";
        if (std::ranges::any_of(
                Strings{mangled + "12parallel_for", mangled + "23parallel_for_work_group",
                        mangled + "11single_task", "handler::parallel_for", "handler::single_task"},
                [&](const std::string& name) {
                    return contains(line, "call") && contains(line.substr(line.find("call")), name);
                })) {
            const size_t start = line.find("0x");
            return gdb::place_of(
                       parse_number(split(line.substr(start), " :\t").at(0), 16).value_or(0))
                       .line == here.line;
        }
    }
    return false;
}

/// If `pc` is where the host begins to carry out a `target` directive.
std::optional<uint64_t> host_copy_of_region_at(uint64_t pc) {
    const gdb::Place here = gdb::place_of(pc);
    const std::vector<uint64_t> all =
        here.line == 0 || is_outlined(here.function)
            ? std::vector<uint64_t>()
            : gdb::addresses_of(here.file, static_cast<int>(here.line));
    const auto entry = std::ranges::find_if(all, [&](uint64_t address) {
        return is_entry(gdb::place_of(address)) && gdb::library_at(address) == gdb::library_at(pc);
    });
    return entry != all.end() && std::ranges::count(all, pc) > 0 ? std::optional(*entry)
                                                                 : std::nullopt;
}

/// In the function that holds the region's body.
std::optional<uint64_t> first_line_of(const RegionLaunchRecord& region) {
    const auto addresses = [&](uint32_t lines_on) {
        return gdb::addresses_of(region.file.text(), static_cast<int>(region.line + lines_on));
    };
    // A combined directive makes a function for each part, and the loop's own line is in them all.
    // The body is in the innermost, which comes last.
    const std::string library = gdb::library_at(region.code);
    std::optional<uint64_t> first;
    for (const uint64_t address : addresses(1)) {
        const std::string function = gdb::place_of(address).function;
        if (gdb::library_at(address) == library &&
            (is_outlined(function) || function.starts_with(region.name.text())) &&
            (!first || gdb::function_start(address) > gdb::function_start(*first))) {
            first = address;
        }
    }
    // A function that begins on that line is the loop's, and works out this thread's share there.
    const uint64_t start = first ? gdb::function_start(*first) : 0;
    if (first && std::cmp_equal(gdb::place_of(start).line, region.line + 1) &&
        std::ranges::any_of(addresses(0),
                            [&](uint64_t at) { return gdb::function_start(at) == start; })) {
        for (const uint64_t address : addresses(2)) {
            if (gdb::function_start(address) == start) {
                return address;
            }
        }
    }
    return first;
}

} // namespace

StepIn::StepIn(Agent& agent, const Regions& regions) : agent_(agent), regions_(regions) {
    gdb::before_command("step", [this] { before_step(); });
}

void StepIn::tell_agent() const {
    agent_.write_state(&DebuggerState::stepping_thread, thread_);
}

void StepIn::end_wait() {
    thread_ = 0;
    tell_agent();
}

bool StepIn::is_inside() const {
    return agent_.work_item() || regions_.current();
}

void StepIn::before_step() {
    if (gdb::process_id() == 0 || gdb::thread_is_running() || !gdb::program_is_selected()) {
        return;
    }
    const uint64_t pc = gdb::read_register("pc");
    if (const auto region = regions_.current(); region && is_entry(gdb::place_of(pc))) {
        return run_on([&] { on_launch(region->launch); });
    }
    if (is_inside()) {
        return;
    }
    thread_ = gdb::thread_id();
    tell_agent();
    const bool at_catchpoint =
        gdb::extent_of(catch_functions.at(static_cast<size_t>(Catch::launch)))
            .value_or(gdb::Extent{})
            .address == pc;
    if (at_catchpoint || line_records_kernel()) {
        run_on([] {});
    } else if (const auto host_copy =
                   regions_.are_used() ? host_copy_of_region_at(pc) : std::nullopt) {
        // The host goes through the lines of the loop's bounds first, and may run the region
        // itself.
        const gdb::Hook fall_back(*host_copy, [] { return true; });
        run_on([] {});
    }
}

/// This ends at the kernel's very first instruction, and the step itself goes on to its first line.
void StepIn::run_on(const std::function<void()>& prepare) {
    runs_on_ = true;
    try {
        prepare();
        gdb::execute("continue");
    } catch (const std::exception&) {
        runs_on_ = false;
        throw;
    }
    runs_on_ = false;
    if (!is_inside()) {
        throw Error("The program stopped before the kernel began.");
    }
}

void StepIn::on_launch(const KernelRecord& record) {
    const Kernel& kernel = *record.kernel;
    const bool from_library = record.program->compiled.manifest.has_debug_info &&
                              (kernel.file.empty() || is_library_header(kernel.file));
    if (from_library) {
        return;
    }
    end_wait();
    for (const uint64_t address :
         kernel.file.empty() ? std::vector<uint64_t>()
                             : gdb::addresses_of(kernel.file, static_cast<int>(kernel.line))) {
        if (std::ranges::count(agent_.kernels_reaching(address), &record) > 0 && !entry_) {
            entry_.emplace(runs_on_ ? agent_.function_start(address) : address,
                           [] { return true; });
        }
    }
    if (entry_) {
        agent_.take_over(record);
    } else {
        const std::string& problem = record.program->compiled.problem;
        gdb::say("cannot step into kernel " + kernel.display_name + ": " +
                 (problem.empty() ? "it has no debug info; build it with -g -O0" : problem) + ".");
    }
}

void StepIn::on_launch(const RegionLaunchRecord& region) {
    end_wait();
    if (const auto first = region.line != 0 ? first_line_of(region) : std::nullopt) {
        entry_.emplace(runs_on_ ? gdb::line_start(*first - 1) : *first, [] { return true; });
    } else {
        gdb::say("cannot step into region " + region.name.text() +
                 ": it has no debug info; build it with -g -O0.");
    }
}

void StepIn::on_stop(const gdb::Stop& stop) {
    end_wait();
    if (!entry_) {
        return;
    }
    const bool arrived = std::ranges::count(stop.breakpoints, entry_->number()) > 0;
    entry_.reset();
    if (arrived && !runs_on_ && stop.breakpoints.size() == 1) {
        gdb::execute("frame");
    } else if (!arrived && !is_inside() && stop.breakpoints.empty() && stop.signal.empty()) {
        gdb::say("the step did not enter the kernel, whose launch waits for an event or was left "
                 "to the vendor. A breakpoint in it will tell.");
    }
}

} // namespace offload::plugin
