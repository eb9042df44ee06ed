#include "gdb-plugin/executor/stepping/step_in.h"

#include "gdb-plugin/executor/stepping/backtrace.h"
#include "server/base/files.h"

#include <algorithm>
#include <utility>

namespace offload::plugin {

namespace {

/// Whether the current line hands a kernel to a SYCL command group. There, `parallel_for` only
/// records the kernel, and the launch comes after the group's function returns.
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

/// If the host begins a `target` directive at `pc`, returns the entry of the host's copy of that
/// region.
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

/// Returns the address of the first line of the region's body.
std::optional<uint64_t> first_line_of(const RegionLaunchRecord& region) {
    const auto addresses = [&](uint32_t lines_on) {
        return gdb::addresses_of(region.file.text(), static_cast<int>(region.line + lines_on));
    };
    // The compiler makes one function for each part of a combined directive, and the loop's line
    // has code in all of them. The body is in the innermost function, which has the highest
    // address.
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
    // If the function begins on that line, the line is the loop's header, where the thread only
    // works out its share of the loop. The body then starts one line later.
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

std::optional<uint64_t> first_stop_in(const KernelRecord& record) {
    const Kernel& kernel = *record.kernel;
    const std::vector<uint64_t>& functions = record.program->functions;
    if (kernel.file.empty() || functions.empty()) {
        return std::nullopt;
    }
    // The kernel's own line may have only the host's code, as when a lambda's brace is on the next
    // line. So we look for the function that begins nearest below that line.
    std::optional<uint64_t> start;
    gdb::Place brace;
    for (const uint32_t index : kernel.functions) {
        const gdb::Place place = gdb::place_of(functions.at(index));
        const auto rank = [&](const gdb::Place& at) {
            return std::pair(at.function != kernel.display_name, at.line);
        };
        if (Path(place.file).filename() == Path(kernel.file).filename() &&
            std::cmp_greater_equal(place.line, kernel.line) &&
            (!start || rank(place) < rank(brace))) {
            start = functions.at(index);
            brace = place;
        }
    }
    // A breakpoint on the brace's line goes to the end of the function's prologue.
    for (const uint64_t address :
         start ? gdb::addresses_of(kernel.file, brace.line) : std::vector<uint64_t>()) {
        if (gdb::function_start(address) == *start) {
            return address;
        }
    }
    return start;
}

StepIn::StepIn(Agent& agent, const Regions& regions) : agent_(agent), regions_(regions) {
    gdb::before_command("step", [this] { before_step(); });
    gdb::before_command("next", [this] {
        if (agent_.is_live() && !gdb::thread_is_running() && !is_in_kernel()) {
            leave_agents_stop();
        }
    });
}

void StepIn::tell_agent() const {
    agent_.write_state(&DebuggerState::stepping_thread, thread_);
}

void StepIn::stop_awaiting_launch() {
    thread_ = 0;
    tell_agent();
}

bool StepIn::is_in_kernel() const {
    return agent_.work_item() || regions_.current();
}

void StepIn::before_step() {
    if (gdb::process_id() == 0 || gdb::thread_is_running() || !gdb::program_is_selected()) {
        return;
    }
    const uint64_t pc = gdb::read_register("pc");
    if (const auto region = regions_.current(); region && is_entry(gdb::place_of(pc))) {
        return run_to_entry([&] { on_launch(region->launch); });
    }
    if (is_in_kernel()) {
        return;
    }
    thread_ = gdb::thread_id();
    tell_agent();
    const bool at_catchpoint =
        gdb::extent_of(catch_functions.at(static_cast<size_t>(Catch::launch)))
            .value_or(gdb::Extent{})
            .address == pc;
    if (!at_catchpoint && leave_agents_stop()) {
        return;
    }
    if (at_catchpoint || line_records_kernel()) {
        run_to_entry([] {});
    } else if (const auto host_copy =
                   regions_.are_used() ? host_copy_of_region_at(pc) : std::nullopt) {
        // The host first goes through the lines that compute the loop's bounds. It may then run the
        // region itself instead of launching it, so we stop in its copy too.
        const gdb::Hook fall_back(*host_copy, [] { return true; });
        run_to_entry([] {});
    }
}

/// At a catchpoint or a finding the thread is deep in the agent, where a step would begin. So this
/// first runs back to the user's line, or into the kernel that a `step` is waiting for.
bool StepIn::leave_agents_stop() {
    const auto caller = is_agents_stop(*gdb::find_frame([](const gdb::Frame&) { return true; }))
                            ? gdb::find_frame(is_user_frame)
                            : std::nullopt;
    if (!caller) {
        return false;
    }
    const uint64_t sp = gdb::read_register("sp", caller->level);
    const gdb::Hook arrival(caller->pc, [sp] { return gdb::read_register("sp") == sp; });
    run_on([] {});
    if (gdb::process_id() == 0 || (!is_in_kernel() && gdb::read_register("sp") != sp)) {
        throw Error("The program stopped before the call returned.");
    }
    return true;
}

void StepIn::run_on(const std::function<void()>& prepare) {
    running_to_entry_ = true;
    try {
        prepare();
        gdb::execute("continue");
    } catch (const std::exception&) {
        running_to_entry_ = false;
        throw;
    }
    running_to_entry_ = false;
}

/// Runs to the kernel's very first instruction. The user's `step` then starts from there, and ends
/// on the kernel's first line.
void StepIn::run_to_entry(const std::function<void()>& prepare) {
    run_on(prepare);
    if (!is_in_kernel()) {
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
    stop_awaiting_launch();
    if (const std::optional<uint64_t> first = first_stop_in(record)) {
        entry_.emplace(running_to_entry_ ? agent_.function_start(*first) : *first,
                       [] { return true; });
        agent_.take_over(record);
        return;
    }
    std::string reason = record.program->compiled.problem;
    if (reason.empty()) {
        reason = kernel.file.empty() ? "it has no debug info; build it with -g -O0"
                                     : "gdb finds no code for it in " + kernel.file;
    }
    gdb::say("cannot step into kernel " + kernel.display_name + ": " + reason + ".");
}

void StepIn::on_launch(const RegionLaunchRecord& region) {
    stop_awaiting_launch();
    if (const auto first = region.line != 0 ? first_line_of(region) : std::nullopt) {
        entry_.emplace(running_to_entry_ ? gdb::line_start(*first - 1) : *first,
                       [] { return true; });
    } else {
        gdb::say("cannot step into region " + region.name.text() +
                 ": it has no debug info; build it with -g -O0.");
    }
}

void StepIn::on_stop(const gdb::Stop& stop) {
    stop_awaiting_launch();
    if (!entry_) {
        return;
    }
    const bool arrived = std::ranges::count(stop.breakpoints, entry_->number()) > 0;
    entry_.reset();
    if (arrived && !running_to_entry_ && stop.breakpoints.size() == 1) {
        gdb::show_frame(0);
    } else if (!arrived && !is_in_kernel() && stop.breakpoints.empty() && stop.signal.empty()) {
        gdb::say("the step did not enter the kernel, whose launch waits for an event or was left "
                 "to the vendor. A breakpoint in it will tell.");
    }
}

} // namespace offload::plugin
