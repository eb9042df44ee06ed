// usage: devices gpu|cpu|list|context    Finds a device in one of the usual ways and prints its
// type.
#include "harness.h"

static const char* type_of(cl_device_id found) {
    cl_device_type type = 0;
    CHECK(clGetDeviceInfo(found, CL_DEVICE_TYPE, sizeof type, &type, NULL));
    return type == CL_DEVICE_TYPE_GPU ? "GPU" : "CPU";
}

int main(int argc, char** argv) {
    CHECK(argc != 2);
    cl_platform_id platform = NULL;
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    if (has_argument(argv, "context")) {
        cl_int status = CL_SUCCESS;
        context = clCreateContextFromType(NULL, CL_DEVICE_TYPE_GPU, NULL, NULL, &status);
        CHECK(status);
        CHECK(clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof(cl_device_id), (void*)&device,
                               NULL));
    } else if (has_argument(argv, "list")) {
        CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    } else {
        CHECK(clGetDeviceIDs(platform,
                             has_argument(argv, "gpu") ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU, 1,
                             &device, NULL));
    }
    printf("found a %s\n", type_of(device));
    return 0;
}
