#include "gdb-plugin/executor/hosts/step_in.h"

#include <algorithm>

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

} // namespace

StepIn::StepIn(Agent& agent) : agent_(agent) {
    gdb::add_command({"maintenance offload-step", "Prepare for `step` to enter a kernel."},
                     [this](const std::string&) { before_step(); });
    gdb::execute("define hook-step\nmaintenance offload-step\nend");
}

void StepIn::before_step() {
    if (!agent_.is_live() || gdb::thread_is_running() || agent_.work_item()) {
        return;
    }
    agent_.write_state(&DebuggerState::stepping_thread, gdb::thread_id());
    const bool at_catchpoint =
        gdb::extent_of(catch_functions.at(static_cast<size_t>(Catch::launch)))
            .value_or(gdb::Extent{})
            .address == gdb::read_register("pc");
    if (!at_catchpoint && !line_records_kernel()) {
        return;
    }
    // This ends at the kernel's very first instruction, and the step itself goes on to its first
    // line.
    runs_on_ = true;
    try {
        gdb::execute("continue");
    } catch (const std::exception&) {
        runs_on_ = false;
        throw;
    }
    runs_on_ = false;
    if (!agent_.work_item()) {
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
    agent_.write_state(&DebuggerState::stepping_thread, 0);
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

void StepIn::on_stop(const gdb::Stop& stop) {
    agent_.write_state(&DebuggerState::stepping_thread, 0);
    if (!entry_) {
        return;
    }
    const bool arrived = std::ranges::count(stop.breakpoints, entry_->number()) > 0;
    entry_.reset();
    if (arrived && !runs_on_ && stop.breakpoints.size() == 1) {
        gdb::execute("frame");
    } else if (!arrived && !agent_.work_item() && stop.breakpoints.empty() && stop.signal.empty()) {
        gdb::say("the step did not enter the kernel, whose launch waits for an event or was left "
                 "to the vendor. A breakpoint in it will tell.");
    }
}

} // namespace offload::plugin
