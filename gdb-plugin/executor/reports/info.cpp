#include "gdb-plugin/executor/reports/info.h"

#include <fmt/core.h>

namespace offload::plugin {

namespace {

std::string place_of(const KernelRecord& record) {
    const CompileReply& compiled = record.program->compiled;
    if (!record.kernel->file.empty()) {
        return fmt::format("{}:{}", record.kernel->file, record.kernel->line);
    }
    if (!compiled.sources.empty()) {
        return join(compiled.sources, ", ");
    }
    return compiled.problem.empty() ? "(no debug info)" : "(no source)";
}

std::string launches_of(const Agent& agent, const KernelRecord& record) {
    if (!record.launched) {
        return "not launched";
    }
    if (!agent.is_live()) {
        return record.taken_over ? "launched in the executor" : "launched on the device";
    }
    const auto state = gdb::read<KernelState>(record.state_address);
    return fmt::format("launched {} time{}, {} in the executor", state.launches,
                       state.launches == 1 ? "" : "s", state.taken_over);
}

void list_kernels(const Agent& agent) {
    const std::vector<const KernelRecord*> kernels = agent.kernels();
    if (kernels.empty()) {
        gdb::print("The program has not built any kernels.\n");
    }
    size_t width = 0;
    for (const KernelRecord* record : kernels) {
        width = std::max(width, record->kernel->display_name.size());
    }
    for (const KernelRecord* record : kernels) {
        gdb::print(fmt::format("{:{}}  {}  {}\n", record->kernel->display_name, width,
                               place_of(*record), launches_of(agent, *record)));
        if (const std::string& options = record->program->compiled.manifest.build_options;
            !options.empty()) {
            gdb::print(fmt::format("{:{}}  built with {}\n", "", width, printable(options)));
        }
        const std::string& obstacle = record->program->compiled.problem.empty()
                                          ? record->kernel->unsupported
                                          : record->program->compiled.problem;
        if (!obstacle.empty()) {
            gdb::print(fmt::format("{:{}}  left to the vendor: {}\n", "", width, obstacle));
        }
    }
}

void list_breakpoints(const Agent& agent, const Misses& misses) {
    std::string text;
    for (const gdb::Breakpoint& breakpoint : gdb::breakpoints()) {
        const std::string reason = breakpoint.is_code() ? misses.explain(breakpoint) : "";
        if (reason.empty()) {
            continue;
        }
        std::string state = "has not stopped so far: " + reason;
        if (!breakpoint.enabled) {
            state = "is disabled";
        } else if (misses.has_stopped(breakpoint)) {
            state = "has stopped";
        } else if (!agent.was_loaded() && !misses.came_late()) {
            state = "waits for the program to build its kernels";
        }
        text += fmt::format("Breakpoint {} ({}) {}.\n", breakpoint.number, breakpoint.spec, state);
    }
    gdb::print(text.empty() ? "No kernel breakpoints.\n" : text);
}

} // namespace

void add_info_commands(const Agent& agent, const Misses& misses) {
    gdb::add_command(
        {"info offload kernels", "List the kernels built so far, with their files and launches."},
        [&agent](const std::string&) { list_kernels(agent); });
    gdb::add_command(
        {"info offload breakpoints", "List the kernel breakpoints, and why any has not stopped."},
        [&agent, &misses](const std::string&) { list_breakpoints(agent, misses); });
}

} // namespace offload::plugin
