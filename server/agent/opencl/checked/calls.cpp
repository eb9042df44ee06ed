#include "server/agent/opencl/checked/calls.h"

#include "server/agent/opencl/checked/objects.h"
#include "server/agent/opencl/checked/queues.h"
#include "server/agent/opencl/errors.h"
#include "server/agent/opencl/unseen_calls.h"
#include "server/agent/session/log.h"
#include "server/contracts/opencl_calls.h"
#include "server/engine/checks/wording.h"

namespace offload::agent::opencl {

namespace checked {

cl_icd_dispatch inner;

namespace {

bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> prefixes) {
    return std::ranges::any_of(prefixes,
                               [&](std::string_view prefix) { return name.starts_with(prefix); });
}

/// Frequent calls that start no thread and touch no data of a buffer's.
bool is_light(std::string_view name) {
    return starts_with_any(name,
                           {"clSetKernel", "clGetKernel", "clGetEvent", "clGetMem",
                            "clGetCommandQueue", "clGetContext", "clRetain", "clReleaseEvent"});
}

/// Programs expect some queries and builds to fail. We report only the calls listed here, which
/// they expect to succeed.
bool is_mistake(std::string_view name, cl_int status) {
    const bool invalid = status <= CL_INVALID_VALUE || status == CL_MEM_COPY_OVERLAP ||
                         status == CL_MISALIGNED_SUB_BUFFER_OFFSET ||
                         status == CL_IMAGE_FORMAT_MISMATCH ||
                         (status == CL_OUT_OF_RESOURCES && name == "clEnqueueNDRangeKernel");
    return invalid &&
           starts_with_any(name, {"clEnqueue", "clSetKernelArg", "clCreateBuffer",
                                  "clCreateSubBuffer", "clRetain", "clRelease", "clWaitForEvents",
                                  "clSetUserEventStatus", "clFinish"});
}

} // namespace

cl_int fail_call(const char* name, const std::exception& error) noexcept {
    try {
        note_incomplete("gdb-offload failed in " + std::string(name) + " (" + error.what() +
                        "), so that call returned CL_OUT_OF_HOST_MEMORY.");
    } catch (const std::exception&) {
        ++counters().lost;
    }
    return CL_OUT_OF_HOST_MEMORY;
}

Call start_call(const char* name) {
    using Weight = Call::Weight;
    const Weight light = std::string_view(name).starts_with("clGetEvent")
                             ? Weight::light_but_tells_of_completion
                             : Weight::light;
    return {name, is_light(name) ? light : Weight::full, settle};
}

bool admits(cl_mem memory) {
    Call& call = Call::current();
    const bool releases = std::string_view(call.name()) == "clReleaseMemObject";
    // Programs release all of their handles at the end, including those that they never set.
    if (memory == nullptr && releases) {
        call.excuse();
    }
    const BufferPointer buffer = find_buffer(memory);
    if (!buffer || !buffer->freed) {
        return true;
    }
    call.blame(
        {.kind = releases ? FindingKind::invalid_free : FindingKind::use_after_free,
         .message = call.name() + (" was given " + buffer->noun()) + " that had been released",
         .advice = releases
                       ? "Release it once for its creation, and once for each clRetainMemObject."
                       : "Release it after its last use.",
         .locations = life_of(*buffer, "it was", reporter()),
         .buffer = BufferFacts{buffer->noun(), buffer->size}});
    return false;
}

void finish_call(cl_int status) {
    if (Call& call = Call::current(); status != CL_SUCCESS && is_mistake(call.name(), status)) {
        track([&] { call.report_failure(error_name(status)); });
    }
}

} // namespace checked

void add_checks(cl_icd_dispatch& table) {
    using namespace checked;
    before_unseen_commands([] {
        lose_track();
        end_direct_commands();
    });
    inner = table;
    check_queues(table);
    check_memory_objects(table);
    check_allocations(table);
    check_transfers(table);
    check_maps(table);
    check_pixels(table);
    check_launches(table);
    count_objects(table);

    static const cl_icd_dispatch with_checks = table;
#define WRAP(name, parameters)                                                                     \
    table.name = [](auto... arguments) {                                                           \
        return make_call<decltype(with_checks.name(arguments...))>(#name, with_checks.name,        \
                                                                   arguments...);                  \
    };
    OFFLOAD_OPENCL_CALLS(WRAP)
#undef WRAP
    table.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id platform, const char* name) {
        return check_transfer_extension(
            name, check_allocation_extension(
                      name, inner.clGetExtensionFunctionAddressForPlatform(platform, name)));
    };
    table.clGetExtensionFunctionAddress = [](const char* name) {
        return check_transfer_extension(
            name, check_allocation_extension(name, inner.clGetExtensionFunctionAddress(name)));
    };
}

} // namespace offload::agent::opencl
