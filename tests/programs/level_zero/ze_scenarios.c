// usage: ze_scenarios SCENARIO [bug]
// Calls Level Zero directly. With "bug", most scenarios have one fault.
#include "ze_harness.h"

#include <stdbool.h>
#include <string.h>

static bool bug;
static ze_module_handle_t module;
static const ze_group_count_t groups = {items / group, 1, 1};

static void run_and_wait(ze_command_list_handle_t list) {
    ze_command_queue_handle_t queue = make_queue();
    CHECK(zeCommandListClose(list));
    CHECK(zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL)); // @execute
    CHECK(zeCommandQueueSynchronize(queue, UINT64_MAX));
    CHECK(zeCommandListDestroy(list));
    CHECK(zeCommandQueueDestroy(queue));
}

static void finish(int* data) {
    show(data);
    CHECK(zeMemFree(context, data));
}

/// A list keeps the arguments that its launch was appended with, and runs twice.
static void recorded(void) {
    int* data = shared_ints(items);
    for (int index = 0; index < items; ++index) {
        data[index] = index;
    }
    ze_kernel_handle_t kernel = make_kernel(module, "reverse");
    int factor = 10;
    set_pointer(kernel, 0, data);
    CHECK(zeKernelSetArgumentValue(kernel, 1, group * sizeof(int), NULL));
    CHECK(zeKernelSetArgumentValue(kernel, 2, sizeof factor, &factor));
    CHECK(zeKernelSetArgumentValue(kernel, 3, sizeof(int64_t), NULL));
    ze_command_list_handle_t list = make_list();
    CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups, NULL, 0, NULL)); // @append_reverse
    CHECK(zeCommandListClose(list));
    factor = -1;
    CHECK(zeKernelSetArgumentValue(kernel, 2, sizeof factor, &factor));

    ze_command_queue_handle_t queue = make_queue();
    const ze_fence_desc_t description = {ZE_STRUCTURE_TYPE_FENCE_DESC};
    ze_fence_handle_t fence = NULL;
    CHECK(zeFenceCreate(queue, &description, &fence));
    for (int round = 0; round < 2; ++round) {
        CHECK(zeCommandQueueExecuteCommandLists(queue, 1, &list, fence)); // @execute_reverse
        CHECK(bug ? ZE_RESULT_SUCCESS : zeFenceHostSynchronize(fence, UINT64_MAX));
        show(data);
        CHECK(zeFenceHostSynchronize(fence, UINT64_MAX));
        CHECK(zeFenceReset(fence));
    }
    CHECK(zeMemFree(context, data));
}

/// The launch writes the values that were there, so even a card that runs nothing gets it right.
static void unchanged(void) {
    int* data = shared_ints(items);
    for (int index = 0; index < items; ++index) {
        data[index] = 100 + index;
    }
    ze_kernel_handle_t kernel = make_kernel(module, "produce");
    set_pointer(kernel, 0, data);
    ze_command_list_handle_t list = make_list();
    CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups, NULL, 0, NULL));
    run_and_wait(list);
    finish(data);
}

struct Pipeline {
    ze_kernel_handle_t produce;
    ze_kernel_handle_t consume;
    int* between;
    int* result;
};

static struct Pipeline make_pipeline(size_t between_count) {
    const struct Pipeline made = {make_kernel(module, "produce"), make_kernel(module, "consume"),
                                  device_ints(between_count), shared_ints(items)};
    set_pointer(made.produce, 0, made.between);
    set_pointer(made.consume, 0, made.result);
    set_pointer(made.consume, 1, made.between);
    return made;
}

static void end_pipeline(struct Pipeline pipeline) {
    CHECK(zeMemFree(context, pipeline.between));
    finish(pipeline.result);
}

