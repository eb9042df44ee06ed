// Tells session/writers.h what the program's calls write.
#include "server/agent/opencl/extensions.h"
#include "server/agent/session/writers.h"

namespace offload::agent::opencl {

namespace {

using writers::Bytes;
using writers::Reach;

cl_icd_dispatch unnoted;

cl_int noted(const char* call, cl_int status, const Bytes& bytes, Reach reach = Reach::all) {
    if (status == CL_SUCCESS) {
        writers::note_transfer(call, bytes, reach);
    }
    return status;
}

cl_mem noted_buffer(const char* call, cl_mem buffer, cl_mem_flags flags, size_t size) {
    if (buffer != nullptr) {
        writers::note_buffer(buffer, (flags & CL_MEM_READ_ONLY) == 0);
        if ((flags & (CL_MEM_COPY_HOST_PTR | CL_MEM_USE_HOST_PTR)) != 0) {
            writers::note_transfer(call, {buffer, 0, size});
        }
    }
    return buffer;
}

/// The rows of a rectangle may have gaps between them, which it does not write.
cl_int noted_rectangle(const char* call, cl_int status, cl_mem buffer, const size_t* origin,
                       const size_t* region, size_t row_pitch, size_t slice_pitch) {
    if (status != CL_SUCCESS) {
        return status;
    }
    const size_t row = row_pitch != 0 ? row_pitch : region[0];
    const size_t slice = slice_pitch != 0 ? slice_pitch : row * region[1];
    const size_t size = region[0] + ((region[1] - 1) * row) + ((region[2] - 1) * slice);
    return noted(call, status, {buffer, origin[0] + (origin[1] * row) + (origin[2] * slice), size},
                 size == region[0] * region[1] * region[2] ? Reach::all : Reach::some);
}

void note_mapping(const char* call, cl_map_flags flags, const Bytes& bytes) {
    if ((flags & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION)) != 0) {
        writers::note_transfer(call, bytes, Reach::some);
    }
}

void note_creations(cl_icd_dispatch& table) {
    table.clCreateBuffer = [](cl_context context, cl_mem_flags flags, size_t size, auto... rest) {
        return noted_buffer("clCreateBuffer", unnoted.clCreateBuffer(context, flags, size, rest...),
                            flags, size);
    };
    table.clCreateBufferWithProperties = [](cl_context context, const cl_mem_properties* properties,
                                            cl_mem_flags flags, size_t size, auto... rest) {
        return noted_buffer(
            "clCreateBufferWithProperties",
            unnoted.clCreateBufferWithProperties(context, properties, flags, size, rest...), flags,
            size);
    };
    table.clCreateSubBuffer = [](cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                                 const void* part, cl_int* status) {
        cl_mem buffer = unnoted.clCreateSubBuffer(parent, flags, type, part, status);
        if (buffer != nullptr && type == CL_BUFFER_CREATE_TYPE_REGION) {
            const auto& region = *static_cast<const cl_buffer_region*>(part);
            writers::note_sub_buffer(buffer, parent, region.origin, region.size);
        }
        return buffer;
    };
}

void note_buffer_transfers(cl_icd_dispatch& table) {
    table.clEnqueueWriteBuffer = [](cl_command_queue queue, cl_mem to, cl_bool blocks,
                                    size_t offset, size_t size, auto... rest) {
        return noted("clEnqueueWriteBuffer",
                     unnoted.clEnqueueWriteBuffer(queue, to, blocks, offset, size, rest...),
                     {to, offset, size});
    };
    table.clEnqueueFillBuffer = [](cl_command_queue queue, cl_mem to, const void* pattern,
                                   size_t length, size_t offset, size_t size, auto... rest) {
        return noted("clEnqueueFillBuffer",
                     unnoted.clEnqueueFillBuffer(queue, to, pattern, length, offset, size, rest...),
                     {to, offset, size});
    };
    table.clEnqueueCopyBuffer = [](cl_command_queue queue, cl_mem from, cl_mem to, size_t source,
                                   size_t offset, size_t size, auto... rest) {
        return noted("clEnqueueCopyBuffer",
                     unnoted.clEnqueueCopyBuffer(queue, from, to, source, offset, size, rest...),
                     {to, offset, size});
    };
    table.clEnqueueWriteBufferRect = [](cl_command_queue queue, cl_mem to, cl_bool blocks,
                                        const size_t* origin, const size_t* source,
                                        const size_t* region, size_t row, size_t slice,
                                        auto... rest) {
        return noted_rectangle("clEnqueueWriteBufferRect",
                               unnoted.clEnqueueWriteBufferRect(queue, to, blocks, origin, source,
                                                                region, row, slice, rest...),
                               to, origin, region, row, slice);
    };
    table.clEnqueueCopyBufferRect = [](cl_command_queue queue, cl_mem from, cl_mem to,
                                       const size_t* source, const size_t* origin,
                                       const size_t* region, size_t source_row, size_t source_slice,
                                       size_t row, size_t slice, auto... rest) {
        return noted_rectangle("clEnqueueCopyBufferRect",
                               unnoted.clEnqueueCopyBufferRect(queue, from, to, source, origin,
                                                               region, source_row, source_slice,
                                                               row, slice, rest...),
                               to, origin, region, row, slice);
    };
    table.clEnqueueCopyImageToBuffer = [](cl_command_queue queue, cl_mem from, cl_mem to,
                                          const size_t* source, const size_t* region, size_t offset,
                                          auto... rest) {
        return noted(
            "clEnqueueCopyImageToBuffer",
            unnoted.clEnqueueCopyImageToBuffer(queue, from, to, source, region, offset, rest...),
            {to, offset, UINT64_MAX - offset}, Reach::some);
    };
    table.clEnqueueMapBuffer = [](cl_command_queue queue, cl_mem buffer, cl_bool blocks,
                                  cl_map_flags flags, size_t offset, size_t size, auto... rest) {
        void* view =
            unnoted.clEnqueueMapBuffer(queue, buffer, blocks, flags, offset, size, rest...);
        note_mapping("clEnqueueMapBuffer", view != nullptr ? flags : 0, {buffer, offset, size});
        return view;
    };
}

void note_svm_transfers(cl_icd_dispatch& table) {
    table.clEnqueueSVMMemcpy = [](cl_command_queue queue, cl_bool blocks, void* to,
                                  const void* from, size_t size, auto... rest) {
        return noted("clEnqueueSVMMemcpy",
                     unnoted.clEnqueueSVMMemcpy(queue, blocks, to, from, size, rest...),
                     Bytes::at(to, size));
    };
    table.clEnqueueSVMMemFill = [](cl_command_queue queue, void* to, const void* pattern,
                                   size_t length, size_t size, auto... rest) {
        return noted("clEnqueueSVMMemFill",
                     unnoted.clEnqueueSVMMemFill(queue, to, pattern, length, size, rest...),
                     Bytes::at(to, size));
    };
    table.clEnqueueSVMMap = [](cl_command_queue queue, cl_bool blocks, cl_map_flags flags, void* at,
                               size_t size, auto... rest) {
        const cl_int status = unnoted.clEnqueueSVMMap(queue, blocks, flags, at, size, rest...);
        note_mapping("clEnqueueSVMMap", status == CL_SUCCESS ? flags : 0, Bytes::at(at, size));
        return status;
    };
}

struct NotedCopy {
    using Function = clEnqueueMemcpyINTEL_fn;
    static cl_int call(Function real, cl_command_queue queue, cl_bool blocks, void* to,
                       const void* from, size_t size, auto... rest) {
        return noted("clEnqueueMemcpyINTEL", real(queue, blocks, to, from, size, rest...),
                     Bytes::at(to, size));
    }
};

struct NotedFill {
    using Function = clEnqueueMemFillINTEL_fn;
    static cl_int call(Function real, cl_command_queue queue, void* to, const void* pattern,
                       size_t length, size_t size, auto... rest) {
        return noted("clEnqueueMemFillINTEL", real(queue, to, pattern, length, size, rest...),
                     Bytes::at(to, size));
    }
};

struct NotedSet {
    using Function = clEnqueueMemsetINTEL_fn;
    static cl_int call(Function real, cl_command_queue queue, void* to, cl_int value, size_t size,
                       auto... rest) {
        return noted("clEnqueueMemsetINTEL", real(queue, to, value, size, rest...),
                     Bytes::at(to, size));
    }
};

} // namespace

void note_writes(cl_icd_dispatch& table) {
    unnoted = table;
    note_creations(table);
    note_buffer_transfers(table);
    note_svm_transfers(table);
    static constexpr auto hooks = std::to_array<ExtensionHook>({
        {"clEnqueueMemcpyINTEL", wrap<NotedCopy>},
        {"clEnqueueMemFillINTEL", wrap<NotedFill>},
        {"clEnqueueMemsetINTEL", wrap<NotedSet>},
    });
    table.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id platform, const char* name) {
        return apply_hooks(hooks, name,
                           unnoted.clGetExtensionFunctionAddressForPlatform(platform, name));
    };
    table.clGetExtensionFunctionAddress = [](const char* name) {
        return apply_hooks(hooks, name, unnoted.clGetExtensionFunctionAddress(name));
    };
}

} // namespace offload::agent::opencl
