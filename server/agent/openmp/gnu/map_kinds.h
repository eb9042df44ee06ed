// The codes by which GCC tells libgomp what a `map`, `to` or `from` clause asks for.
#pragma once

#include "server/agent/openmp/common/directive.h"

#include <optional>

namespace offload::agent::openmp::gnu {

/// Returns a clause with only its type and modifiers filled in. Returns nothing for an array
/// descriptor, a pointer or a value, since those map no data.
inline std::optional<Clause> clause_of_kind(uint16_t kind, Directive::Kind directive) {
    constexpr unsigned to = 0x1;
    constexpr unsigned from = 0x2;
    constexpr unsigned present = 0x6;
    constexpr unsigned deletes = 0x7;
    constexpr unsigned always = 0x10;
    constexpr unsigned releases = 0x17;
    constexpr unsigned implicit = 0x60;
    constexpr unsigned always_present = 0x94;

    Clause clause{.implicit = (kind & implicit) == implicit};
    // The upper byte is an alignment.
    const unsigned type = kind & 0xff & ~(clause.implicit ? implicit : 0);
    const unsigned directions = type & (to | from);
    const unsigned modifiers = type - directions;
    if (type == present) {
        // GCC drops the direction. It matters only where the mapping ends, and there it is `from`.
        clause.from = directive == Directive::Kind::exit;
    } else if (type == deletes || type == releases) {
        clause.deletes = type == deletes;
    } else if (modifiers == 0 ||
               (directions != 0 && (modifiers == always || modifiers == always_present))) {
        clause.to = (directions & to) != 0;
        clause.from = (directions & from) != 0;
        clause.always = modifiers != 0;
    } else {
        return std::nullopt;
    }
    return clause;
}

/// The size of the pointer or array descriptor that an entry sends, or 0 if it sends neither.
inline uint64_t pointer_bytes(uint16_t kind, uint64_t size) {
    constexpr unsigned pointer = 0x4;
    constexpr unsigned descriptor = 0x5;
    constexpr unsigned always_pointer = 0x1d;
    constexpr unsigned attach = 0x50;
    const unsigned type = kind & 0xff;
    if (type == descriptor) {
        return size;
    }
    return type == pointer || type == always_pointer || type == attach ? sizeof(void*) : 0;
}

} // namespace offload::agent::openmp::gnu
