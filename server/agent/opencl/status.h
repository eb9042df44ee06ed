#pragma once

#include "server/agent/opencl/runtime.h"

#include <tuple>

namespace offload::agent::opencl {

/// Where a call that returns an object puts its status; null for any other call.
template <typename Result, typename... Arguments>
cl_int** status_parameter(std::tuple<Arguments...>& arguments) {
    auto& last = std::get<sizeof...(Arguments) - 1>(arguments);
    if constexpr (std::is_pointer_v<Result> && std::is_same_v<decltype(last), cl_int*&>) {
        return &last;
    }
    return nullptr;
}

/// Makes an API call and gives its status to `finish`, even if the program did not ask for one.
template <typename Result, typename Function, typename Finish, typename... Arguments>
Result call_with_status(Function function, Finish finish, Arguments... arguments) {
    std::tuple<Arguments...> all(arguments...);
    cl_int own = CL_SUCCESS;
    cl_int* status = &own;
    if (cl_int** parameter = status_parameter<Result>(all)) {
        status = *parameter = *parameter != nullptr ? *parameter : status;
    }
    if constexpr (std::is_void_v<Result>) {
        std::apply(function, all);
    } else {
        const Result result = std::apply(function, all);
        if constexpr (std::is_same_v<Result, cl_int>) {
            own = result;
        }
        finish(*status);
        return result;
    }
}

} // namespace offload::agent::opencl
