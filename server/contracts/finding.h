// A finding is a fault that a check has found. This header also formats one for people to read.
#pragma once

#include "server/contracts/kernel.h"

#include <array>

namespace offload {

enum class FindingKind : uint8_t {
#define OFFLOAD_FINDING_KIND(identifier, ...) identifier,
#include "server/contracts/finding_kinds.def"
#undef OFFLOAD_FINDING_KIND
};

enum class Severity : uint8_t { warning, error };

/// A row of finding_kinds.def, which explains the columns.
struct KindInfo {
    const char* name;
    const char* summary;
    Checks checks;
    size_t sides;
    Severity severity;
};

const KindInfo& about(FindingKind kind);
std::optional<FindingKind> kind_named(std::string_view name);

std::string name_of(Checks checks);
std::optional<Checks> checks_named(std::string_view name);

/// A source line that is involved in a finding.
struct Location {
    Place place;
    /// What happened at this line, as in "write". This is only text for the user.
    std::string role;
    std::string kernel;
    std::optional<std::array<uint64_t, 3>> work_item;
    std::vector<Place> callers;
    /// The surrounding source lines at the time of the run, so that a report needs no source file.
    Strings context;
    uint32_t context_line = 0; ///< The line number of `context[0]`.
    bool is_creation = false;  ///< This line created the finding's buffer.
    bool is_read = false;      ///< This line read memory, and wrote none.
    /// For a script's line, the compiled function that it called, if that has no debug info.
    std::string callee;
    /// For a line of the host's, its whole stack. Only the finding's `host_stack` is stored.
    std::vector<Place> stack;

    /// The line's text without its indentation, or an empty string if it is not known.
    [[nodiscard]] std::string source() const;
};

/// Fills in the location's `context` from its source file.
void add_context(Location& location);

struct BufferFacts {
    std::string name;
    uint64_t size = 0;
    std::optional<int64_t> offset; ///< In bytes.
    std::optional<int64_t> index;  ///< In elements.
};

struct Finding {
    std::string id;
    FindingKind kind = FindingKind::out_of_bounds;
    std::string message;
    std::string advice;
    std::string kernel;  ///< Empty for a finding in host code.
    uint64_t launch = 0; ///< The first launch that had the fault, counted from 1 in its process.
    uint64_t count = 1;
    std::vector<Location> locations; ///< The first location is where the fault happened.
    std::optional<BufferFacts> buffer;
    std::string annotation;      ///< The name of the annotation that the host was in.
    std::vector<uint32_t> ranks; ///< The ranks of a parallel job that had this finding.
    std::string build_options;   ///< What the kernel of the first launch was built with.
    /// The calls that made that launch, or that led to the fault in the host; innermost first.
    std::vector<Place> host_stack;

    /// A key that is equal for repeats of one fault, so that they are merged.
    [[nodiscard]] std::string identity() const;
    /// The key for baselines. It uses the line's text and not its number, so it survives edits that
    /// only move the line.
    [[nodiscard]] std::string fingerprint() const;
};

/// What a note in a run's results is about.
enum class NoteKind : uint8_t {
    remark,       ///< Something was not checked, or was checked less closely.
    incomplete,   ///< So much was not checked that the run cannot count as a pass.
    cause,        ///< This is why the program crashed or hung.
    likely_cause, ///< This may be why the program crashed or hung, if no note gives a cause.
};

/// Returns "k.cl:12", or the function's name if there is no debug info.
std::string describe(const Place& place);
/// Returns text such as "solve at main.c:12", without the function's parameters.
std::string describe_call(const Place& place);
/// Returns text such as "(5,0,0)".
std::string format_id(const std::array<uint64_t, 3>& id);
/// Returns text such as "0-2, 5". The ranks must be sorted.
std::string format_ranks(const std::vector<uint32_t>& ranks);
/// Returns text such as ", site solve, ranks 0-3", or nothing if both arguments are empty.
std::string describe_origin(const std::string& annotation, const std::vector<uint32_t>& ranks);
/// Returns the finding as the text report shows it.
std::string describe(const Finding& finding, bool colour);

} // namespace offload
