#include "server/agent/opencl/checked/calls.h"

#include "server/agent/host_model/leaks.h"
#include "server/agent/host_model/transfers.h"
#include "server/agent/opencl/checked/memory.h"
#include "server/agent/opencl/checked/queues.h"
#include "server/agent/opencl/errors.h"
#include "server/agent/opencl/unseen_calls.h"
#include "server/agent/session/host_lines.h"
#include "server/agent/session/log.h"
#include "server/contracts/opencl_calls.h"
#include "server/engine/checks/launch_check.h"
#include "server/engine/memory/memory_state.h"

namespace offload::agent::opencl {

namespace checked {

cl_icd_dispatch inner;

namespace {

using namespace checks;

thread_local Call* innermost = nullptr;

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

/// Programs ask about devices and try builds, and handle a refusal. These calls they count on.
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

/// A command that the checker cannot follow may order any others, and may write any memory at any
/// time. Nothing that is known so far may then lead to a finding.
void lose_track() {
    stop_watching();
    forget_order();
    const auto lock = lock_world();
    for (const BufferPointer& buffer : live_memory_objects()) {
        mark_written({buffer, {{0, buffer->size}}});
    }
    assume_written({});
    note("after a command that it did not see, gdb-offload took all memory for written, and no "
         "longer watched the host's accesses.");
}

} // namespace

cl_int Call::fail(const char* name, const std::exception& error) noexcept {
    try {
        note_incomplete("gdb-offload failed in " + std::string(name) + " (" + error.what() +
                        "), so that call returned CL_OUT_OF_HOST_MEMORY.");
    } catch (const std::exception&) {
        ++counters().lost;
    }
    return CL_OUT_OF_HOST_MEMORY;
}

Call::Call(const char* name) : name_(name) {
    if (!is_light(name) ||
        ApiCall::is_needed_by_light_call(std::string_view(name).starts_with("clGetEvent"))) {
        scope_.emplace(settle);
    }
    outer_ = std::exchange(innermost, this);
}

Call::~Call() {
    innermost = outer_;
}

Call& Call::current() {
    return *innermost;
}

void Call::blame(Finding finding) {
    const auto lock = lock_world();
    explained_ = true;
    finding.locations.insert(finding.locations.begin(),
                             host_location(HostStack::capture(), "called"));
    report(std::move(finding));
}

bool Call::admits(cl_mem memory) {
    // Programs tidy up without asking what they have made.
    explained_ |= memory == nullptr && std::string_view(name_) == "clReleaseMemObject";
    const auto lock = lock_world();
    const BufferPointer buffer = find_buffer(memory);
    if (!buffer || !buffer->freed) {
        return true;
    }
    const bool again = std::string_view(name_) == "clReleaseMemObject";
    blame({.kind = again ? FindingKind::invalid_free : FindingKind::use_after_free,
           .message = name_ + (" was given " + buffer->noun()) + " that had been released",
           .advice = again
                         ? "Release it once for its creation, and once for each clRetainMemObject."
                         : "Release it after its last use.",
           .locations = life_of(*buffer, "it was"),
           .buffer = BufferFacts{buffer->noun(), buffer->size}});
    return false;
}

void Call::finish(cl_int status) {
    if (status == CL_SUCCESS || explained_ || !is_mistake(name_, status)) {
        return;
    }
    track([&] {
        blame({.kind = FindingKind::invalid_argument,
               .message = name_ + (" failed with " + error_name(status)) +
                          (detail_.empty() ? "" : ": " + detail_),
               .advice =
                   "The call had no effect. Correct its arguments, and check what it returns."});
    });
}

} // namespace checked

void add_checks(cl_icd_dispatch& table) {
    using namespace checked;
    if (!open_log()) {
        return;
    }
    debugger::divert_remarks(note);
    checks::report_leaks_at_exit(live_memory_objects);
    before_unseen_commands(lose_track);
    inner = table;
    check_queues(table);
    check_memory_objects(table);
    check_allocations(table);
    check_transfers(table);
    check_maps(table);
    check_launches(table);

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
