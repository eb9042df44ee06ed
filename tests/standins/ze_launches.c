// A Level Zero driver that is Intel's, except that Intel's OpenCL runtime for CPUs also builds each
// module, and runs each launch as it is appended. With no GPU, Intel's driver runs nothing.
// TEST_ZE_RUNTIME names that runtime's library. As in ze_copies.c, the other tables are Intel's.
#include <CL/cl_icd.h>
#include <level_zero/ze_ddi.h>

#include <dlfcn.h>
#include <stdlib.h>

enum { max_objects = 64 };

/// The OpenCL program or kernel that goes with one of the driver's.
typedef struct {
    const void* handle;
    void* twin;
    size_t group[3];
} Twin;

static Twin twins[max_objects];
static size_t twin_count;
static ze_module_dditable_t modules;
static ze_kernel_dditable_t kernels;
static ze_command_list_dditable_t lists;
static const cl_icd_dispatch* cl;
static cl_context context;
static cl_command_queue queue;

static Twin* twin_of(const void* handle) {
    Twin* twin = &twins[twin_count - 1];
    while (twin->handle != handle) {
        --twin;
    }
    return twin;
}

/// The runtime is called directly, since the OpenCL loader would load gdb-offload's agent too.
static void open_runtime(void) {
    typedef void* (*Lookup)(const char*);
    typedef cl_int (*List)(cl_uint, cl_platform_id*, cl_uint*);
    const Lookup lookup = (Lookup)dlsym(dlopen(getenv("TEST_ZE_RUNTIME"), RTLD_LAZY),
                                        "clGetExtensionFunctionAddress");
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    ((List)lookup("clIcdGetPlatformIDsKHR"))(1, &platform, NULL);
    cl = *(const cl_icd_dispatch**)platform;
    cl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL);
    context = cl->clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = cl->clCreateCommandQueueWithProperties(context, device, NULL, NULL);
}

static ze_result_t create_module(ze_context_handle_t owner, ze_device_handle_t device,
                                 const ze_module_desc_t* description, ze_module_handle_t* module,
                                 ze_module_build_log_handle_t* log) {
    const ze_result_t result = modules.pfnCreate(owner, device, description, module, log);
    if (cl == NULL) {
        open_runtime();
    }
    cl_program program =
        cl->clCreateProgramWithIL(context, description->pInputModule, description->inputSize, NULL);
    cl->clBuildProgram(program, 0, NULL, "-cl-std=CL2.0", NULL, NULL);
    twins[twin_count++] = (Twin){*module, program};
    return result;
}

static ze_result_t create_kernel(ze_module_handle_t module, const ze_kernel_desc_t* description,
                                 ze_kernel_handle_t* kernel) {
    const ze_result_t result = kernels.pfnCreate(module, description, kernel);
    cl_kernel twin = cl->clCreateKernel(twin_of(module)->twin, description->pKernelName, NULL);
    twins[twin_count++] = (Twin){*kernel, twin};
    return result;
}

static ze_result_t set_argument(ze_kernel_handle_t kernel, uint32_t index, size_t size,
                                const void* value) {
    cl_kernel twin = twin_of(kernel)->twin;
    // Level Zero does not say which arguments are pointers. No number in the tests is as large.
    if (size == sizeof(void*) && value != NULL && *(const uint64_t*)value > UINT32_MAX) {
        cl->clSetKernelArgSVMPointer(twin, index, *(void* const*)value);
    } else {
        cl->clSetKernelArg(twin, index, size, value);
    }
    return kernels.pfnSetArgumentValue(kernel, index, size, value);
}

static ze_result_t set_group(ze_kernel_handle_t kernel, uint32_t x, uint32_t y, uint32_t z) {
    Twin* twin = twin_of(kernel);
    *twin = (Twin){kernel, twin->twin, {x, y, z}};
    return kernels.pfnSetGroupSize(kernel, x, y, z);
}

static ze_result_t launch(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                          const ze_group_count_t* groups, ze_event_handle_t signal, uint32_t count,
                          ze_event_handle_t* awaited) {
    const Twin* twin = twin_of(kernel);
    const size_t global[] = {groups->groupCountX * twin->group[0],
                             groups->groupCountY * twin->group[1],
                             groups->groupCountZ * twin->group[2]};
    if (cl->clEnqueueNDRangeKernel(queue, twin->twin, 3, NULL, global, twin->group, 0, NULL,
                                   NULL) != CL_SUCCESS ||
        cl->clFinish(queue) != CL_SUCCESS) {
        return ZE_RESULT_ERROR_UNKNOWN;
    }
    return lists.pfnAppendBarrier(list, signal, count, awaited);
}

/// Defines the function that gives the loader Intel's table, with the changes that follow.
#define TABLE(function, real, ...)                                                                 \
    ze_result_t function(ze_api_version_t version, __typeof__(real)* pDdiTable) {                  \
        __typeof__(&(function)) get =                                                              \
            (__typeof__(get))dlsym(dlopen("libze_intel_gpu.so.1", RTLD_LAZY), #function);          \
        get(version, &(real));                                                                     \
        const ze_result_t result = get(version, pDdiTable);                                        \
        __VA_ARGS__;                                                                               \
        return result;                                                                             \
    }

// NOLINTBEGIN(readability-identifier-naming): the loader looks these up.
TABLE(zeGetModuleProcAddrTable, modules, pDdiTable->pfnCreate = create_module)
TABLE(zeGetKernelProcAddrTable, kernels, pDdiTable->pfnCreate = create_kernel,
      pDdiTable->pfnSetArgumentValue = set_argument, pDdiTable->pfnSetGroupSize = set_group)
TABLE(zeGetCommandListProcAddrTable, lists, pDdiTable->pfnAppendLaunchKernel = launch)
// NOLINTEND(readability-identifier-naming)
