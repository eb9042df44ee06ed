#include "gdb-plugin/executor/executor.h"

#include "gdb-plugin/core/environment.h"
#include "gdb-plugin/core/variables.h"
#include "gdb-plugin/executor/group/buffers.h"
#include "gdb-plugin/executor/host/capture.h"
#include "gdb-plugin/executor/host/runtimes.h"
#include "gdb-plugin/executor/host/stray_locations.h"
#include "gdb-plugin/executor/host/sycl.h"
#include "gdb-plugin/executor/openmp/commands.h"
#include "gdb-plugin/executor/reports/attach.h"
#include "gdb-plugin/executor/reports/diagnosis.h"
#include "gdb-plugin/executor/reports/info.h"
#include "gdb-plugin/executor/stepping/member_watches.h"
#include "gdb-plugin/logic/condition.h"
#include "gdb-plugin/logic/location.h"
#include "server/base/process.h"
#include "server/contracts/locations.h"

#include <algorithm>
#include <fmt/core.h>

namespace offload::plugin {

namespace {

bool is_agent(const std::string& file) {
    return path_ends_with(file, agent_library);
}

} // namespace

Executor::Executor(const Path& run_directory, Loader& loader)
    : run_directory_(run_directory), loader_(loader), misses_(agent_, run_directory),
      libraries_(loader), findings_(agent_, libraries_, run_directory) {
    add_info_commands(agent_, misses_);
    add_buffer_commands(agent_, regions_);
    add_region_commands(agent_, regions_);
    add_capture_command(agent_, run_directory);
    add_sycl_support(agent_);
    tolerate_managed_runtimes();
    disable_stray_locations(loader);
    repair_member_watches(agent_);
    explain_attaches(agent_, run_directory);
    prepare_environment_at_each_start(run_directory);
    gdb::on_object_loaded([this](const std::string& file) {
        if (is_agent(file) && !hook_) {
            hook_.emplace(hook_function, [this] {
                on_signal();
                return std::exchange(stop_in_hook_, false);
            });
        }
    });
    gdb::on_object_freed([this](const std::string& file) { on_object_freed(file); });
    gdb::on_resume([this] { gdb::with_program_selected([this] { on_resume(); }); });
    gdb::on_stop([this](const gdb::Stop& stop) {
        gdb::program_is_selected() ? on_stop(stop) : on_stop_in_other_inferior();
    });
    gdb::on_process_end([this] { on_process_end(); });
    gdb::on_breakpoint_created([this](int number) { on_breakpoint_created(number); });
    gdb::before_command("backtrace", [this] {
        libraries_.complete_backtrace();
        backtrace_.update();
    });
}

void Executor::focus(const WorkItem& /*current*/, const Triple& global_id) {
    group_.move_to(global_id);
    backtrace_.update();
}

void Executor::on_signal() {
    // gdb hits the hook again if a signal handler runs before gdb has stepped over it. Each call
    // has a serial number, so that we can ignore such a repeat.
    const uint64_t serial = gdb::read_register("rcx");
    if (std::exchange(last_serials_[gdb::thread_id()], serial) == serial) {
        return;
    }
    const uint64_t first = gdb::read_register("rsi");
    const uint64_t second = gdb::read_register("rdx");
    const auto signal = static_cast<Signal>(gdb::read_register("rdi"));
    if (!gdb::program_is_selected() && (signal != Signal::ready || !follow_other_inferior())) {
        return;
    }
    // After an attach, the agent may still be speaking to the gdb that started the process.
    if (signal != Signal::ready && !agent_.is_attached() && gdb::was_attached()) {
        return;
    }
    switch (signal) {
    case Signal::ready:
        agent_.attach(first, second);
        if (!findings_.names_executable()) {
            launcher_.forbid_hand_over();
        }
        launches_.synchronise(gdb::breakpoints());
        step_in_.tell_agent();
        if (!is_sycl_program()) {
            define_work_item_functions();
        }
        return publish_live(second);
    case Signal::notice:
        return std::visit(
            [this](auto&& notice) { this->receive(std::forward<decltype(notice)>(notice)); },
            decode<Notice>(gdb::read_memory(first, second)));
    case Signal::focus_waits:
        return group_.is_moving() ? void() : focus_.on_item_waits();
    case Signal::focus_resumes:
        return focus_.on_item_resumes();
    case Signal::focus_ends:
        stop_in_hook_ = group_.is_moving();
        return stop_in_hook_ ? void() : focus_.on_item_ends();
    case Signal::sought_starts:
        return group_.on_sought_start();
    case Signal::arrives:
        return;
    case Signal::stepped_into_launch:
        return step_in_.on_launch(agent_.kernel(first, second));
    case Signal::stepped_into_region:
        return step_in_.on_launch(regions_.launch(first));
    case Signal::protects_pages:
        return findings_.pass_faults(true);
    case Signal::crashes:
        return findings_.pass_faults(false);
    }
}

/// Called when the agent in another inferior says that it is ready. Only the first agent to do so
/// is debugged. Returns whether this is that one.
bool Executor::follow_other_inferior() {
    if (agent_.is_attached()) {
        gdb::say(fmt::format("kernels in inferior {} will not stop, because those of inferior {} "
                             "are being debugged. Start another gdb-offload for that program.",
                             gdb::selected_inferior(), gdb::program_inferior()));
        return false;
    }
    loader_.move_to_selected_inferior();
    started_ = false;
    on_resume();
    return true;
}

void Executor::receive(ProgramBuilt program) {
    const CompileReply& compiled = program.compiled;
    if (program.rejected) {
        gdb::say("the program's kernels failed to build" +
                 (compiled.problem.empty() ? "." : ": " + compiled.problem));
    } else if (!compiled.problem.empty() && !compiled.manifest.kernels.empty()) {
        gdb::say(fmt::format("the program with kernel {} is left to the vendor, so breakpoints "
                             "cannot stop in it: {}",
                             compiled.manifest.kernels[0].display_name, compiled.problem));
    } else if (compiled.manifest.optimised) {
        gdb::say("these kernels were optimised, so some lines and variables are gone; build with "
                 "-g -O0.");
    }
    source_files_.on_build(compiled);
    agent_.add(std::move(program));
    synchronise();
}

void Executor::receive(const KernelLaunched& launch) {
    const KernelRecord& kernel = agent_.record(launch);
    // A problem with the whole program was reported when it was built.
    if (launch.fate == KernelLaunched::Fate::declined && kernel.program->compiled.problem.empty()) {
        gdb::say(fmt::format("a launch of {} is left to the vendor, so it will not {}: {}.",
                             kernel.kernel->display_name,
                             findings_.is_checking() ? "stop or be checked" : "stop",
                             launch.reason));
    }
}

void Executor::receive(const Remark& remark) {
    gdb::say(remark.text);
}

void Executor::receive(const RegionLaunched& region) {
    agent_.add(region);
    directives_.disable_extra_locations();
}

void Executor::receive(FindingMade made) {
    stop_in_hook_ = findings_.receive(std::move(made));
}

void Executor::synchronise() {
    const std::vector<gdb::Breakpoint> breakpoints = gdb::breakpoints();
    std::string files;
    for (const gdb::Breakpoint& breakpoint : breakpoints) {
        if (breakpoint.is_code()) {
            files += file_in_spec(breakpoint.spec) + "\n";
        }
    }
    if (std::exchange(breakpoint_files_, files) != files && file_exists(run_directory_)) {
        try {
            write_file(run_directory_ / run_file::breakpoint_files, files);
        } catch (const Error& error) {
            gdb::say(
                error.what() +
                std::string(
                    ". Kernel text that is in several files may be matched to the wrong one."));
        }
    }
    if (!agent_.is_live()) {
        return;
    }
    std::vector<Agent::StopPoint> stops;
    const std::vector<gdb::Trap> traps = gdb::traps();
    for (const gdb::Trap& trap : traps) {
        if (trap.enabled && trap.number > 0) {
            const auto owner =
                std::ranges::find(breakpoints, trap.number, &gdb::Breakpoint::number);
            stops.emplace_back(trap.address, owner != breakpoints.end()
                                                 ? item_in_condition(owner->condition)
                                                 : std::nullopt);
        }
    }
    agent_.choose_kernels(stops, environment_value(variable::all_launches) == "1");
    // A watchpoint may stop in any work-group that has yet to run, so all of them must run the code
    // that can be debugged.
    if (const DebuggerState state = agent_.state();
        state.thread != 0 && std::ranges::any_of(breakpoints, [](const gdb::Breakpoint& each) {
            return each.enabled && each.kind == gdb::Breakpoint::Kind::watch;
        })) {
        agent_.take_over(agent_.kernel(state.program, state.kernel));
    }
    launches_.synchronise(breakpoints);
    gates_.watch(breakpoints);
    misses_.watch(breakpoints, traps);
}

void Executor::on_resume() {
    running_ = true;
    if (!std::exchange(started_, true)) {
        agent_.forget();
        misses_.start_run();
        findings_.start_run();
        launcher_.allow_hand_over();
    }
    group_.on_resume();
    if (agent_.is_live()) {
        publish_live(agent_.ids_address());
    }
    focus_.on_resume();
    directives_.disable_extra_locations();
    region_stepping_.on_resume();
    synchronise();
    interrupt_.on_resume();
}

void Executor::on_stop(const gdb::Stop& stop) {
    running_ = false;
    regions_.remove_checker_traps();
    if (launcher_.hand_over(stop) || region_stepping_.on_stop(stop) || interrupt_.on_stop(stop)) {
        return;
    }
    gates_.remove();
    misses_.note_stop(stop);
    step_in_.on_stop(stop);
    if (launches_.announce(stop)) {
        go_to_host_line();
    }
    if (!stop.signal.empty()) {
        go_to_kernel_line(stop.signal);
    }
    backtrace_.on_stop(stop);
    findings_.on_stop(stop);
    const std::optional<RegionThread> region = regions_.current();
    if (!region) {
        directives_.note_host_stop(stop);
    }
    const std::optional<WorkItem> item = region                    ? region->as_work_item()
                                         : interrupt_.hides_item() ? std::nullopt
                                                                   : work_item();
    publish(item);
    if (item && !stop.silent && !group_.is_moving() && !step_in_.is_under_way()) {
        gdb::print(region ? region->describe() : describe(*item));
    }
    focus_.on_stop(stop);
    if (!stop.signal.empty() && !findings_.is_checking()) {
        diagnose(agent_, stop.signal);
    }
}

/// In all-stop mode the program has stopped too, wherever it happened to be.
void Executor::on_stop_in_other_inferior() {
    if (gdb::is_on("non-stop") || !std::exchange(running_, false)) {
        return;
    }
    publish(std::nullopt);
    region_stepping_.release();
    gdb::with_program_selected([this] {
        regions_.remove_checker_traps();
        gates_.remove();
        step_in_.on_process_end();
        focus_.on_stop({});
    });
}

void Executor::go_to_host_line() {
    libraries_.complete_backtrace();
    backtrace_.update();
    const auto outside =
        gdb::find_frame([](const gdb::Frame& frame) { return !is_runtime_frame(frame); });
    const auto frame = gdb::find_frame(is_user_frame);
    if (frame || outside) {
        gdb::show_frame((frame ? frame : outside)->level);
    }
}

/// Selects the kernel's own line after a signal. Ctrl-C may stop any thread, and a fault may happen
/// inside a built-in function.
void Executor::go_to_kernel_line(const std::string& signal) {
    const int thread = agent_.state().thread;
    const bool switches = signal == "SIGINT" && thread != 0 && thread != gdb::thread_id();
    if (switches) {
        gdb::select_thread(thread);
    }
    libraries_.complete_backtrace();
    backtrace_.update();
    const auto frame = work_item() ? gdb::find_frame([&](const gdb::Frame& at) {
        return agent_.is_kernel_code(at.pc) && at.place.line != 0 && !is_sycl_header(at.place.file);
    })
                                   : std::nullopt;
    if (frame && (switches || frame->level > 0)) {
        gdb::show_frame(frame->level);
    }
}

void Executor::on_process_end() {
    started_ = false;
    agent_.detach();
    drop_hook();
    focus_.on_process_end();
    group_.on_process_end();
    step_in_.on_process_end();
    region_stepping_.release();
    region_races_.on_process_end();
    gates_.remove();
    launcher_.forbid_hand_over();
    misses_.end_run();
    findings_.end_run();
    publish(std::nullopt);
    backtrace_.update();
    // If the user killed the program at a stop, there is no point in saying what it never reached.
    if (!std::exchange(running_, false) || misses_.goes_on_in_child()) {
        return;
    }
    findings_.summarise();
    report_misses([this](const gdb::Breakpoint& breakpoint) {
        const bool meant_for_another =
            breakpoint.in_other_inferiors && (breakpoint.locations.empty() || breakpoint.hits > 0);
        return meant_for_another || misses_.has_stopped(breakpoint) ? ""
                                                                    : misses_.explain(breakpoint);
    });
}

void Executor::on_breakpoint_created(int number) {
    const std::optional<gdb::Breakpoint> breakpoint = gdb::find_breakpoint(number);
    if (breakpoint && breakpoint->is_code() && breakpoint->is_pending() && !breakpoint->scripted &&
        !std::exchange(explained_pending_, true)) {
        gdb::say("a kernel breakpoint stays pending until the program builds that kernel.");
    }
    if (gdb::thread_is_running()) {
        gdb::with_program_selected([this] { synchronise(); });
    }
}

/// The agent is unloaded from a live process only when that process executes another program.
void Executor::on_object_freed(const std::string& file) {
    if (started_ && is_agent(file)) {
        drop_hook();
        agent_.forget();
    }
}

/// With several inferiors the hook stays, because the agent in another one may still call it.
void Executor::drop_hook() {
    last_serials_.clear();
    if (gdb::inferior_count() == 1) {
        hook_.reset();
    }
}

} // namespace offload::plugin
