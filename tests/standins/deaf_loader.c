// A libOpenCL.so.1 that ignores OPENCL_LAYERS, as CUDA's does. It has only what preflight calls,
// so a program runs only if another loader is put in its place.
#include <CL/cl_icd.h>

#include <dlfcn.h>
#include <stdlib.h>

static void* real(const char* name) {
    unsetenv("OPENCL_LAYERS");
    return dlsym(dlopen(REAL_LOADER, RTLD_NOW | RTLD_DEEPBIND), name);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
    return ((cl_api_clGetPlatformIDs)real(__func__))(capacity, platforms, count);
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t size, void* value,
                         size_t* size_out) {
    return ((cl_api_clGetPlatformInfo)real(__func__))(platform, name, size, value, size_out);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                      cl_device_id* devices, cl_uint* count) {
    return ((cl_api_clGetDeviceIDs)real(__func__))(platform, type, capacity, devices, count);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void* value,
                       size_t* size_out) {
    return ((cl_api_clGetDeviceInfo)real(__func__))(device, name, size, value, size_out);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
