// The set-up that any program of Level Zero's needs.
#pragma once

#include <level_zero/ze_api.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) check(call, #call)

enum { items = 16, group = 4, bytes = items * sizeof(int) };

static ze_context_handle_t context;
static ze_device_handle_t device;
static ze_event_pool_handle_t pool;

static inline void check(ze_result_t result, const char* call) {
    if (result != ZE_RESULT_SUCCESS) {
        printf("%s failed with %#x\n", call, result);
        exit(1);
    }
}

static inline void open_device(void) {
    ze_driver_handle_t driver = NULL;
    uint32_t count = 1;
    CHECK(zeInit(ZE_INIT_FLAG_GPU_ONLY));
    CHECK(zeDriverGet(&count, &driver));
    CHECK(zeDeviceGet(driver, &count, &device));
    const ze_context_desc_t description = {ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    CHECK(zeContextCreate(driver, &description, &context));
    const ze_event_pool_desc_t events = {ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, NULL,
                                         ZE_EVENT_POOL_FLAG_HOST_VISIBLE, 8};
    CHECK(zeEventPoolCreate(context, &events, 1, &device, &pool));
}

/// The file's bytes stay in memory for good.
static inline ze_module_desc_t read_module(const char* name) {
    static uint8_t memory[1 << 20];
    static size_t used = 0;
    FILE* file = fopen(name, "rb");
    if (file == NULL) {
        perror(name);
        exit(1);
    }
    const size_t size = fread(memory + used, 1, sizeof memory - used, file);
    fclose(file);
    used += size;
    return (ze_module_desc_t){ZE_STRUCTURE_TYPE_MODULE_DESC, NULL, ZE_MODULE_FORMAT_IL_SPIRV, size,
                              memory + used - size,          ""};
}

static inline ze_module_handle_t make_module(ze_module_desc_t description) {
    ze_module_handle_t module = NULL;
    CHECK(zeModuleCreate(context, device, &description, &module, NULL));
    return module;
}

static inline ze_kernel_handle_t make_kernel(ze_module_handle_t module, const char* name) {
    const ze_kernel_desc_t description = {ZE_STRUCTURE_TYPE_KERNEL_DESC, NULL, 0, name};
    ze_kernel_handle_t kernel = NULL;
    CHECK(zeKernelCreate(module, &description, &kernel));
    CHECK(zeKernelSetGroupSize(kernel, group, 1, 1));
    return kernel;
}

static inline ze_command_queue_handle_t make_queue(void) {
    const ze_command_queue_desc_t description = {ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
    ze_command_queue_handle_t queue = NULL;
    CHECK(zeCommandQueueCreate(context, device, &description, &queue));
    return queue;
}

static inline ze_command_list_handle_t make_list(void) {
    const ze_command_list_desc_t description = {ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC};
    ze_command_list_handle_t list = NULL;
    CHECK(zeCommandListCreate(context, device, &description, &list));
    return list;
}

static inline ze_command_list_handle_t make_immediate_list(void) {
    const ze_command_queue_desc_t description = {ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
    ze_command_list_handle_t list = NULL;
    CHECK(zeCommandListCreateImmediate(context, device, &description, &list));
    return list;
}

static inline ze_event_handle_t make_event(void) {
    static uint32_t made = 0;
    const ze_event_desc_t description = {ZE_STRUCTURE_TYPE_EVENT_DESC, NULL, made++,
                                         ZE_EVENT_SCOPE_FLAG_HOST, ZE_EVENT_SCOPE_FLAG_HOST};
    ze_event_handle_t event = NULL;
    CHECK(zeEventCreate(pool, &description, &event));
    return event;
}

static const ze_device_mem_alloc_desc_t on_device = {ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
static const ze_host_mem_alloc_desc_t on_host = {ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};

static inline int* shared_ints(size_t count) {
    void* memory = NULL;
    const size_t size = count * sizeof(int);
    CHECK(zeMemAllocShared(context, &on_device, &on_host, size, 0, device, &memory)); // @shared
    return memory;
}

static inline int* device_ints(size_t count) {
    void* memory = NULL;
    CHECK(zeMemAllocDevice(context, &on_device, count * sizeof(int), 0, device, &memory));
    return memory;
}

static inline void set_pointer(ze_kernel_handle_t kernel, uint32_t index, const int* pointer) {
    CHECK(zeKernelSetArgumentValue(kernel, index, sizeof pointer, (const void*)&pointer));
}

static inline void show(const int* data) {
    const int last = data[items - 1]; // @show
    printf("result: %d %d %d %d %d\n", data[0], data[1], data[2], data[3], last);
}
