// A libOpenCL.so.1 for PoCL alone that starts its layer as Khronos's does from 2026 on, and drops
// a layer that lacks the function for that. TEST_LAYER_START names another, as a later loader
// might.
#include <CL/cl_icd.h>

#include <dlfcn.h>
#include <stdlib.h>

typedef cl_int Start(cl_uint, const cl_icd_dispatch*, cl_uint*, const cl_icd_dispatch**,
                     const cl_properties*);

static const cl_icd_dispatch* dispatch(void) {
    static cl_icd_dispatch vendor;
    static const cl_icd_dispatch* outermost;
    if (outermost != NULL) {
        return outermost;
    }
    void* (*look_up)(const char*) =
        dlsym(dlopen("libpocl.so.2", RTLD_NOW), "clGetExtensionFunctionAddress");
    cl_api_clGetPlatformIDs platforms = (cl_api_clGetPlatformIDs)look_up("clIcdGetPlatformIDsKHR");
    const cl_icd_dispatch** platform = NULL;
    platforms(1, (cl_platform_id*)&platform, NULL);
    vendor = **platform;
    vendor.clGetPlatformIDs = platforms;
    outermost = &vendor;

    const char* other_start = getenv("TEST_LAYER_START");
    Start* start = (Start*)dlsym(dlopen(getenv("OPENCL_LAYERS"), RTLD_NOW),
                                 other_start != NULL ? other_start : "clInitLayerWithProperties");
    cl_uint count = 0;
    if (start != NULL) {
        start(sizeof vendor / sizeof(void*), &vendor, &count, &outermost, NULL);
    }
    return outermost;
}

// No call here takes more than nine arguments, and each fits a register.
#define PARAMETERS long a, long b, long c, long d, long e, long f, long g, long h, long i
#define PASS_ON(name)                                                                              \
    long pass_##name(PARAMETERS) __asm__(#name);                                                   \
    long pass_##name(PARAMETERS) {                                                                 \
        return ((long (*)(PARAMETERS))(void (*)(void))dispatch()->name)(a, b, c, d, e, f, g, h,    \
                                                                        i);                        \
    }
PASS_ON(clBuildProgram)
PASS_ON(clCreateBuffer)
PASS_ON(clCreateCommandQueue)
PASS_ON(clCreateContext)
PASS_ON(clCreateKernel)
PASS_ON(clCreateProgramWithSource)
PASS_ON(clEnqueueNDRangeKernel)
PASS_ON(clEnqueueReadBuffer)
PASS_ON(clGetDeviceIDs)
PASS_ON(clGetDeviceInfo)
PASS_ON(clGetPlatformIDs)
PASS_ON(clGetPlatformInfo)
PASS_ON(clSetKernelArg)
