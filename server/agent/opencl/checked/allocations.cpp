// Passes SVM and USM to the host model.
#include "server/agent/host_model/allocations.h"

#include "server/agent/opencl/checked/calls.h"
#include "server/agent/opencl/checked/memory.h"
#include "server/agent/opencl/checked/queues.h"
#include "server/base/loaded_object.h"

#include <cstring>

namespace offload::agent::opencl::checked {

namespace {

using Kind = Buffer::Kind;

void release(cl_context context, void* pointer, bool waits,
             const std::function<void(void*)>& real) {
    if (void* padded = pointer_to_free(pointer)) {
        next.clRetainContext(context);
        free_later(pointer, waits, is_cpu_context(context), [=] {
            real(padded);
            next.clReleaseContext(context);
        });
    }
}

void* allocate_svm(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
    const Kind kind = (flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0 ? Kind::shared : Kind::coarse;
    const BufferPointer buffer = buffer_with_flags(kind, context, flags, size);
    buffer->host_atomics = (flags & CL_MEM_SVM_ATOMICS) != 0;
    return allocate(buffer, is_cpu_context(context), alignment, [&](size_t bytes) {
        return inner.clSVMAlloc(context, flags, bytes, alignment);
    });
}

void free_svm(cl_context context, void* pointer) {
    release(context, pointer, false, [context](void* padded) { inner.clSVMFree(context, padded); });
}

template <typename Callback>
cl_int enqueue_free(cl_command_queue queue, cl_uint count, void** pointers, Callback callback,
                    void* data, cl_uint wait_count, const cl_event* list, cl_event* event) {
    std::vector<void*> given(pointers, pointers + (pointers != nullptr ? count : 0));
    std::vector<void*> freed;
    // A callback does the freeing itself, and expects the program's own pointers.
    for (void*& pointer : callback == nullptr ? std::span(given) : std::span<void*>()) {
        void* padded = pointer_to_free(pointer);
        if (padded != nullptr) {
            freed.push_back(pointer);
        }
        pointer = padded;
    }
    return submit(
        {queue, wait_count, list, event}, false,
        [&](cl_event* made) {
            return inner.clEnqueueSVMFree(queue, count,
                                          pointers != nullptr ? given.data() : nullptr, callback,
                                          data, wait_count, list, made);
        },
        [freed](HostModel& model, const CommandPointer&, bool succeeded) {
            for (const void* pointer : succeeded ? freed : std::vector<void*>()) {
                forget_allocation(model, pointer);
            }
        });
}

using Properties = const cl_mem_properties_intel*;

void* allocate_on_host(clHostMemAllocINTEL_fn real, cl_context context, Properties properties,
                       size_t size, cl_uint alignment, cl_int* status) {
    return allocate(
        new_buffer(Kind::shared, context, size), is_cpu_context(context), alignment,
        [&](size_t bytes) { return real(context, properties, bytes, alignment, status); });
}

template <Kind Made>
void* allocate_for_device(clDeviceMemAllocINTEL_fn real, cl_context context, cl_device_id device,
                          Properties properties, size_t size, cl_uint alignment, cl_int* status) {
    const BufferPointer buffer = new_buffer(Made, context, size);
    buffer->device = Made == Kind::device ? device : nullptr;
    return allocate(buffer, is_cpu_context(context), alignment, [&](size_t bytes) {
        return real(context, device, properties, bytes, alignment, status);
    });
}

cl_int free_usm(clMemFreeINTEL_fn real, cl_context context, void* pointer) {
    // SYCL uses the blocking form here, but promises nothing of the kind.
    bool waits = contains(Call::current().name(), "Blocking");
    if (waits) {
        const HostStack stack = HostStack::capture();
        waits = std::ranges::none_of(stack.addresses(), [](uintptr_t pc) {
            return contains(object_at(pc).name, "/libsycl");
        });
    }
    release(context, pointer, waits, [=](void* padded) { real(context, padded); });
    return CL_SUCCESS;
}

cl_int describe_allocation(clGetMemAllocInfoINTEL_fn real, cl_context context, const void* pointer,
                           cl_mem_info_intel name, size_t size, void* value, size_t* size_out) {
    const cl_int status = real(context, pointer, name, size, value, size_out);
    const BufferPointer buffer = find_allocation(pointer);
    if (status == CL_SUCCESS && buffer && value != nullptr &&
        (name == CL_MEM_ALLOC_BASE_PTR_INTEL || name == CL_MEM_ALLOC_SIZE_INTEL)) {
        std::memcpy(value, name == CL_MEM_ALLOC_SIZE_INTEL ? &buffer->size : &buffer->address,
                    sizeof(uint64_t));
    }
    return status;
}

} // namespace

void* check_allocation_extension(const char* name, void* function) {
    static constexpr auto hooks = std::to_array<ExtensionHook>({
        OFFLOAD_EXTENSION(clHostMemAllocINTEL, allocate_on_host),
        OFFLOAD_EXTENSION(clDeviceMemAllocINTEL, allocate_for_device<Kind::device>),
        OFFLOAD_EXTENSION(clSharedMemAllocINTEL, allocate_for_device<Kind::shared>),
        OFFLOAD_EXTENSION(clMemFreeINTEL, free_usm),
        OFFLOAD_EXTENSION(clMemBlockingFreeINTEL, free_usm),
        OFFLOAD_EXTENSION(clGetMemAllocInfoINTEL, describe_allocation),
        OFFLOAD_EXTENSION(clSetKernelArgMemPointerINTEL,
                          [](auto real, auto... rest) { return real(rest...); }),
        OFFLOAD_EXTENSION(clCreateBufferWithPropertiesINTEL,
                          [](auto real, auto... rest) { return adopt(real(rest...)); }),
    });
    return apply_hooks(hooks, name, function);
}

void check_allocations(cl_icd_dispatch& table) {
    table.clSVMAlloc = allocate_svm;
    table.clSVMFree = free_svm;
    table.clEnqueueSVMFree = enqueue_free;
}

} // namespace offload::agent::opencl::checked
