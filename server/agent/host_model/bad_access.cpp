#include "server/agent/host_model/bad_access.h"

#include "server/agent/host_model/model.h"
#include "server/agent/session/host_lines.h"
#include "server/agent/session/log.h"
#include "server/engine/checks/wording.h"

namespace offload::agent {

namespace {

std::optional<BadAccess> against_launch(const HostModel& model, const WatchedSpan& watched,
                                        Span bytes, bool writes) {
    const Buffer& buffer = *watched.buffer;
    const uint64_t shift = buffer.offset - buffer.address;
    const auto conflict =
        buffer.storage
            ? buffer.storage->find_conflict(model.memory.order, nullptr,
                                            {bytes.begin + shift, bytes.end + shift}, writes)
            : std::nullopt;
    // Atomics on shared memory are how a host and a running kernel talk.
    if (!conflict || (conflict->kind == AccessKind::atomic && writes)) {
        return std::nullopt;
    }
    return BadAccess{std::max(conflict->offset, bytes.begin + shift) - buffer.offset,
                     writes,
                     watched.buffer,
                     model.memory.order.in_flight_at(conflict->stamp),
                     *conflict,
                     watched.origin};
}

std::optional<BadAccess> before_write_back(const WatchedSpan& watched, Span bytes, bool writes) {
    const Buffer& buffer = *watched.buffer;
    const uint64_t shift = buffer.offset - buffer.address;
    const auto access = buffer.storage->history().find_conflict(
        {bytes.begin + shift, bytes.end + shift}, writes, [&watched](engine::Stamp stamp) {
            return stamp >= watched.command->first_epoch && stamp < watched.until;
        });
    if (!access) {
        return std::nullopt;
    }
    return BadAccess{access->offset - buffer.offset,
                     writes,
                     watched.buffer,
                     watched.command,
                     *access,
                     watched.origin,
                     true};
}

std::optional<BadAccess> against_transfer(const WatchedSpan& watched, Span bytes, bool writes) {
    if (!writes && !watched.writes) {
        return std::nullopt;
    }
    return BadAccess{bytes.begin - (watched.buffer ? watched.buffer->address : watched.span.begin),
                     writes,
                     watched.buffer,
                     watched.command,
                     {.kind = watched.writes ? AccessKind::write : AccessKind::read},
                     watched.origin};
}

void explain(Finding& finding, const BadAccess& bad_access) {
    if (const Command* command = bad_access.command.get()) {
        finding.kind = FindingKind::host_race;
        finding.message +=
            " that " + title_of(*command) +
            (bad_access.conflict.kind == AccessKind::read ? " reads" : " writes") +
            (bad_access.is_before_write_back ? ", while a sycl::buffer still owns the memory"
                                             : ", without having waited for it");
        finding.advice = "Wait for the command first: for its event, or for the queue to finish. "
                         "Submitting or flushing does not wait.";
        if (bad_access.is_before_write_back) {
            finding.advice = "Use a host_accessor, or destroy the buffer first. Waiting for the "
                             "queue moves no data between the device and this memory.";
        }
        finding.locations.push_back(location_of(*command, bad_access.conflict, reporter()));
        if (command->kernel != nullptr) {
            finding.locations.push_back(host_location(command->stack, "enqueued"));
        }
    } else if (bad_access.buffer->freed) {
        finding.kind = FindingKind::use_after_free;
        finding.message += " after it was freed";
        finding.advice = "Free it after its last use.";
    } else {
        finding.kind = FindingKind::device_pointer_on_host;
        const bool device = bad_access.buffer->kind == Buffer::Kind::device;
        finding.message += device ? ", which only the device can reach" : " without mapping it";
        finding.advice = device ? "Fetch it with a copy command, or allocate shared memory."
                                : "Call clEnqueueSVMMap first, or allocate fine-grained SVM.";
    }
}

} // namespace

bool is_off_limits(const Buffer& allocation) {
    if (allocation.freed) {
        return looks_for(FindingKind::use_after_free);
    }
    return looks_for(FindingKind::device_pointer_on_host) &&
           (allocation.kind == Buffer::Kind::device ||
            (allocation.kind == Buffer::Kind::coarse && allocation.maps == 0));
}

std::optional<BadAccess> find_bad_access(const HostModel& model, Span bytes, bool writes) {
    if (const BufferPointer allocation = model.memory.allocation_at(bytes.begin);
        allocation && bytes.size() > 0 && bytes.begin - allocation->address < allocation->size &&
        is_off_limits(*allocation)) {
        return BadAccess{bytes.begin - allocation->address, writes, allocation};
    }
    for (const WatchedSpan& watched : model.watch.in_flight.spans()) {
        const Span common = bytes.within(watched.span);
        const bool is_complete = model.memory.order.is_complete(*watched.command);
        if (common.size() == 0 || (is_complete && !watched.awaits_write_back)) {
            continue;
        }
        if (auto found = is_complete ? before_write_back(watched, common, writes)
                         : watched.command->kernel != nullptr
                             ? against_launch(model, watched, common, writes)
                             : against_transfer(watched, common, writes)) {
            return found;
        }
    }
    return std::nullopt;
}

void report_bad_access(const BadAccess& bad_access, const HostStack& stack, Evidence evidence) {
    const BufferPointer& buffer = bad_access.buffer;
    const std::string what = buffer ? buffer->noun() : "memory";
    const char* role = bad_access.writes ? "the host's write" : "the host's read";
    Finding finding{
        .message = std::string("the host ") + engine::verb(bad_access.writes) + " byte " +
                   std::to_string(bad_access.offset) + " of " + what,
        .locations = {host_location(stack, evidence == Evidence::change
                                               ? "the host's write came before the program arrived"
                                               : role)}};
    explain(finding, bad_access);
    if (buffer && buffer->storage && bad_access.writes) {
        buffer->storage->shadow.set({0, buffer->storage->size}, shadow::written);
    }
    if (buffer) {
        finding.buffer = BufferFacts{what, buffer->size, static_cast<int64_t>(bad_access.offset)};
        std::ranges::move(life_of(*buffer, "it was", reporter()),
                          std::back_inserter(finding.locations));
    }
    report(std::move(finding), evidence != Evidence::trap_earlier);
}

} // namespace offload::agent
