#include "server/agent/opencl/known_answers.h"

#include <atomic>
#include <cstring>

namespace offload::agent::opencl {

namespace {

cl_icd_dispatch vendors;

struct Answer {
    std::atomic_flag is_in_use; ///< A thread that finds this set asks the runtime.
    const void* handle;
    cl_uint name;
    uint64_t era;
    uint64_t value;
};
std::array<Answer, 256> known_answers;
/// An answer holds only in the era in which it was given.
std::atomic<uint64_t> current_era = 1;

/// `Lasting` are the questions whose answers have eight bytes and never change.
template <auto Query, cl_uint... Lasting>
cl_int ask_once(auto handle, cl_uint name, size_t size, void* value, size_t* size_out) {
    const uint64_t key = reinterpret_cast<uintptr_t>(handle) + (uint64_t{name} << 32);
    Answer& answer = known_answers[key * 0x9e3779b97f4a7c15 >> 56];
    if (((name != Lasting) && ...) || size != sizeof answer.value || value == nullptr ||
        size_out != nullptr || answer.is_in_use.test_and_set(std::memory_order_acquire)) {
        return (vendors.*Query)(handle, name, size, value, size_out);
    }
    cl_int status = CL_SUCCESS;
    if (const uint64_t era = current_era;
        answer.era != era || answer.handle != handle || answer.name != name) {
        status = (vendors.*Query)(handle, name, size, &answer.value, nullptr);
        answer.handle = handle;
        answer.name = name;
        answer.era = status == CL_SUCCESS ? era : 0;
    }
    if (status == CL_SUCCESS) {
        std::memcpy(value, &answer.value, size);
    }
    answer.is_in_use.clear(std::memory_order_release);
    return status;
}

/// Another thread may be given a released handle before the call has returned, so the era ends
/// before the call as well as after it.
template <auto Call> void end_era_at(cl_icd_dispatch& table) {
    table.*Call = next.*Call = [](auto... arguments) {
        ++current_era;
        const auto result = (vendors.*Call)(arguments...);
        ++current_era;
        return result;
    };
}

} // namespace

void remember_answers(cl_icd_dispatch& table) {
    using Table = cl_icd_dispatch;
    vendors = next;
    next.clGetCommandQueueInfo = ask_once<&Table::clGetCommandQueueInfo, CL_QUEUE_CONTEXT,
                                          CL_QUEUE_DEVICE, CL_QUEUE_PROPERTIES>;
    next.clGetMemObjectInfo =
        ask_once<&Table::clGetMemObjectInfo, CL_MEM_CONTEXT, CL_MEM_ASSOCIATED_MEMOBJECT,
                 CL_MEM_OFFSET, CL_MEM_SIZE, CL_MEM_FLAGS>;
    next.clGetDeviceInfo = ask_once<&Table::clGetDeviceInfo, CL_DEVICE_TYPE, CL_DEVICE_PLATFORM,
                                    CL_DEVICE_LOCAL_MEM_SIZE, CL_DEVICE_MAX_PARAMETER_SIZE,
                                    CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE>;
    end_era_at<&Table::clReleaseCommandQueue>(table);
    end_era_at<&Table::clReleaseMemObject>(table);
    end_era_at<&Table::clReleaseDevice>(table);
    // An event can keep a released queue alive, and its handle is then freed unseen.
    end_era_at<&Table::clCreateCommandQueue>(table);
    end_era_at<&Table::clCreateCommandQueueWithProperties>(table);
    end_era_at<&Table::clSetCommandQueueProperty>(table);
}

} // namespace offload::agent::opencl
