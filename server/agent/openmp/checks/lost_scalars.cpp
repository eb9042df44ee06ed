#include "server/agent/openmp/checks/lost_scalars.h"

#include "server/agent/openmp/common/object_file.h"
#include "server/agent/session/choice.h"
#include "server/agent/session/log.h"
#include "server/agent/session/program.h"
#include "server/base/shared.h"

namespace offload::agent::openmp {

namespace {

using LostWrite = LostWritesReply::LostWrite;

std::vector<LostWrite> ask_for_lost_writes(const Directive& region) {
    LostWritesRequest request{address_in_file(region.code), address_in_file(region.return_address),
                              region.place, region.device == no_device};
    for (const Clause& clause : region.clauses) {
        if (clause.is_value && clause.implicit && !clause.name.empty()) {
            request.scalars.push_back(clause.name);
        }
    }
    if (!request.is_by_gcc && request.scalars.empty()) {
        return {};
    }
    return decode<LostWritesReply>(ask_server(request).await_reply()).writes;
}

/// A region may use up a count that it was given, while the host rightly keeps the original. But
/// nobody needs to keep a zero.
bool may_be_intended(const LostWrite& write, const Directive& region) {
    const auto clause = std::ranges::find(region.clauses, write.name, &Clause::name);
    const uint64_t unused_bits =
        8 * (sizeof(uint64_t) - std::clamp<uint64_t>(write.size, 1, sizeof(uint64_t)));
    return write.is_also_used &&
           (clause == region.clauses.end() || clause->host << unused_bits != 0);
}

} // namespace

void check_lost_scalars(const Directive& region) {
    static auto& known = lasting<Shared<std::map<uintptr_t, std::vector<LostWrite>>>>();
    const auto all = known.lock();
    const auto [entry, fresh] = all->try_emplace(region.return_address);
    if (fresh) {
        entry->second = ask_for_lost_writes(region);
    }
    for (LostWrite write : entry->second) {
        if (may_be_intended(write, region)) {
            continue;
        }
        write.write.function = region.name;
        report(
            {.kind = FindingKind::stale_mapping,
             .message = "the host reads " + write.name + " after region " + region.name +
                        ", which assigns only a private copy of it",
             .advice = "Add map(tofrom: " + write.name + ") at " + describe(region.place) +
                       ", since a scalar that no clause names is firstprivate. If the host is to "
                       "keep its value, say firstprivate(" +
                       write.name + ").",
             .kernel = region.name,
             .launch = region.number,
             .locations = {{.place = write.read, .role = "read", .is_read = true},
                           {write.write, "lost write", region.name},
                           {region.place, "region"}},
             .buffer = BufferFacts{write.name, write.size},
             .annotation = current_annotation()});
    }
}

} // namespace offload::agent::openmp
