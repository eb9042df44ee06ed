#include "gdb-plugin/executor/reports/findings.h"

#include "gdb-plugin/executor/stepping/backtrace.h"
#include "server/contracts/locations.h"
#include "server/results/process_log.h"

#include <algorithm>
#include <fmt/core.h>

namespace offload::plugin {

namespace {

Analysis read_analysis(const Path& run_directory) {
    const auto bytes = try_read_file(run_directory / run_file::analysis);
    return bytes ? decode<Analysis>(*bytes) : Analysis{};
}

/// The `handle` command that gives the signal the treatment that it has now.
std::string command_to_restore(const std::string& signal) {
    // The signal's name is followed by gdb's three answers: whether it stops, prints and passes.
    const Strings words = split(gdb::capture("info signals " + signal));
    auto index = static_cast<size_t>(std::ranges::find(words, signal) - words.begin());
    std::string command = "handle " + signal;
    for (const char* action : {"stop", "print", "pass"}) {
        ++index;
        const bool no = index < words.size() && words[index] == "No";
        command += (no ? " no" : " ") + std::string(action);
    }
    return command;
}

} // namespace

Findings::Findings(const Agent& agent, Libraries& libraries, const Path& run_directory)
    : agent_(agent), libraries_(libraries), analysis_(read_analysis(run_directory)),
      suppressions_(analysis_.suppression_files) {
    gdb::add_command(
        {"info offload findings",
         "List what the checks have found so far.\nStart gdb-offload with --check to have any."},
        [this](const std::string&) { list(); });
}

void Findings::pass_faults(bool pass) {
    if (pass && restore_commands_.empty()) {
        for (const std::string signal : {"SIGSEGV", "SIGSYS"}) {
            restore_commands_.push_back(command_to_restore(signal));
            gdb::capture("handle " + signal + " nostop noprint pass");
        }
    }
    for (const std::string& command : pass ? Strings() : std::exchange(restore_commands_, {})) {
        gdb::capture(command);
    }
}

void Findings::start_run() {
    made_.clear();
    shown_ = suppressed_ = 0;
    for (const Path& log :
         is_checking() ? find_process_logs(analysis_.result_directory) : std::vector<Path>()) {
        std::filesystem::remove(log);
    }
}

void Findings::end_run() {
    arrival_ = Arrival::none;
    return_.reset();
    pass_faults(false);
}

bool Findings::is_wanted(const Finding& finding) const {
    return analysis_.stop_at.empty() ||
           std::ranges::any_of(analysis_.stop_at, [&](const Finding& wanted) {
               return wanted.identity() == finding.identity() ||
                      wanted.fingerprint() == finding.fingerprint();
           });
}

/// A check in a kernel returns to the faulting code before that code makes its access, and so does
/// a signal handler. For those, we stop on the return. For an API call we stop at once, while the
/// call's line is still the current one.
Findings::Arrival Findings::arrange_stop(const Finding& finding) {
    const bool in_kernel = agent_.work_item().has_value();
    if (!in_kernel) {
        libraries_.complete_backtrace();
    }
    bool interrupted = false;
    const auto culprit = gdb::find_frame([&](const gdb::Frame& frame) {
        // The built-ins are kernel code too, but have no lines.
        return in_kernel ? agent_.is_kernel_code(frame.pc) &&
                               (frame.place.line != 0 || finding.locations.at(0).place.line == 0)
                         : std::exchange(interrupted, frame.is_signal_handler);
    });
    if (!culprit) {
        return Arrival::now;
    }
    return_.emplace(culprit->pc, [sp = gdb::read_register("sp", culprit->level)] {
        return gdb::read_register("sp") == sp;
    });
    return Arrival::on_return;
}

bool Findings::receive(FindingMade made) {
    if (suppressions_.silence(made.finding)) {
        ++suppressed_;
        return false;
    }
    if (!is_wanted(made.finding)) {
        return false;
    }
    made.finding.id = analysis_.stop_at.empty() ? "P" + std::to_string(made_.size() + 1)
                                                : analysis_.stop_at[0].id;
    made_.push_back(made);
    if (arrival_ == Arrival::none && made.can_stop) {
        arrival_ = arrange_stop(made.finding);
    } else if (arrival_ == Arrival::none) {
        gdb::print(describe(made_[shown_++].finding, false));
    }
    return arrival_ == Arrival::now;
}

void Findings::on_stop(const gdb::Stop& stop) {
    const bool arrived = std::exchange(arrival_, Arrival::none) == Arrival::now ||
                         (return_ && std::ranges::count(stop.breakpoints, return_->number()) > 0);
    return_.reset();
    while (shown_ < made_.size()) {
        gdb::print("\n" + describe(made_[shown_++].finding, false) + "\n");
    }
    if (arrived) {
        const auto frame = gdb::find_frame(is_user_frame);
        gdb::show_frame(frame ? frame->level : 0);
    }
}

void Findings::list() {
    if (!is_checking()) {
        throw Error("Nothing is being checked. Start gdb-offload with --check.");
    }
    std::map<std::string, uint64_t> counts;
    for (const Path& log : find_process_logs(analysis_.result_directory)) {
        for (const Finding& finding : read_process_log(log).findings) {
            counts[finding.identity()] += finding.count;
        }
    }
    for (FindingMade& made : made_) {
        made.finding.count = std::max(made.finding.count, counts[made.finding.identity()]);
        gdb::print(describe(made.finding, false) + "\n");
    }
    gdb::print((made_.empty() ? "No findings" : count_of(made_.size(), "finding")) + " so far.\n");
}

void Findings::summarise() const {
    if (!is_checking()) {
        return;
    }
    for (size_t index = shown_; index < made_.size(); ++index) {
        gdb::print(describe(made_[index].finding, false));
    }
    if (!analysis_.stop_at.empty()) {
        if (made_.empty()) {
            gdb::say("finding " + analysis_.stop_at[0].id +
                     " did not come up in this run. Has the program, its input or its environment "
                     "changed?");
        }
        return;
    }
    Counters counters;
    for (const Path& log : find_process_logs(analysis_.result_directory)) {
        const Counters part = read_counters(log).value_or(Counters{});
        counters.checked += part.checked;
        counters.skipped += part.skipped;
    }
    gdb::say(fmt::format("{}{}. {} checked, {} skipped{}.",
                         made_.empty() ? "no findings" : count_of(made_.size(), "finding"),
                         suppressed_ > 0 ? fmt::format(", and {} suppressed", suppressed_) : "",
                         count_of(counters.checked, "launch was", "launches were"),
                         counters.skipped, counters.checked == 0 ? ", so this is not a pass" : ""));
}

} // namespace offload::plugin
