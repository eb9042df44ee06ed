#include "server/agent/session/log.h"

#include "server/agent/session/analysis.h"
#include "server/agent/session/choice.h"
#include "server/agent/session/debugger.h"
#include "server/agent/session/host_lines.h"
#include "server/base/error.h"
#include "server/base/shared.h"
#include "server/base/tell.h"
#include "server/contracts/locations.h"

#include <algorithm>
#include <fcntl.h>
#include <set>
#include <unistd.h>

namespace offload::agent {

namespace {

struct Log {
    struct PatternEntry {
        size_t slot = 0;
        Measures settled; ///< The measures of the launches that have ended.
    };

    std::optional<ProcessLogWriter> writer;
    std::map<std::string, uint64_t*> tallies;
    std::set<std::string> notes;
    std::map<std::string, PatternEntry> patterns;
    uint64_t findings = 0;
    bool is_stored = true;

    Log() {
        const std::string program = process_name();
        try {
            writer.emplace(analysis().result_directory, program, is_of_interest());
        } catch (const Error& error) {
            tell_user("the results of " + program + " cannot be kept: " + error.what());
            is_stored = false;
            // This empty file tells the client that a log was lost. It may fit where the log did
            // not.
            const Descriptor mark(open((debugger::run_directory() / run_file::lost_log).c_str(),
                                       O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
            writer.emplace(Path(), program, true);
        }
    }
};

thread_local const std::function<void(const Finding&)>* finding_listener = nullptr;

/// Null until the log is first used. A forked child starts a log of its own.
Shared<Log*>& current() {
    static auto& log = lasting<Shared<Log*>>();
    static const int registered =
        pthread_atfork(nullptr, nullptr, [] { log.without_lock() = nullptr; });
    static_cast<void>(registered);
    return log;
}

template <typename Work> decltype(auto) with_log(const Work& work) {
    const auto log = current().lock();
    *log = *log != nullptr ? *log : &lasting<Log>();
    return work(**log);
}

void add_note(const std::string& text, NoteKind kind) {
    const bool is_new = with_log([&](Log& log) {
        const bool fresh = log.notes.insert(text).second;
        if (fresh) {
            log.writer->add_note(text, kind);
        }
        return fresh;
    });
    if (is_new) {
        debugger::notify(Remark{text});
    }
}

void record_patterns(Log& log, const std::vector<Pattern>& patterns, bool is_final) {
    // Several accesses of one launch can be one pattern, as when a function is inlined twice.
    std::map<Log::PatternEntry*, Measures> launch;
    for (const Pattern& pattern : patterns) {
        const auto [entry, fresh] = log.patterns.try_emplace(pattern.identity());
        if (fresh) {
            Pattern described = pattern;
            add_context(described.location);
            entry->second.slot = log.writer->add(described);
        }
        Measures& measures = launch[&entry->second];
        measures.merge(pattern.measures);
        measures.launches = 1;
        measures.sampled_launches = std::min<uint64_t>(measures.sampled_launches, 1);
    }
    for (auto& [entry, measures] : launch) {
        Measures all = entry->settled;
        all.merge(measures);
        log.writer->update(entry->slot, all);
        if (is_final) {
            entry->settled = all;
        }
    }
}

class LogReporter final : public engine::Reporter {
public:
    uint64_t& report(Finding finding) override { return agent::report(std::move(finding)); }
    [[nodiscard]] bool is_silenced(const Finding& finding) const override {
        return agent::is_silenced(finding);
    }
    void note(const std::string& text, NoteKind kind) override {
        // A run that only debugs has no log.
        is_analysed() ? add_note(text, kind) : debugger::remark(text);
    }
    void record(const std::vector<Pattern>& patterns, bool is_final) override {
        with_log([&](Log& log) { record_patterns(log, patterns, is_final); });
    }
    Counters& counters() override { return agent::counters(); }
    Location locate(const HostStack& stack, std::string role) override {
        return host_location(stack, std::move(role));
    }
};

} // namespace

bool open_log() {
    counters();
    // This shows at once, to `gdb-offload control status`, whether the process starts paused.
    is_paused();
    return is_of_interest();
}

Counters& counters() {
    return with_log([](Log& log) -> Counters& { return log.writer->counters(); });
}

void show_paused(bool paused, uint64_t serial) {
    if (const auto log = current().lock(); *log != nullptr) {
        (*log)->writer->counters().pause_state = (serial * 2) + (paused ? 1 : 0);
    }
}

bool looks_for(FindingKind kind) {
    return engine_settings().looks_for(kind);
}

uint64_t& report(Finding finding, bool can_stop) {
    static uint64_t ignored = 0;
    // A launch that was selected before a pause still reports its findings.
    const bool on_host = finding.launch == 0 && finding.kind != FindingKind::leak;
    if (!looks_for(finding.kind) || (on_host && is_paused())) {
        return ignored;
    }
    if (finding.kind == FindingKind::deadlock && analysis().checks == Checks::bounds) {
        note_incomplete("gdb-offload ended a wait that would never have ended. To see which, run "
                        "with --checks memory.");
        return ignored;
    }
    finding.annotation = on_host ? current_annotation() : finding.annotation;
    bool is_new = false;
    bool is_stored = true;
    uint64_t& count = with_log([&](Log& log) -> uint64_t& {
        uint64_t*& tally = log.tallies[finding.identity()];
        is_new = tally == nullptr;
        if (!is_new) {
            return *tally += finding.count;
        }
        std::ranges::for_each(finding.locations, add_context);
        if (finding.host_stack.empty() && !finding.locations.empty()) {
            finding.host_stack = finding.locations[0].stack;
        }
        finding.id = "P" + std::to_string(++log.findings);
        const uint64_t lost = log.writer->counters().lost;
        tally = &log.writer->add(finding);
        is_stored = log.is_stored && log.writer->counters().lost == lost;
        return *tally = finding.count;
    });
    if (is_new && finding_listener != nullptr) {
        (*finding_listener)(finding);
    }
    if (is_new && debugger::attached()) {
        debugger::notify(FindingMade{std::move(finding), can_stop});
    } else if (!is_stored) {
        tell_user("this finding cannot be stored, so no report will have it:\n" +
                  std::string(trim(describe(finding, false))));
    }
    return count;
}

void listen_for_findings(const std::function<void(const Finding&)>* listener) {
    finding_listener = listener;
}

void report_skipped(const std::string& kernel, const std::string& reason) {
    with_log([&](Log& log) {
        ++log.writer->counters().skipped;
        uint64_t*& tally = log.tallies["skipped\n" + kernel + "\n" + reason];
        if (tally == nullptr) {
            tally = &log.writer->add(Skipped{kernel, reason});
        } else {
            ++*tally;
        }
    });
}

void report_placement(const Placement& placement) {
    with_log([&](Log& log) {
        uint64_t*& tally = log.tallies["placed\n" + placement.kernel + "\n" + placement.reason];
        if (tally == nullptr) {
            tally = &log.writer->add(placement);
        } else {
            ++*tally;
        }
    });
}

void note(const std::string& text) {
    add_note(text, NoteKind::remark);
}

void note_incomplete(const std::string& text) {
    add_note(text, NoteKind::incomplete);
}

engine::Reporter& reporter() {
    static auto& instance = lasting<LogReporter>();
    return instance;
}

} // namespace offload::agent
