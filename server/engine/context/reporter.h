#pragma once

#include "server/base/host_stack.h"
#include "server/results/process_log.h"

namespace offload::engine {

/// Receives all that the engine has to say. In a program this is the process's log, and a test
/// keeps it in memory.
class Reporter {
public:
    Reporter() = default;
    Reporter(const Reporter&) = delete;
    Reporter& operator=(const Reporter&) = delete;
    virtual ~Reporter() = default;

    /// Records the finding, or counts it as a repeat. Returns its count, to which the caller adds
    /// further repeats without wording them again.
    virtual uint64_t& report(Finding finding) = 0;
    /// Whether the user has asked not to be shown the finding.
    [[nodiscard]] virtual bool is_silenced(const Finding& /*finding*/) const { return false; }
    virtual void note(const std::string& text, NoteKind kind) = 0;
    /// Takes the access patterns of the running launch. Until `is_final`, a later call replaces
    /// them.
    virtual void record(const std::vector<Pattern>& patterns, bool is_final) = 0;
    virtual Counters& counters() = 0;
    /// The innermost line of the user's host code that is on the stack.
    virtual Location locate(const HostStack& stack, std::string role) = 0;
};

} // namespace offload::engine
