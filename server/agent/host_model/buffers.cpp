#include "server/agent/host_model/buffers.h"

#include "server/agent/host_model/model.h"
#include "server/agent/host_model/quarantine.h"
#include "server/agent/host_model/sycl_buffers.h"
#include "server/agent/session/analysis.h"

namespace offload::agent {

namespace {

BufferRecord* record_of(HostModel& model, Handle handle) {
    const auto found = model.buffers.find(handle);
    return found != model.buffers.end() ? &found->second : nullptr;
}

void give_storage(const HostModel& model, Buffer& buffer, const BufferRecord* parent,
                  const BufferOrigin& origin) {
    const BufferPointer allocation = model.memory.allocation_at(buffer.address);
    if (parent != nullptr) {
        buffer.storage = parent->buffer->storage;
        buffer.offset = parent->buffer->offset + origin.offset;
    } else if (allocation && buffer.address % 4 == 0 &&
               buffer.address + buffer.size <= allocation->address + allocation->size) {
        buffer.storage = allocation->storage;
        buffer.offset = buffer.address - allocation->address;
    }
    if (!buffer.storage) {
        buffer.offset = 0;
        // A check of bounds has no use for a shadow, and one that is all written costs nothing.
        buffer.storage =
            std::make_shared<Storage>(buffer.size, parent != nullptr || origin.is_written ||
                                                       analysis().checks == Checks::bounds);
    }
}

void end_life(HostModel& model, BufferRecord& record) {
    // Commands that are in the queue already keep the buffer as it was.
    record.buffer = std::make_shared<Buffer>(*record.buffer);
    record.buffer->freed = HostStack::capture();
    record.buffer->storage = nullptr;
    if (BufferRecord* parent = record_of(model, record.parent);
        parent != nullptr && parent->children > 0) {
        --parent->children;
        if (parent->children == 0 && parent->references == 0) {
            end_life(model, *parent);
        }
    }
}

/// Returns the size of the buffer if its release is to be put off, and else 0.
uint64_t drop_reference(HostModel& model, Handle handle) {
    BufferRecord* record = record_of(model, handle);
    if (record == nullptr || --record->references != 0 || record->children != 0) {
        return 0;
    }
    const BufferPointer buffer = record->buffer;
    // A release is not put off if the program may be waiting to have its own memory back.
    record->held_back = !record->has_callback && record->parent == nullptr &&
                        buffer->address == 0 && (buffer->size <= max_held_on_gpu || record->on_cpu);
    model.watch.in_flight.expect_write_back(*buffer);
    if (record->has_callback && buffer->address != 0) {
        stop_watching(model, {buffer->address, buffer->address + buffer->size});
    }
    end_life(model, *record);
    return record->held_back ? buffer->size : 0;
}

} // namespace

BufferPointer new_buffer(Buffer::Kind kind, Handle context, uint64_t size) {
    static std::atomic<uint64_t> made = 0;
    return std::make_shared<Buffer>(Buffer{.kind = kind,
                                           .size = size,
                                           .context = context,
                                           .serial = ++made,
                                           .created = HostStack::capture()});
}

void add_buffer(Handle handle, const BufferPointer& buffer, const BufferOrigin& origin) {
    // A sub-buffer is left out, since DPC++ maps only its parent for the host.
    buffer->is_owned_by_sycl = origin.parent == nullptr && is_lent_to_sycl(buffer->address);
    const auto model = lock_host_model();
    BufferRecord* parent = record_of(*model, origin.parent);
    if (buffer->kind != Buffer::Kind::image) {
        buffer->kind = parent != nullptr ? Buffer::Kind::sub_buffer : Buffer::Kind::buffer;
        give_storage(*model, *buffer, parent, origin);
    } else if (Storage* shared = parent != nullptr ? parent->buffer->storage.get() : nullptr) {
        // Writes through an image are not seen, so all of its parent counts as written.
        shared->shadow.set({0, shared->size}, shadow::written);
    }
    if (parent != nullptr) {
        // Nor are writes through another image of the same pixels.
        parent->buffer->pixels = nullptr;
        ++parent->children;
    }
    model->buffers[handle] = {buffer, origin.parent, origin.on_cpu};
}

void note_new_object(Handle handle) {
    const auto model = lock_host_model();
    if (const BufferRecord* record = record_of(*model, handle);
        record != nullptr && record->buffer->freed) {
        model->buffers.erase(handle);
    }
}

BufferPointer find_buffer(Handle handle) {
    const auto model = lock_host_model();
    const BufferRecord* record = record_of(*model, handle);
    return record != nullptr ? record->buffer : nullptr;
}

bool is_held_back(Handle handle) {
    const auto model = lock_host_model();
    const BufferRecord* record = record_of(*model, handle);
    return record != nullptr && record->held_back;
}

std::vector<BufferPointer> live_buffers(const HostModel& model) {
    std::vector<BufferPointer> live;
    for (const auto& [handle, record] : model.buffers) {
        if (record.references > 0) {
            live.push_back(record.buffer);
        }
    }
    return live;
}

void retain_buffer(Handle handle) {
    if (const auto model = lock_host_model(); BufferRecord* record = record_of(*model, handle)) {
        ++record->references;
    }
}

void note_destruction_callback(Handle handle) {
    if (const auto model = lock_host_model(); BufferRecord* record = record_of(*model, handle)) {
        record->has_callback = true;
    }
}

bool release_buffer(Handle handle, const std::function<void()>& real) {
    const uint64_t held_bytes = drop_reference(*lock_host_model(), handle);
    if (held_bytes != 0) {
        quarantine(held_bytes, [handle, real] {
            lock_host_model()->buffers.erase(handle);
            real();
        });
    }
    return held_bytes != 0;
}

} // namespace offload::agent
