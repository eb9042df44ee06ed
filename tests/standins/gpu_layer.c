// An OpenCL layer that makes the CPU look like a real GPU to the agent above it.
#include <CL/cl_layer.h>

static cl_icd_dispatch next;
static cl_icd_dispatch table;

static cl_int get_device_ids(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                             cl_device_id* devices, cl_uint* count) {
    if ((type & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT)) == 0) {
        return CL_DEVICE_NOT_FOUND;
    }
    return next.clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, capacity, devices, count);
}

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t size, void* value,
                              size_t* size_out) {
    const cl_int status = next.clGetDeviceInfo(device, name, size, value, size_out);
    if (status == CL_SUCCESS && name == CL_DEVICE_TYPE && value != NULL) {
        *(cl_device_type*)value = CL_DEVICE_TYPE_GPU;
    }
    return status;
}

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void* param_value,
                      size_t* param_value_size_ret) {
    if (param_name != CL_LAYER_API_VERSION || param_value_size < sizeof(cl_layer_api_version)) {
        return CL_INVALID_VALUE;
    }
    *(cl_layer_api_version*)param_value = CL_LAYER_API_VERSION_100;
    if (param_value_size_ret != NULL) {
        *param_value_size_ret = sizeof(cl_layer_api_version);
    }
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch,
                   cl_uint* num_entries_ret, const cl_icd_dispatch** layer_dispatch_ret) {
    table = next = *target_dispatch;
    table.clGetDeviceIDs = get_device_ids;
    table.clGetDeviceInfo = get_device_info;
    *num_entries_ret = num_entries;
    *layer_dispatch_ret = &table;
    return CL_SUCCESS;
}
