// An OpenCL layer that makes the CPU look like a real GPU to the agent above it.
#include "layer.h"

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

static void add_functions(void) {
    table.clGetDeviceIDs = get_device_ids;
    table.clGetDeviceInfo = get_device_info;
}