static void in_one_list(size_t between_count, bool has_barrier) {
    const struct Pipeline pipeline = make_pipeline(between_count);
    ze_command_list_handle_t list = make_list();
    CHECK(zeCommandListAppendLaunchKernel(list, pipeline.produce, &groups, NULL, 0, NULL));
    CHECK(has_barrier ? zeCommandListAppendBarrier(list, NULL, 0, NULL) : ZE_RESULT_SUCCESS);
    CHECK(zeCommandListAppendLaunchKernel(list, pipeline.consume, &groups, NULL, 0, NULL));
    run_and_wait(list);
    end_pipeline(pipeline);
}

static void barrier(void) {
    in_one_list(items, !bug);
}

static void overrun(void) {
    in_one_list(bug ? items - 1 : items, true);
}

/// The consumer is submitted first, and waits for the producer on another list.
static void two_lists(void) {
    const struct Pipeline pipeline = make_pipeline(items);
    ze_event_handle_t produced = make_event();
    ze_event_handle_t consumed = make_event();
    CHECK(zeCommandListAppendLaunchKernel(make_immediate_list(), pipeline.consume, &groups,
                                          consumed, bug ? 0 : 1, &produced));
    CHECK(zeCommandListAppendLaunchKernel(make_immediate_list(), pipeline.produce, &groups,
                                          produced, 0, NULL));
    CHECK(zeEventHostSynchronize(consumed, UINT64_MAX));
    CHECK(zeEventHostSynchronize(produced, UINT64_MAX));
    end_pipeline(pipeline);
}

/// The launch waits until the host has written its input.
static void host_event(void) {
    int* input = shared_ints(items);
    int* result = shared_ints(items);
    ze_kernel_handle_t kernel = make_kernel(module, "consume");
    ze_event_handle_t written = make_event();
    ze_event_handle_t done = make_event();
    set_pointer(kernel, 0, result);
    set_pointer(kernel, 1, input);
    CHECK(
        zeCommandListAppendLaunchKernel(make_immediate_list(), kernel, &groups, done, 1, &written));
    printf("ready early: %d\n", zeEventQueryStatus(done) == ZE_RESULT_SUCCESS);
    for (int index = 0; index < items; ++index) {
        input[index] = 100 + index;
    }
    CHECK(bug ? ZE_RESULT_SUCCESS : zeEventHostSignal(written));
    CHECK(zeEventHostSynchronize(done, UINT64_MAX)); // @wait_for_done
    CHECK(zeMemFree(context, input));
    finish(result);
}

static void copies(void) {
    int* first = device_ints(items);
    int* second = device_ints(items);
    int result[items] = {0};
    const int seven = 7;
    const int square[4] = {1, 2, 3, 4};
    const ze_copy_region_t from = {0, 0, 0, sizeof(int), 2, 0};
    const ze_copy_region_t to = {sizeof(int), 0, 0, sizeof(int), 2, 0};
    ze_command_list_handle_t list = make_list();
    CHECK(zeCommandListAppendMemoryFill(list, first, &seven, sizeof seven, bytes, NULL, 0, NULL));
    CHECK(zeCommandListAppendBarrier(list, NULL, 0, NULL));
    CHECK(zeCommandListAppendMemoryCopyRegion(list, first, &to, 8, 0, square, &from, 8, 0, NULL, 0,
                                              NULL));
    CHECK(zeCommandListAppendBarrier(list, NULL, 0, NULL));
    const size_t size = bytes + bug;
    CHECK(zeCommandListAppendMemoryCopy(list, second, first, size, NULL, 0, NULL)); // @long_copy
    CHECK(zeCommandListAppendBarrier(list, NULL, 0, NULL));
    CHECK(zeCommandListAppendMemoryCopy(list, result, second, bytes, NULL, 0, NULL));
    run_and_wait(list);
    show(result);
    CHECK(zeMemFree(context, first));
    CHECK(zeMemFree(context, second));
}

static int* launch_alone(ze_module_handle_t from, const char* name) {
    int* data = shared_ints(items);
    ze_kernel_handle_t kernel = make_kernel(from, name);
    ze_command_list_handle_t list = make_list();
    set_pointer(kernel, 0, data);
    CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups, NULL, 0, NULL));
    run_and_wait(list);
    return data;
}

