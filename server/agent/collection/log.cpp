#include "server/agent/collection/log.h"

#include "server/agent/collection/choice.h"
#include "server/agent/core/analysis.h"
#include "server/agent/core/debugger.h"
#include "server/agent/core/shared.h"
#include "server/common/error.h"

#include <algorithm>
#include <set>
#include <unistd.h>

namespace offload::agent {

namespace {

struct Log {
    pid_t pid = getpid();
    std::optional<ProcessLogWriter> writer;
    std::map<std::string, uint64_t*> tallies;
    std::set<std::string> notes;
    uint64_t findings = 0;

    Log() {
        const std::string program = process_name();
        try {
            writer.emplace(analysis().result_directory, program, is_of_interest());
        } catch (const Error& error) {
            write_all(STDERR_FILENO, "gdb-offload: the findings of " + program +
                                         " are lost: " + error.what() + "\n");
            writer.emplace(Path(), program, true);
        }
    }
};

Log* current = nullptr;

/// A forked child gets a log of its own.
Log& log() {
    static const int registered = pthread_atfork(nullptr, nullptr, [] { current = nullptr; });
    static_cast<void>(registered);
    if (current == nullptr) {
        current = &lasting<Log>();
    }
    return *current;
}

} // namespace

std::unique_lock<std::recursive_mutex> lock_world() {
    static std::recursive_mutex mutex;
    // Whoever held it is not there in a child.
    static const int registered =
        pthread_atfork(nullptr, nullptr, [] { new (&mutex) std::recursive_mutex; });
    static_cast<void>(registered);
    return std::unique_lock(mutex);
}

bool open_log() {
    const auto lock = lock_world();
    log();
    is_paused();
    return is_of_interest();
}

ProcessLogWriter& log_writer() {
    return *log().writer;
}

Counters& counters() {
    return log_writer().counters();
}

void show_paused(bool paused, uint64_t serial) {
    if (current != nullptr) {
        counters().pause_state = (serial * 2) + (paused ? 1 : 0);
    }
}

bool looks_for(FindingKind kind) {
    return includes(analysis().checks, about(kind).checks);
}

uint64_t& report(Finding finding, bool can_stop) {
    static uint64_t ignored = 0;
    // A launch that was selected has its say even if a pause has begun since.
    const bool on_host = finding.launch == 0 && finding.kind != FindingKind::leak;
    if (!looks_for(finding.kind) || (on_host && is_paused())) {
        return ignored;
    }
    finding.annotation = on_host ? current_site() : finding.annotation;
    const auto lock = lock_world();
    Log& kept = log();
    uint64_t*& tally = kept.tallies[finding.identity()];
    if (tally != nullptr) {
        return *tally += finding.count;
    }
    std::ranges::for_each(finding.locations, add_context);
    finding.id = "P" + std::to_string(++kept.findings);
    tally = &kept.writer->add(finding);
    *tally = finding.count;
    if (debugger::attached()) {
        debugger::notify(FindingMade{std::move(finding), can_stop});
    }
    return *tally;
}

void report_skipped(const std::string& kernel, const std::string& reason) {
    const auto lock = lock_world();
    ++counters().skipped;
    uint64_t*& tally = log().tallies["skipped\n" + kernel + "\n" + reason];
    if (tally == nullptr) {
        tally = &log().writer->add(Skipped{kernel, reason});
    } else {
        ++*tally;
    }
}

void note(const std::string& text) {
    const auto lock = lock_world();
    if (log().notes.insert(text).second) {
        log().writer->add_note(text);
        debugger::notify(Remark{text});
    }
}

} // namespace offload::agent
