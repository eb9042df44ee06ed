#include "server/agent/opencl/checked/memory.h"

#include "server/agent/host_model/quarantine.h"
#include "server/agent/opencl/checked/calls.h"
#include "server/base/shared.h"
#include "server/engine/memory/memory_state.h"

#include <unordered_map>

namespace offload::agent::opencl::checked {

namespace {

using namespace checks;

/// A GPU may need the room, and says so only when a later command fails.
constexpr uint64_t max_held_on_gpu = uint64_t{32} << 20;

struct Record {
    BufferPointer buffer;
    cl_mem parent = nullptr;
    int references = 1; ///< The program's own.
    int children = 0;
    bool has_callback = false;
    bool held_back = false;
};

std::unordered_map<const void*, Record>& records() {
    static auto& all = lasting<std::unordered_map<const void*, Record>>();
    return all;
}

template <typename Value> Value about(cl_mem memory, cl_mem_info name) {
    return info<Value>(next.clGetMemObjectInfo, memory, name);
}

void give_storage(Buffer& buffer, cl_mem memory, const BufferPointer& parent) {
    const auto flags = about<cl_mem_flags>(memory, CL_MEM_FLAGS);
    if ((flags & CL_MEM_USE_HOST_PTR) != 0) {
        buffer.address = about<uintptr_t>(memory, CL_MEM_HOST_PTR);
    }
    const BufferPointer allocation = world().allocation_at(buffer.address);
    if (parent) {
        buffer.storage = parent->storage;
        buffer.offset = parent->offset + about<size_t>(memory, CL_MEM_OFFSET);
    } else if (allocation && buffer.address % 4 == 0 &&
               buffer.address + buffer.size <= allocation->address + allocation->size) {
        buffer.storage = allocation->storage;
        buffer.offset = buffer.address - allocation->address;
    }
    if (!buffer.storage) {
        buffer.offset = 0;
        buffer.storage = std::make_shared<Storage>(
            buffer.size, parent || (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0);
    }
}

cl_mem add(cl_mem memory) {
    if (memory == nullptr) {
        return memory;
    }
    track([&] {
        const auto lock = lock_world();
        Record record{.parent = about<cl_mem>(memory, CL_MEM_ASSOCIATED_MEMOBJECT)};
        const BufferPointer parent = find_buffer(record.parent);
        const bool image = about<cl_mem_object_type>(memory, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER;
        const Buffer::Kind kind = parent ? Buffer::Kind::sub_buffer : Buffer::Kind::buffer;
        record.buffer = new_buffer(
            image ? Buffer::Kind::image : kind, about<cl_context>(memory, CL_MEM_CONTEXT),
            about<cl_mem_flags>(memory, CL_MEM_FLAGS), about<size_t>(memory, CL_MEM_SIZE));
        if (!image) {
            give_storage(*record.buffer, memory, parent);
        }
        // Writes through an image are not seen.
        if (image && parent && parent->storage) {
            parent->storage->shadow.set({0, parent->storage->size}, shadow::written);
        }
        if (parent) {
            ++records()[record.parent].children;
        }
        records()[memory] = std::move(record);
    });
    return memory;
}

template <auto Create>
constexpr auto create = [](auto... arguments) {
    cl_mem memory = (inner.*Create)(arguments...);
    return add(memory == nullptr && empty_quarantine() ? (inner.*Create)(arguments...) : memory);
};

void end_life(Record& record) {
    record.buffer = std::make_shared<Buffer>(*record.buffer);
    record.buffer->freed = HostStack::capture();
    record.buffer->storage = nullptr;
    if (const auto parent = records().find(record.parent);
        parent != records().end() && parent->second.children > 0) {
        if (--parent->second.children == 0 && parent->second.references == 0) {
            end_life(parent->second);
        }
    }
}

cl_int release(cl_mem memory) {
    uint64_t held_bytes = 0;
    {
        const auto lock = lock_world();
        const auto found = records().find(memory);
        if (found != records().end() && --found->second.references == 0 &&
            found->second.children == 0) {
            Record& record = found->second;
            const Buffer& buffer = *record.buffer;
            // The program may be waiting to have its memory back.
            record.held_back = !record.has_callback && record.parent == nullptr &&
                               buffer.address == 0 &&
                               (buffer.size <= max_held_on_gpu ||
                                is_cpu_context(about<cl_context>(memory, CL_MEM_CONTEXT)));
            if (record.has_callback && buffer.address != 0) {
                stop_watching({buffer.address, buffer.address + buffer.size});
            }
            held_bytes = record.held_back ? buffer.size : 0;
            end_life(record);
        }
    }
    if (held_bytes == 0) {
        return inner.clReleaseMemObject(memory);
    }
    quarantine(held_bytes, [memory] {
        {
            const auto lock = lock_world();
            records().erase(memory);
        }
        inner.clReleaseMemObject(memory);
    });
    return CL_SUCCESS;
}

template <typename Change> void change_record(cl_mem memory, Change change) {
    const auto lock = lock_world();
    if (const auto found = records().find(memory); found != records().end()) {
        change(found->second);
    }
}

} // namespace

BufferPointer find_buffer(cl_mem memory) {
    const auto lock = lock_world();
    const auto found = records().find(memory);
    return found == records().end() ? nullptr : found->second.buffer;
}

bool is_held_back(cl_mem memory) {
    const auto lock = lock_world();
    return records().contains(memory) && records().at(memory).held_back;
}

void note_new_object(const void* handle) {
    const auto lock = lock_world();
    if (const auto found = records().find(handle);
        found != records().end() && found->second.buffer->freed) {
        records().erase(found);
    }
}

std::vector<BufferPointer> live_memory_objects() {
    std::vector<BufferPointer> live;
    for (const auto& [handle, record] : records()) {
        if (record.references > 0) {
            live.push_back(record.buffer);
        }
    }
    return live;
}

BufferPointer new_buffer(Buffer::Kind kind, cl_context context, cl_mem_flags flags, size_t size) {
    static std::atomic<uint64_t> made = 0;
    return std::make_shared<Buffer>(Buffer{.kind = kind,
                                           .size = size,
                                           .readable = (flags & CL_MEM_WRITE_ONLY) == 0,
                                           .writable = (flags & CL_MEM_READ_ONLY) == 0,
                                           .context = context,
                                           .serial = ++made,
                                           .created = HostStack::capture()});
}

void check_memory_objects(cl_icd_dispatch& table) {
    using Table = cl_icd_dispatch;
    table.clCreateBuffer = create<&Table::clCreateBuffer>;
    table.clCreateBufferWithProperties = create<&Table::clCreateBufferWithProperties>;
    table.clCreateSubBuffer = create<&Table::clCreateSubBuffer>;
    table.clCreateImage = create<&Table::clCreateImage>;
    table.clCreateImageWithProperties = create<&Table::clCreateImageWithProperties>;
    table.clCreateImage2D = create<&Table::clCreateImage2D>;
    table.clCreateImage3D = create<&Table::clCreateImage3D>;
    table.clReleaseMemObject = release;
    table.clRetainMemObject = [](cl_mem memory) {
        change_record(memory, [](Record& record) { ++record.references; });
        return inner.clRetainMemObject(memory);
    };
    table.clSetMemObjectDestructorCallback = [](cl_mem memory, auto... rest) {
        change_record(memory, [](Record& record) { record.has_callback = true; });
        return inner.clSetMemObjectDestructorCallback(memory, rest...);
    };
}

cl_mem adopt(cl_mem memory) {
    return add(memory);
}

} // namespace offload::agent::opencl::checked