static void leak(void) {
    int* data = launch_alone(module, "produce");
    show(data);
    CHECK(bug ? ZE_RESULT_SUCCESS : zeMemFree(context, data));
}

/// A wait for the list's last event is enough before the list is reset.
static void reset(void) {
    int* data = shared_ints(items);
    ze_kernel_handle_t kernel = make_kernel(module, "produce");
    ze_command_list_handle_t list = make_list();
    ze_event_handle_t done = make_event();
    set_pointer(kernel, 0, data);
    CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups, done, 0, NULL));
    CHECK(zeCommandListClose(list));
    CHECK(zeCommandQueueExecuteCommandLists(make_queue(), 1, &list, NULL));
    CHECK(bug ? ZE_RESULT_SUCCESS : zeEventHostSynchronize(done, UINT64_MAX));
    CHECK(zeCommandListReset(list)); // @reset
    CHECK(zeEventHostSynchronize(done, UINT64_MAX));
    finish(data);
}

/// The launch runs far past the end of its memory.
static void wild(void) {
    const ze_group_count_t many = {1000, 1, 1};
    ze_kernel_handle_t kernel = make_kernel(module, "produce");
    set_pointer(kernel, 0, device_ints(items));
    CHECK(zeCommandListAppendLaunchKernel(make_immediate_list(), kernel, &many, NULL, 0, NULL));
}

static void constants(void) {
    const uint32_t id = 7;
    const int value = 500;
    const void* values[] = {&value};
    const ze_module_constants_t given = {1, &id, values};
    ze_module_desc_t description = read_module("ze_kernels.spv");
    description.pConstants = &given;
    finish(launch_alone(make_module(description), "produce"));
}

static void linked_later(void) {
    ze_module_desc_t library = read_module("ze_library.spv");
    library.pBuildFlags = "-library-compilation";
    ze_module_handle_t modules[] = {make_module(read_module("ze_caller.spv")),
                                    make_module(library)};
    CHECK(zeModuleDynamicLink(2, modules, NULL));
    finish(launch_alone(modules[0], "call_library"));
}

static void linked_at_once(void) {
    ze_module_desc_t caller = read_module("ze_caller.spv");
    const ze_module_desc_t library = read_module("ze_library.spv");
    const size_t sizes[] = {caller.inputSize, library.inputSize};
    const uint8_t* inputs[] = {caller.pInputModule, library.pInputModule};
    const ze_module_program_exp_desc_t program = {ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC, NULL,
                                                  2, sizes, inputs};
    caller.pNext = &program;
    finish(launch_alone(make_module(caller), "call_library"));
}

/// The first run leaves the module's native binary in a file, and later runs use that.
static void native(void) {
    if (fopen("ze_kernels.bin", "rb") == NULL) {
        static uint8_t binary[1 << 20];
        size_t size = 0;
        CHECK(zeModuleGetNativeBinary(module, &size, NULL));
        CHECK(zeModuleGetNativeBinary(module, &size, binary));
        FILE* file = fopen("ze_kernels.bin", "wb");
        fwrite(binary, 1, size, file);
        fclose(file);
    }
    ze_module_desc_t description = read_module("ze_kernels.bin");
    description.format = ZE_MODULE_FORMAT_NATIVE;
    finish(launch_alone(make_module(description), "produce"));
}

/// The list has a launch whose size is in memory, which gdb-offload cannot repeat.
static void indirect(void) {
    const struct Pipeline pipeline = make_pipeline(items);
    ze_command_list_handle_t list = make_list();
    int* count = shared_ints(3);
    *(ze_group_count_t*)count = groups;
    CHECK(zeCommandListAppendLaunchKernel(list, pipeline.produce, &groups, NULL, 0, NULL));
    CHECK(zeCommandListAppendLaunchKernelIndirect(list, pipeline.consume, (ze_group_count_t*)count,
                                                  NULL, 0, NULL));
    run_and_wait(list);
    CHECK(zeMemFree(context, count));
    end_pipeline(pipeline);
}

