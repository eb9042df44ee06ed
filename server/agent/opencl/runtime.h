// The real OpenCL runtime below this layer, and small helpers for calling it.
#pragma once

#include "server/agent/session/track.h"
#include "server/base/error.h"

#include <CL/cl_icd.h>

#include <algorithm>
#include <span>
#include <vector>

namespace offload::agent::opencl {

extern cl_icd_dispatch next;

inline void check(cl_int status, const char* call) {
    if (status != CL_SUCCESS) {
        throw Error(std::string(call) + " failed with error " + std::to_string(status));
    }
}

/// The answer to one of the clGet...Info calls, or zero if there is none.
template <typename Value, typename Query, typename... Keys> Value info(Query query, Keys... keys) {
    std::array<Value, 1> value{};
    return query(keys..., sizeof value, static_cast<void*>(value.data()), nullptr) == CL_SUCCESS
               ? value[0]
               : Value{};
}

template <typename Value, typename Query, typename... Keys>
std::vector<Value> info_list(Query query, Keys... keys) {
    size_t bytes = 0;
    if (query(keys..., 0, nullptr, &bytes) != CL_SUCCESS) {
        return {};
    }
    std::vector<Value> values(bytes / sizeof(std::array<Value, 1>));
    return query(keys..., bytes, static_cast<void*>(values.data()), nullptr) == CL_SUCCESS
               ? values
               : std::vector<Value>();
}

template <typename Query, typename... Keys> std::string info_text(Query query, Keys... keys) {
    std::vector<char> letters = info_list<char>(query, keys...);
    letters.push_back('\0');
    return letters.data();
}

template <typename Value> Value about(cl_mem memory, cl_mem_info name) {
    return info<Value>(next.clGetMemObjectInfo, memory, name);
}

inline bool is_cpu(cl_device_id device) {
    return (info<cl_device_type>(next.clGetDeviceInfo, device, CL_DEVICE_TYPE) &
            CL_DEVICE_TYPE_CPU) != 0;
}

inline cl_context context_of(cl_command_queue queue) {
    return info<cl_context>(next.clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT);
}

inline bool is_in_order(cl_command_queue queue) {
    return (info<cl_command_queue_properties>(next.clGetCommandQueueInfo, queue,
                                              CL_QUEUE_PROPERTIES) &
            CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
}

inline bool is_cpu_context(cl_context context) {
    return std::ranges::all_of(
        info_list<cl_device_id>(next.clGetContextInfo, context, CL_CONTEXT_DEVICES), is_cpu);
}

/// Owns one reference to an OpenCL object.
template <typename Object, auto Release> class Reference {
public:
    Reference() = default;
    explicit Reference(Object object) : object_(object) {}
    Reference(Reference&& other) noexcept : object_(other.release()) {}
    Reference& operator=(Reference&& other) noexcept {
        std::swap(object_, other.object_);
        return *this;
    }
    ~Reference() {
        if (object_ != nullptr) {
            (next.*Release)(object_);
        }
    }

    [[nodiscard]] Object get() const { return object_; }
    /// For wait lists of one, and for calls that return a new object through a pointer.
    Object* address() { return &object_; }
    Object release() { return std::exchange(object_, nullptr); }

private:
    Object object_ = nullptr;
};

using Event = Reference<cl_event, &cl_icd_dispatch::clReleaseEvent>;
using QueueReference = Reference<cl_command_queue, &cl_icd_dispatch::clReleaseCommandQueue>;
using Memory = Reference<cl_mem, &cl_icd_dispatch::clReleaseMemObject>;

// Each part of the layer puts its own functions into the table.
void intercept_devices(cl_icd_dispatch& table);
void intercept_programs(cl_icd_dispatch& table);
void intercept_kernels(cl_icd_dispatch& table);
void intercept_queues(cl_icd_dispatch& table);
void intercept_events(cl_icd_dispatch& table);
void intercept_launches(cl_icd_dispatch& table);
void intercept_svm(cl_icd_dispatch& table);
void intercept_extensions(cl_icd_dispatch& table);
// These wrap what is in the table by then.
void add_checks(cl_icd_dispatch& table);
/// `plain` is the table as it was before the checks were added.
void follow_command_buffers(cl_icd_dispatch& table, const cl_icd_dispatch& plain);
void note_writes(cl_icd_dispatch& table);
void watch_calls(cl_icd_dispatch& table);

} // namespace offload::agent::opencl
