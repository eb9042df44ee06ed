// The functions through which an OpenCL loader installs a layer.
#include "server/agent/dispatch/start.h"
#include "server/agent/opencl/inspection.h"
#include "server/agent/opencl/known_answers.h"
#include "server/agent/opencl/runtime.h"
#include "server/agent/session/hand_over.h"
#include "server/agent/session/log.h"
#include "server/contracts/handshake.h"

#include <CL/cl_layer.h>

#include <cstring>
#include <dlfcn.h>

namespace offload::agent::opencl {

cl_icd_dispatch next;

namespace {

template <typename Value>
cl_int answer_with(Value answer, size_t size, void* value, size_t* size_out) {
    if (value != nullptr && size < sizeof answer) {
        return CL_INVALID_VALUE;
    }
    if (value != nullptr) {
        std::memcpy(value, &answer, sizeof answer);
    }
    if (size_out != nullptr) {
        *size_out = sizeof answer;
    }
    return CL_SUCCESS;
}

/// The agent goes on calling the loader until the process ends, so `dlclose` must not remove it.
void keep_loaded(const void* loader_code) {
    if (Dl_info loader{}; dladdr(loader_code, &loader) != 0) {
        dlopen(loader.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    }
}

cl_int install(const void* loader_code, cl_uint num_entries, const cl_icd_dispatch* target_dispatch,
               cl_uint* num_entries_ret, const cl_icd_dispatch** layer_dispatch_ret) try {
    static cl_icd_dispatch table;
    constexpr cl_uint entries = sizeof table / sizeof(void*);
    if (num_entries < entries) {
        return CL_INVALID_VALUE;
    }
    // A second loader in the process would otherwise make this layer call itself.
    if (next.clGetPlatformIDs != nullptr) {
        if (is_analysed()) {
            note_incomplete(process_name() +
                            " has two OpenCL loaders, and calls through the second were not "
                            "seen. Link all of its parts with the same one.");
        }
        return CL_INVALID_VALUE;
    }
    keep_loaded(loader_code);
    table = next = *target_dispatch;
    remember_answers(table);
    intercept_devices(table);
    intercept_programs(table);
    intercept_kernels(table);
    intercept_queues(table);
    intercept_events(table);
    intercept_launches(table);
    intercept_svm(table);
    intercept_extensions(table);
    list_memory_objects(table);
    offer_fetching(table);
    const cl_icd_dispatch plain = table;
    if (start_adapter()) {
        add_checks(table);
    }
    note_writes(table);
    follow_command_buffers(table, plain);
    watch_calls(table);
    // Creating a context is the first sign that a process means to use a device, and not only to
    // list some.
    static const cl_icd_dispatch complete = table;
    table.clCreateContext = [](auto... arguments) {
        ask_for_debugger();
        return complete.clCreateContext(arguments...);
    };
    table.clCreateContextFromType = [](auto... arguments) {
        ask_for_debugger();
        return complete.clCreateContextFromType(arguments...);
    };
    table.clGetPlatformInfo = [](cl_platform_id platform, cl_platform_info name, size_t size,
                                 void* value, size_t* size_out) {
        return name == handshake::question
                   ? answer_with(handshake::answer, size, value, size_out)
                   : complete.clGetPlatformInfo(platform, name, size, value, size_out);
    };
    *num_entries_ret = entries;
    *layer_dispatch_ret = &table;
    return CL_SUCCESS;
} catch (const std::exception&) {
    return CL_OUT_OF_HOST_MEMORY;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming): Khronos's names.
#pragma GCC visibility push(default)
extern "C" {

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void* param_value,
                      size_t* param_value_size_ret) {
    return param_name == CL_LAYER_API_VERSION
               ? answer_with(cl_layer_api_version{CL_LAYER_API_VERSION_100}, param_value_size,
                             param_value, param_value_size_ret)
               : CL_INVALID_VALUE;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch,
                   cl_uint* num_entries_ret, const cl_icd_dispatch** layer_dispatch_ret) {
    return install(__builtin_return_address(0), num_entries, target_dispatch, num_entries_ret,
                   layer_dispatch_ret);
}

/// Khronos's loader calls this one from 2026 on. No property has been defined yet. Its optional
/// partner, clDeinitLayer, is left out: the loader stays until exit, when the agent concludes
/// anyway.
cl_int clInitLayerWithProperties(cl_uint num_entries, const cl_icd_dispatch* target_dispatch,
                                 cl_uint* num_entries_ret,
                                 const cl_icd_dispatch** layer_dispatch_ret,
                                 const cl_properties* properties) {
    if (properties != nullptr && *properties != 0) {
        return CL_INVALID_PROPERTY;
    }
    return install(__builtin_return_address(0), num_entries, target_dispatch, num_entries_ret,
                   layer_dispatch_ret);
}

} // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)

} // namespace offload::agent::opencl
