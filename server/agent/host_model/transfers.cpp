#include "server/agent/host_model/transfers.h"

#include "server/agent/host_model/call.h"
#include "server/agent/host_model/model.h"
#include "server/agent/session/analysis.h"
#include "server/agent/session/host_lines.h"
#include "server/agent/session/log.h"
#include "server/engine/checks/wording.h"

namespace offload::agent {

namespace {

using engine::Use;
using engine::verb;

std::vector<Span> in_storage(const Operand& operand) {
    std::vector<Span> spans;
    for (const Span& span : operand.spans) {
        const uint64_t size = operand.buffer->size;
        spans.push_back({operand.buffer->offset + std::min(span.begin, size),
                         operand.buffer->offset + std::min(span.end, size)});
    }
    return spans;
}

bool has_storage(const Operand& operand) {
    return operand.buffer && operand.buffer->storage;
}

void add_buffer_facts(Finding& finding, const Buffer& buffer, uint64_t offset) {
    finding.buffer = BufferFacts{buffer.noun(), buffer.size, static_cast<int64_t>(offset)};
    std::ranges::move(life_of(buffer, "it was", reporter()), std::back_inserter(finding.locations));
}

void report_race(const HostModel& model, const Command& command, const Buffer& buffer, bool writes,
                 const Conflict& conflict) {
    const CommandPointer other = model.memory.order.in_flight_at(conflict.stamp);
    const uint64_t offset = conflict.offset - buffer.offset;
    Finding finding{
        .kind = FindingKind::kernel_race,
        .message = command.name + " " + verb(writes) + " byte " + std::to_string(offset) + " of " +
                   buffer.noun() + ", which " + title_of(*other) + " " +
                   verb(conflict.kind != AccessKind::read) + ", and no event orders the two",
        .advice = "Make this command wait for the other's event, put a barrier command between "
                  "them, or use one in-order queue.",
        .locations = {location_of(command, {.kind = writes ? AccessKind::write : AccessKind::read},
                                  reporter()),
                      location_of(*other, conflict, reporter())}};
    add_buffer_facts(finding, buffer, offset);
    report(std::move(finding));
}

void copy_shadow(const Command& command, const Operand& to, const Operand& from) {
    Storage& source = *from.buffer->storage;
    Storage& target = *to.buffer->storage;
    const std::vector<Span> sources = in_storage(from);
    const std::vector<Span> targets = in_storage(to);
    bool unwritten = false;
    for (size_t index = 0; index < targets.size(); ++index) {
        if (source.host_view != nullptr) {
            const Span words{sources[index].begin / 4 * 4,
                             std::min(source.size, (sources[index].end + 3) / 4 * 4)};
            source.shadow.detect_host_writes(words, source.host_view + words.begin);
        }
        const uint64_t size = std::min(targets[index].size(), sources[index].size());
        unwritten |= target.shadow.copy({targets[index].begin, targets[index].begin + size},
                                        source.shadow, sources[index].begin);
    }
    target.had_pattern |= source.had_pattern;
    if (unwritten) {
        target.copied_from = life_of(*from.buffer, "its source was", reporter());
        target.copied_from.insert(target.copied_from.begin(),
                                  host_location(command.stack, "copied while unwritten"));
    }
}

} // namespace

Operand operand_at(const void* pointer, size_t& size, Handle context) {
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    const auto model = lock_host_model();
    const BufferPointer buffer = model->memory.allocation_at(address);
    if (!buffer) {
        return {nullptr, {{address, address + size}}};
    }
    const uint64_t offset = address - buffer->address;
    Finding finding{.message = Call::current().name() + (" was given " + count_of(size, "byte")) +
                               " from byte " + std::to_string(offset) + " of " + buffer->noun()};
    if (buffer->freed) {
        finding.kind = FindingKind::use_after_free;
        finding.message += " that has been freed";
        finding.advice = "Free it after its last use.";
    } else if (size > buffer->size - offset) {
        finding.kind = FindingKind::out_of_bounds;
        finding.message += ", which holds " + count_of(buffer->size, "byte");
        finding.advice = "Check the size: it counts bytes here, and may count elements where the "
                         "memory is allocated.";
    } else if (buffer->context != context && buffer->kind == Buffer::Kind::device) {
        finding.kind = FindingKind::wrong_device_pointer;
        finding.message += " that belongs to another context";
        finding.advice = "Use a queue of the context that it was allocated in.";
    }
    if (!finding.advice.empty() && size > 0) {
        finding.locations = {host_location(Call::current().stack(), "called")};
        add_buffer_facts(finding, *buffer, offset);
        report(std::move(finding));
    }
    size = std::min(size, buffer->size - offset);
    return {buffer, {{offset, offset + size}}};
}

Operand rows_at(const void* pointer, std::vector<Span> rows) {
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    const BufferPointer allocation = lock_host_model()->memory.allocation_at(address);
    const uint64_t base = allocation ? address - allocation->address : address;
    for (Span& row : rows) {
        row = {base + row.begin, base + row.end};
    }
    return {allocation, std::move(rows)};
}

void apply_use(HostModel& model, const CommandPointer& command, const Operand& operand,
               bool writes) {
    if (!operand.buffer) {
        // The gaps between a rectangle's rows are the program's to use.
        if (!operand.spans.empty()) {
            watch_transfer(model, command, operand.spans.front(), writes);
        }
        return;
    }
    if (!operand.buffer->storage || operand.spans.empty()) {
        return;
    }
    if (const Buffer& buffer = *operand.buffer;
        buffer.is_allocation() && buffer.kind != Buffer::Kind::device && !command->is_mapping) {
        const Span first = operand.spans.front().within({0, buffer.size});
        watch_transfer(model, command, {buffer.address + first.begin, buffer.address + first.end},
                       writes, operand.buffer);
    }
    model.watch.in_flight.expect_write_back(*operand.buffer);
    Storage& storage = *operand.buffer->storage;
    Use use{command, command->first_epoch, in_storage(operand), writes};
    for (size_t index = 0;
         index < use.spans.size() && !command->is_mapping && looks_for(FindingKind::kernel_race);
         ++index) {
        if (const auto conflict = storage.find_conflict(model.memory.order, command.get(),
                                                        use.spans[index], writes)) {
            report_race(model, *command, *operand.buffer, writes, *conflict);
            break;
        }
    }
    storage.add_use(model.memory.order, std::move(use));
}

void mark_written(const Operand& operand) {
    for (const Span& span : has_storage(operand) ? in_storage(operand) : std::vector<Span>()) {
        operand.buffer->storage->shadow.set(span, shadow::written);
    }
}

void apply_transfer(HostModel& model, const CommandPointer& command, const Operand& to,
                    const Operand& from) {
    apply_use(model, command, from, false);
    apply_use(model, command, to, true);
    // Shadows are no part of a check of bounds, and cost more than a GPU's own copies and fills.
    if (analysis().checks == Checks::bounds) {
        return;
    }
    if (has_storage(to) && has_storage(from) && to.spans.size() == from.spans.size()) {
        copy_shadow(*command, to, from);
    } else {
        mark_written(to);
    }
}

void check_free(HostModel& model, const Buffer& allocation) {
    for (const Use& use : allocation.storage->uses_in_flight(model.memory.order)) {
        if (use.command->is_mapping || is_runtimes_own(*allocation.freed)) {
            continue;
        }
        Finding finding{.kind = FindingKind::use_after_free,
                        .message = allocation.noun() + " was freed while " +
                                   title_of(*use.command) + ", which uses it, was in flight",
                        .advice = "Wait for the command first. Freeing does not.",
                        .locations = {host_location(*allocation.freed, "freed"),
                                      host_location(use.command->stack, "enqueued")},
                        .buffer = BufferFacts{allocation.noun(), allocation.size}};
        const auto conflict = allocation.storage->find_conflict(model.memory.order, nullptr,
                                                                {0, allocation.size}, true);
        if (const CommandPointer user =
                conflict ? model.memory.order.in_flight_at(conflict->stamp) : nullptr;
            user && user->kernel != nullptr) {
            finding.locations.push_back(location_of(*user, *conflict, reporter()));
        }
        finding.locations.push_back(creation_of(allocation, "it was created", reporter()));
        report(std::move(finding));
        return;
    }
}

} // namespace offload::agent
