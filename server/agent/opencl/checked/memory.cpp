#include "server/agent/opencl/checked/memory.h"

#include "server/agent/host_model/quarantine.h"
#include "server/agent/opencl/checked/calls.h"
#include "server/agent/opencl/checked/direct_command.h"

namespace offload::agent::opencl::checked {

namespace {

void add(cl_mem memory) {
    auto* context = about<cl_context>(memory, CL_MEM_CONTEXT);
    const auto flags = about<cl_mem_flags>(memory, CL_MEM_FLAGS);
    const bool is_image = about<cl_mem_object_type>(memory, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER;
    const BufferPointer buffer =
        buffer_with_flags(is_image ? Buffer::Kind::image : Buffer::Kind::buffer, context, flags,
                          about<size_t>(memory, CL_MEM_SIZE));
    if (!is_image && (flags & CL_MEM_USE_HOST_PTR) != 0) {
        buffer->address = about<uintptr_t>(memory, CL_MEM_HOST_PTR);
    }
    add_buffer(memory, buffer,
               {.parent = about<cl_mem>(memory, CL_MEM_ASSOCIATED_MEMOBJECT),
                .offset = about<size_t>(memory, CL_MEM_OFFSET),
                .is_written = (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0,
                .on_cpu = is_cpu_context(context)});
}

/// A failed creation is tried again after the quarantine is emptied, since that may free enough
/// room.
template <auto Create>
constexpr auto create = [](auto... arguments) {
    cl_mem memory = (inner.*Create)(arguments...);
    return adopt(memory == nullptr && empty_quarantine() ? (inner.*Create)(arguments...) : memory);
};

} // namespace

BufferPointer buffer_with_flags(Buffer::Kind kind, cl_context context, cl_mem_flags flags,
                                size_t size) {
    BufferPointer buffer = new_buffer(kind, context, size);
    buffer->readable = (flags & CL_MEM_WRITE_ONLY) == 0;
    buffer->writable = (flags & CL_MEM_READ_ONLY) == 0;
    return buffer;
}

cl_mem adopt(cl_mem memory) {
    if (memory != nullptr) {
        track([&] { add(memory); });
    }
    return memory;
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
    table.clReleaseMemObject = [](cl_mem memory) {
        give_memory_back();
        const auto real = [memory] { return inner.clReleaseMemObject(memory); };
        return release_buffer(memory, real) ? CL_SUCCESS : real();
    };
    table.clRetainMemObject = [](cl_mem memory) {
        retain_buffer(memory);
        return inner.clRetainMemObject(memory);
    };
    table.clGetMemObjectInfo = [](cl_mem memory, cl_mem_info name, auto... rest) {
        if (name == CL_MEM_MAP_COUNT || name == CL_MEM_REFERENCE_COUNT) {
            give_memory_back();
        }
        return inner.clGetMemObjectInfo(memory, name, rest...);
    };
    table.clSetMemObjectDestructorCallback = [](cl_mem memory, auto... rest) {
        note_destruction_callback(memory);
        return inner.clSetMemObjectDestructorCallback(memory, rest...);
    };
}

} // namespace offload::agent::opencl::checked
