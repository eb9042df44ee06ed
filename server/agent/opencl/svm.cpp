#include "server/agent/host_model/runtime_allocations.h"
#include "server/agent/opencl/runtime.h"

namespace offload::agent::opencl {

namespace {

void* allocate_svm(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
    void* base = next.clSVMAlloc(context, flags, size, alignment);
    const bool fine = (flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0;
    note_allocation(
        {fine ? Allocation::Kind::shared : Allocation::Kind::coarse_svm, context, base, size});
    return base;
}

template <typename... Rest>
cl_int enqueue_svm_free(cl_command_queue queue, cl_uint count, void** pointers, Rest... rest) {
    for (cl_uint index = 0; pointers != nullptr && index < count; ++index) {
        note_free(pointers[index]);
    }
    return next.clEnqueueSVMFree(queue, count, pointers, rest...);
}

} // namespace

void intercept_svm(cl_icd_dispatch& table) {
    table.clSVMAlloc = allocate_svm;
    table.clSVMFree = [](cl_context context, void* base) {
        note_free(base);
        next.clSVMFree(context, base);
    };
    table.clEnqueueSVMFree = enqueue_svm_free;
}

} // namespace offload::agent::opencl
