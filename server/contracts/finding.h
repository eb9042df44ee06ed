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

/// A line that has a part in a finding.
struct Location {
    Place place;
    std::string role; ///< As in "write" or "created".
    std::string kernel;
    std::optional<std::array<uint64_t, 3>> work_item;
    std::vector<Place> callers;
    /// The lines around it as they were then, so that a report needs no source file.
    Strings context;
    uint32_t context_line = 0; ///< The number of the first of them.
    bool is_creation = false;  ///< This line created the finding's buffer.

    /// Without indentation; empty if it is not known.
    [[nodiscard]] std::string source() const;
};

/// Reads the lines around it from its file.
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
    uint64_t launch = 0; ///< The first that showed it, counted from 1 in its process.
    uint64_t count = 1;
    std::vector<Location> locations; ///< The first is where it happened.
    std::optional<BufferFacts> buffer;
    std::string annotation;      ///< The name of the site that the host was in.
    std::vector<uint32_t> ranks; ///< Of the processes that had it, in a parallel job.

    /// Equal for repeats of one fault.
    [[nodiscard]] std::string identity() const;
    /// Likewise, but it survives edits that only move the line.
    [[nodiscard]] std::string fingerprint() const;
};

/// What a note in a run's results is about.
enum class NoteKind : uint8_t {
    remark,       ///< Something was not checked, or was checked less closely.
    incomplete,   ///< So much was not checked that the run cannot count as a pass.
    cause,        ///< This is why the program crashed or hung.
    likely_cause, ///< This may be why it did, if no other note gives a cause.
};

/// "k.cl:12", or the function if there is no line.
std::string describe(const Place& place);
/// "(5,0,0)"
std::string format_id(const std::array<uint64_t, 3>& id);
/// "0-2, 5", from numbers in order.
std::string format_ranks(const std::vector<uint32_t>& ranks);
/// As in ", site solve, ranks 0-3"; empty if there is neither.
std::string describe_origin(const std::string& annotation, const std::vector<uint32_t>& ranks);
/// Several lines for a person to read.
std::string describe(const Finding& finding, bool colour);

} // namespace offload
