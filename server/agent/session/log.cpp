#include "server/agent/session/log.h"

#include "server/agent/session/analysis.h"
#include "server/agent/session/choice.h"
#include "server/agent/session/debugger.h"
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
    pid_t pid = getpid();
    std::optional<ProcessLogWriter> writer;
    std::map<std::string, uint64_t*> tallies;
    std::set<std::string> notes;
    uint64_t findings = 0;
    bool is_stored = true;

    Log() {
        const std::string program = process_name();
        try {
            writer.emplace(analysis().result_directory, program, is_of_interest());
        } catch (const Error& error) {
            tell_user("the results of " + program + " cannot be kept: " + error.what());
            is_stored = false;
            // An empty file may fit where the log did not.
            const Descriptor mark(open((debugger::run_directory() / run_file::lost_log).c_str(),
                                       O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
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

void add_note(const std::string& text, bool incomplete) {
    const auto lock = lock_world();
    if (log().notes.insert(text).second) {
        log().writer->add_note(text, incomplete ? NoteKind::incomplete : NoteKind::remark);
        debugger::notify(Remark{text});
    }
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
    const uint64_t lost = counters().lost;
    tally = &kept.writer->add(finding);
    *tally = finding.count;
    if (debugger::attached()) {
        debugger::notify(FindingMade{std::move(finding), can_stop});
    } else if (!kept.is_stored || counters().lost != lost) {
        tell_user("this finding cannot be stored, so no report will have it:\n" +
                  std::string(trim(describe(finding, false))));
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
    add_note(text, false);
}

void note_incomplete(const std::string& text) {
    add_note(text, true);
}

} // namespace offload::agent
