// What the checker does around every OpenCL call.
#pragma once

#include "server/agent/host_model/watch.h"
#include "server/agent/opencl/extensions.h"
#include "server/agent/opencl/status.h"

namespace offload::agent::opencl::checked {

/// The rest of the agent's layer, which the checker's functions call.
extern cl_icd_dispatch inner;

class Call {
public:
    explicit Call(const char* name);
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call();

    /// The innermost on this thread.
    static Call& current();
    [[nodiscard]] const char* name() const { return name_; }

    /// Reports an object that the runtime would crash on, and returns false for it.
    bool admits(cl_mem memory);
    template <typename Other> bool admits(Other /*argument*/) { return true; }
    /// Reports the call's failure, unless programs expect it or it has been explained.
    void finish(cl_int status);
    /// Reports what is wrong with the call, in place of its failure.
    void blame(Finding finding);
    /// Adds to the report of its failure.
    void add_detail(std::string detail) { detail_ = std::move(detail); }
    /// Reports a fault of the checker's own, and returns the status for the program.
    static cl_int fail(const char* name, const std::exception& error) noexcept;

private:
    const char* name_;
    std::optional<checks::ApiCall> scope_;
    Call* outer_;
    bool explained_ = false;
    std::string detail_;
};

/// Drops what is known about an address that the runtime has used again.
void note_new_object(const void* handle);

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
    Call call(name);
    if (!(call.admits(arguments) && ...)) {
        return refusal<Result>(CL_INVALID_MEM_OBJECT, arguments...);
    }
    const auto finish = [&](cl_int status) { call.finish(status); };
    if constexpr (std::is_same_v<Result, cl_mem> || std::is_same_v<Result, cl_sampler>) {
        const Result made = call_with_status<Result>(function, finish, arguments...);
        note_new_object(made);
        return made;
    }
    return call_with_status<Result>(function, finish, arguments...);
} catch (const std::exception& error) {
    // The caller may be C, which an exception must not reach.
    return refusal<Result>(Call::fail(name, error), arguments...);
}

template <size_t Size> struct Name {
    // NOLINTNEXTLINE(modernize-avoid-c-arrays): a literal's own type.
    constexpr explicit Name(const char (&text)[Size]) { std::copy_n(text, Size, letters.begin()); }
    std::array<char, Size> letters{};
};

/// `Checked` takes the vendor's function before its arguments.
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
void check_launches(cl_icd_dispatch& table);
void* check_allocation_extension(const char* name, void* function);
void* check_transfer_extension(const char* name, void* function);

} // namespace offload::agent::opencl::checked
