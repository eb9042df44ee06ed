#include "server/agent/host_model/runtime_allocations.h"
#include "server/agent/opencl/device_memory.h"
#include "server/agent/opencl/inspection.h"
#include "server/agent/session/memory_list.h"
#include "server/base/shared.h"

#include <map>

namespace offload::agent::opencl {

namespace {

/// The functions that were in the table before ours.
cl_icd_dispatch unlisted;

/// The number of references that the program has to each buffer and image. The plugin must never
/// use a handle that the program has given up.
auto memory_references() {
    static auto& all = lasting<Shared<std::map<cl_mem, int>>>();
    return all.lock();
}

template <typename Work> void track_for_gdb(const Work& work) {
    track([&] {
        if (debugger::attached()) {
            work();
        }
    });
}

void list_object(cl_mem memory) {
    MemoryRecord record{.kind = MemoryRecord::Kind::buffer,
                        .handle = reinterpret_cast<uintptr_t>(memory),
                        .size = about<size_t>(memory, CL_MEM_SIZE),
                        .owner = about<uintptr_t>(memory, CL_MEM_CONTEXT)};
    if (about<cl_mem_object_type>(memory, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER) {
        record.kind = MemoryRecord::Kind::image;
        const ImageShape& shape = record.shape = describe_image(memory);
        record.size = info<size_t>(next.clGetImageInfo, memory, CL_IMAGE_ELEMENT_SIZE) *
                      shape.size[0] * shape.size[1] * shape.size[2] *
                      std::max<int64_t>(shape.layers, 1);
    }
    (*memory_references())[memory] = 1;
    list_memory(record);
}

template <auto Create> void list_objects_of(cl_icd_dispatch& table) {
    table.*Create = [](auto... arguments) {
        cl_mem memory = (unlisted.*Create)(arguments...);
        if (memory != nullptr) {
            track_for_gdb([&] { list_object(memory); });
        }
        return memory;
    };
}

template <auto Create> void list_contexts_of(cl_icd_dispatch& table) {
    table.*Create = [](auto... arguments) {
        cl_context context = (unlisted.*Create)(arguments...);
        if (context != nullptr) {
            track_for_gdb([&] {
                list_context(context, is_cpu_context(context)
                                          ? MemoryRecord::Kind::host_allocation
                                          : MemoryRecord::Kind::device_allocation);
            });
        }
        return context;
    };
}

void count_memory_reference(cl_mem memory, int change) {
    track_for_gdb([&] {
        const auto all = memory_references();
        const auto found = all->find(memory);
        if (found == all->end()) {
            return;
        }
        found->second += change;
        if (found->second == 0) {
            all->erase(found);
            unlist_memory(memory);
        }
    });
}

void list_mapping(const void* owner, const void* address, size_t offset, size_t size,
                  cl_map_flags flags) {
    if (address != nullptr && (flags & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION)) != 0) {
        list_memory({.kind = MemoryRecord::Kind::mapping,
                     .handle = reinterpret_cast<uintptr_t>(address),
                     .size = size,
                     .owner = reinterpret_cast<uintptr_t>(owner),
                     .offset = offset});
    }
}

void list_mappings(cl_icd_dispatch& table) {
    table.clEnqueueMapBuffer = [](cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                  cl_map_flags flags, size_t offset, size_t size, auto... rest) {
        void* address =
            unlisted.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, rest...);
        track_for_gdb([&] { list_mapping(buffer, address, offset, size, flags); });
        return address;
    };
    table.clEnqueueUnmapMemObject = [](cl_command_queue queue, cl_mem memory, void* address,
                                       auto... rest) {
        track_for_gdb([&] { unlist_mapping(memory, address); });
        return unlisted.clEnqueueUnmapMemObject(queue, memory, address, rest...);
    };
    table.clEnqueueSVMMap = [](cl_command_queue queue, cl_bool blocking, cl_map_flags flags,
                               void* address, size_t size, auto... rest) {
        const cl_int status =
            unlisted.clEnqueueSVMMap(queue, blocking, flags, address, size, rest...);
        track_for_gdb([&] {
            if (const auto whole = allocation_at(address); whole && status == CL_SUCCESS) {
                list_mapping(whole->base, address,
                             static_cast<char*>(address) - static_cast<char*>(whole->base), size,
                             flags);
            }
        });
        return status;
    };
    table.clEnqueueSVMUnmap = [](cl_command_queue queue, void* address, auto... rest) {
        track_for_gdb([&] {
            if (const auto whole = allocation_at(address)) {
                unlist_mapping(whole->base, address);
            }
        });
        return unlisted.clEnqueueSVMUnmap(queue, address, rest...);
    };
}

} // namespace

void list_memory_objects(cl_icd_dispatch& table) {
    unlisted = table;
    list_contexts_of<&cl_icd_dispatch::clCreateContext>(table);
    list_contexts_of<&cl_icd_dispatch::clCreateContextFromType>(table);
    list_objects_of<&cl_icd_dispatch::clCreateBuffer>(table);
    list_objects_of<&cl_icd_dispatch::clCreateBufferWithProperties>(table);
    list_objects_of<&cl_icd_dispatch::clCreateSubBuffer>(table);
    list_objects_of<&cl_icd_dispatch::clCreateImage>(table);
    list_objects_of<&cl_icd_dispatch::clCreateImageWithProperties>(table);
    list_objects_of<&cl_icd_dispatch::clCreateImage2D>(table);
    list_objects_of<&cl_icd_dispatch::clCreateImage3D>(table);
    table.clRetainMemObject = [](cl_mem memory) {
        count_memory_reference(memory, 1);
        return unlisted.clRetainMemObject(memory);
    };
    table.clReleaseMemObject = [](cl_mem memory) {
        count_memory_reference(memory, -1);
        return unlisted.clReleaseMemObject(memory);
    };
    list_mappings(table);
}

} // namespace offload::agent::opencl
