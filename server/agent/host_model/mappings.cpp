#include "server/agent/host_model/mappings.h"

#include "server/agent/host_model/model.h"
#include "server/agent/host_model/transfers.h"

namespace offload::agent {

namespace {

Span mapped_span(const Operand& part) {
    return {part.buffer->offset + part.spans[0].begin, part.buffer->offset + part.spans[0].end};
}

Span on_host(const MappingKey& key, const Operand& part) {
    const auto address = reinterpret_cast<uintptr_t>(key.pointer);
    return {address, address + part.spans[0].size()};
}

} // namespace

Mapping apply_map(const Submission& submission, const MappingKey& key, const Operand& part,
                  bool writes, bool is_early) {
    if (!part.buffer || !part.buffer->storage) {
        submission.apply([](HostModel&) {});
        return {};
    }
    const auto host = std::make_shared<Command>();
    host->is_mapping = true;
    host->stack = submission.command()->stack;
    submission.apply([=, command = submission.command()](HostModel& model) {
        apply_use(model, command, part, false);
        model.memory.order.add(host, {});
        model.memory.order.begin(host);
        // Kernels may go on using a shared allocation while it is mapped.
        apply_use(model, host, part.buffer->kind == Buffer::Kind::shared ? Operand{} : part,
                  writes);
        if (is_early && key.buffer != nullptr) {
            watch_transfer(model, command, on_host(key, part), true);
        }
    });
    return {part, writes, false, host};
}

void add_mapping(const MappingKey& key, Mapping mapping, bool is_done) {
    const auto model = lock_host_model();
    if (!mapping.host || !mapping.part.buffer->storage) {
        return;
    }
    Buffer& buffer = *mapping.part.buffer;
    mapping.has_pattern =
        mapping.writes && is_done && buffer.storage->host_view == nullptr && buffer.maps == 0;
    if (mapping.has_pattern) {
        buffer.storage->had_pattern = true;
        buffer.storage->shadow.write_pattern(mapped_span(mapping.part),
                                             static_cast<std::byte*>(key.pointer));
    }
    ++buffer.maps;
    model->mappings.emplace(key, std::move(mapping));
}

Mapping remove_mapping(const MappingKey& key) {
    const auto model = lock_host_model();
    const auto removed = model->mappings.extract(key);
    if (!removed) {
        return {};
    }
    const Mapping& mapping = removed.mapped();
    Buffer& buffer = *mapping.part.buffer;
    --buffer.maps;
    // The pointer may lead into memory that the runtime frees now.
    if (key.buffer != nullptr) {
        stop_watching(*model, on_host(key, mapping.part));
    }
    if (mapping.has_pattern && buffer.storage) {
        buffer.storage->shadow.detect_host_writes(mapped_span(mapping.part),
                                                  static_cast<std::byte*>(key.pointer));
    }
    return mapping;
}

void apply_unmap(HostModel& model, const CommandPointer& command, const Mapping& mapping) {
    if (!mapping.host || !mapping.part.buffer->storage) {
        return;
    }
    if (mapping.host->first_epoch != 0) {
        model.memory.order.mark_complete(*mapping.host);
    }
    if (mapping.writes && mapping.part.buffer->kind != Buffer::Kind::shared) {
        apply_use(model, command, mapping.part, true);
        mark_written(mapping.has_pattern ? Operand{} : mapping.part);
    }
}

} // namespace offload::agent
