// The two functions through which an OpenCL loader installs a layer.
#include "server/agent/collection/log.h"
#include "server/agent/core/hand_over.h"
#include "server/agent/opencl/runtime.h"

#include <CL/cl_layer.h>

#include <cstring>

namespace offload::agent::opencl {
cl_icd_dispatch next;
}

using namespace offload::agent;

extern "C" [[gnu::visibility("default")]] cl_int clGetLayerInfo(cl_layer_info param_name,
                                                                size_t param_value_size,
                                                                void* param_value,
                                                                size_t* param_value_size_ret) {
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (param_name != CL_LAYER_API_VERSION ||
        (param_value != nullptr && param_value_size < sizeof version)) {
        return CL_INVALID_VALUE;
    }
    if (param_value != nullptr) {
        std::memcpy(param_value, &version, sizeof version);
    }
    if (param_value_size_ret != nullptr) {
        *param_value_size_ret = sizeof version;
    }
    return CL_SUCCESS;
}

extern "C" [[gnu::visibility("default")]] cl_int
clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch, cl_uint* num_entries_ret,
            const cl_icd_dispatch** layer_dispatch_ret) try {
    using namespace opencl;
    static cl_icd_dispatch table;
    constexpr cl_uint entries = sizeof table / sizeof(void*);
    // A second loader in the process would otherwise make this layer call itself.
    if (num_entries < entries || next.clGetPlatformIDs != nullptr) {
        return CL_INVALID_VALUE;
    }
    table = next = *target_dispatch;
    intercept_devices(table);
    intercept_programs(table);
    intercept_kernels(table);
    intercept_queues(table);
    intercept_events(table);
    intercept_launches(table);
    intercept_shared_memory(table);
    intercept_extensions(table);
    if (analysis().checks != offload::Checks::none) {
        add_checks(table);
    } else if (analysis().traces && open_log()) {
        add_tracing(table);
    }
    watch_calls(table);
    // The first sign that a process means to use a device, and not only to list some.
    static const cl_icd_dispatch complete = table;
    table.clCreateContext = [](auto... arguments) {
        ask_for_debugger();
        return complete.clCreateContext(arguments...);
    };
    table.clCreateContextFromType = [](auto... arguments) {
        ask_for_debugger();
        return complete.clCreateContextFromType(arguments...);
    };
    *num_entries_ret = entries;
    *layer_dispatch_ret = &table;
    debugger::attached();
    return CL_SUCCESS;
} catch (const std::exception&) {
    return CL_OUT_OF_HOST_MEMORY;
}
