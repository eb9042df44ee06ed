// What the checker does around every OpenCL call.
#pragma once

#include "server/agent/host_model/buffers.h"
#include "server/agent/host_model/call.h"
#include "server/agent/opencl/extensions.h"
#include "server/agent/opencl/status.h"

namespace offload::agent::opencl::checked {

/// The adapter's unchecked functions, which the checked ones call.
extern cl_icd_dispatch inner;

Call start_call(const char* name);
/// Returns false for a buffer that has been released, and reports it. The runtime would crash on
/// it.
bool admits(cl_mem memory);
template <typename Other> bool admits(Other /*argument*/) {
    return true;
}
/// Reports the call's failure, unless programs expect it.
void finish_call(cl_int status);
/// Reports a fault of the checker's own, and returns the status for the program.
cl_int fail_call(const char* name, const std::exception& error) noexcept;

/// What a call returns when it fails with `status` without having been made.
template <typename Result, typename... Arguments>
Result refusal(cl_int status, Arguments... arguments) {
    std::tuple<Arguments...> all(arguments...);
    if (cl_int** place = status_parameter<Result>(all); place != nullptr && *place != nullptr) {
        **place = status;
    }
    if constexpr (std::is_same_v<Result, cl_int>) {
        return status;
    }
    return Result();
}

template <typename Result, typename... Arguments>
Result make_call(const char* name, auto function, Arguments... arguments) try {
    const Call call = start_call(name);
    if (!(admits(arguments) && ...)) {
        return refusal<Result>(CL_INVALID_MEM_OBJECT, arguments...);
    }
    if constexpr (std::is_same_v<Result, cl_mem> || std::is_same_v<Result, cl_sampler>) {
        const Result made = call_with_status<Result>(function, finish_call, arguments...);
        note_new_object(made);
        return made;
    }
    return call_with_status<Result>(function, finish_call, arguments...);
} catch (const std::exception& error) {
    // The caller may be C, which an exception must not reach.
    return refusal<Result>(fail_call(name, error), arguments...);
}

template <size_t Size> struct Name {
    // NOLINTNEXTLINE(modernize-avoid-c-arrays): a literal's own type.
    constexpr explicit Name(const char (&text)[Size]) { std::copy_n(text, Size, letters.begin()); }
    std::array<char, Size> letters{};
};

/// Wraps an extension function as a checked call. `Checked` takes the vendor's function, and then
/// the call's arguments.
template <typename Signature, Name Called, auto Checked> struct Extension {
    using Function = Signature;
    template <typename... Arguments> static auto call(Function real, Arguments... arguments) {
        return make_call<decltype(real(arguments...))>(
            Called.letters.data(), [=](auto... given) { return Checked(real, given...); },
            arguments...);
    }
};

#define OFFLOAD_EXTENSION(name, ...) {#name, wrap<Extension<name##_fn, Name(#name), __VA_ARGS__>>}

// Each part of the checker puts its own functions into the table.
void check_queues(cl_icd_dispatch& table);
void check_memory_objects(cl_icd_dispatch& table);
void check_allocations(cl_icd_dispatch& table);
void check_transfers(cl_icd_dispatch& table);
void check_maps(cl_icd_dispatch& table);
/// This one wraps what the parts above have put there.
void check_pixels(cl_icd_dispatch& table);
void check_launches(cl_icd_dispatch& table);
void* check_allocation_extension(const char* name, void* function);
void* check_transfer_extension(const char* name, void* function);

} // namespace offload::agent::opencl::checked