#define TRY(name, call) printf("%s: %#x\n", name, call)

static void misuse(void) {
    int* data = shared_ints(items);
    ze_kernel_handle_t kernel = make_kernel(module, "consume");
    ze_command_list_handle_t list = make_list();
    ze_command_list_handle_t immediate = make_immediate_list();
    ze_command_queue_handle_t queue = make_queue();
    ze_module_handle_t unused = NULL;
    ze_module_desc_t cut = read_module("ze_kernels.spv");
    cut.inputSize /= 2;
    TRY("cut module", zeModuleCreate(context, device, &cut, &unused, NULL));
    TRY("null description", zeModuleCreate(context, device, NULL, &unused, NULL));
    ze_module_handle_t caller = make_module(read_module("ze_caller.spv"));
    const ze_kernel_desc_t unlinked = {ZE_STRUCTURE_TYPE_KERNEL_DESC, NULL, 0, "call_library"};
    ze_kernel_handle_t none = NULL;
    TRY("unlinked", zeKernelCreate(caller, &unlinked, &none));
    TRY("half a link", zeModuleDynamicLink(1, &caller, NULL));
    TRY("index", zeKernelSetArgumentValue(kernel, 2, sizeof data, (const void*)&data));
    TRY("size", zeKernelSetArgumentValue(kernel, 0, 2, (const void*)&data));
    TRY("group", zeKernelSetGroupSize(kernel, 0, 1, 1));
    TRY("unset", zeCommandListAppendLaunchKernel(list, kernel, &groups, NULL, 0, NULL)); // @unset
    TRY("wrong handle", zeCommandListAppendBarrier((ze_command_list_handle_t)queue, NULL, 0, NULL));
    TRY("null handle", zeCommandListAppendBarrier(NULL, NULL, 0, NULL));
    TRY("null events", zeCommandListAppendBarrier(list, NULL, 1, NULL));
    TRY("open list", zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
    CHECK(zeCommandListClose(list));
    TRY("closed list", zeCommandListAppendBarrier(list, NULL, 0, NULL));
    CHECK(zeCommandListDestroy(list));
    TRY("destroyed list", zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
    TRY("wild copy",
        zeCommandListAppendMemoryCopy(immediate, data, (void*)16, bytes, NULL, 0, NULL));
    TRY("inner free", zeMemFree(context, data + 1));
    CHECK(zeKernelDestroy(kernel));
    TRY("destroyed kernel", zeKernelSetGroupSize(kernel, 1, 1, 1));
    const ze_sampler_desc_t sampler = {ZE_STRUCTURE_TYPE_SAMPLER_DESC};
    for (int round = 0; round < 2; ++round) {
        ze_sampler_handle_t made = NULL;
        TRY("sampler", zeSamplerCreate(context, device, &sampler, &made));
    }
    puts("done");
}

int main(int argc, char** argv) {
    const struct {
        const char* name;
        void (*run)(void);
    } scenarios[] = {{"recorded", recorded},
                     {"unchanged", unchanged},
                     {"barrier", barrier},
                     {"overrun", overrun},
                     {"two_lists", two_lists},
                     {"host_event", host_event},
                     {"copies", copies},
                     {"leak", leak},
                     {"reset", reset},
                     {"wild", wild},
                     {"constants", constants},
                     {"linked_later", linked_later},
                     {"linked_at_once", linked_at_once},
                     {"native", native},
                     {"indirect", indirect},
                     {"misuse", misuse}};
    bug = argc > 2 && strcmp(argv[2], "bug") == 0;
    open_device();
    module = make_module(read_module("ze_kernels.spv"));
    for (size_t index = 0; argc > 1 && index < sizeof scenarios / sizeof *scenarios; ++index) {
        if (strcmp(argv[1], scenarios[index].name) == 0) {
            scenarios[index].run();
            return 0;
        }
    }
    return 2;
}
