// Describes API calls for `offload catch api` and `offload catch error`.
#include "server/agent/opencl/errors.h"
#include "server/agent/opencl/kernels.h"
#include "server/agent/opencl/status.h"
#include "server/contracts/opencl_calls.h"

#include <cstring>

namespace offload::agent::opencl {

namespace {

cl_icd_dispatch below;

/// An argument of any type, kept until there is a reason to describe it.
struct Given {
    enum class Type : uint8_t { number, signed_number, pointer, text, sizes, kernel };
    Type type;
    uint64_t bits;

    template <typename Value> static Given of(Value value) {
        if constexpr (std::is_integral_v<Value>) {
            return {std::is_signed_v<Value> ? Type::signed_number : Type::number,
                    static_cast<uint64_t>(value)};
        } else {
            Type type = std::is_same_v<Value, const char*> ? Type::text : Type::pointer;
            type = std::is_same_v<Value, const size_t*> ? Type::sizes : type;
            return {std::is_same_v<Value, cl_kernel> ? Type::kernel : type,
                    reinterpret_cast<uintptr_t>(value)};
        }
    }
};

std::string flag_names(uint64_t flags, const char* prefix, const char* names_by_bit) {
    Strings set;
    for (const std::string& name : split(names_by_bit)) {
        if ((flags & 1) != 0) {
            set.push_back(prefix + name);
        }
        flags >>= 1;
    }
    return set.empty() ? "0" : join(set, "|") + (flags != 0 ? "|..." : "");
}

std::string describe_number(const std::string& call, const std::string& name, uint64_t number) {
    if (name == "map_flags" || (name == "flags" && contains(call, "Map"))) {
        return flag_names(number, "CL_MAP_", "READ WRITE WRITE_INVALIDATE_REGION");
    }
    if (name == "flags" && !contains(call, "Migrate")) {
        return flag_names(
            number, "CL_MEM_",
            "READ_WRITE WRITE_ONLY READ_ONLY USE_HOST_PTR ALLOC_HOST_PTR COPY_HOST_PTR 64 "
            "HOST_WRITE_ONLY HOST_READ_ONLY HOST_NO_ACCESS SVM_FINE_GRAIN_BUFFER SVM_ATOMICS");
    }
    if (name == "device_type") {
        return number == CL_DEVICE_TYPE_ALL
                   ? "CL_DEVICE_TYPE_ALL"
                   : flag_names(number, "CL_DEVICE_TYPE_", "DEFAULT CPU GPU ACCELERATOR CUSTOM");
    }
    if (name.starts_with("blocking")) {
        return number != 0 ? "CL_TRUE" : "CL_FALSE";
    }
    return name == "param_name" ? hexadecimal(number) : std::to_string(number);
}

std::string describe_argument(const std::string& call, const std::string& name, const Given& given,
                              uint64_t dimensions) {
    if (given.type == Given::Type::number) {
        return describe_number(call, name, given.bits);
    }
    if (given.type == Given::Type::signed_number) {
        return std::to_string(static_cast<int64_t>(given.bits));
    }
    if (given.bits == 0) {
        return "NULL";
    }
    if (given.type == Given::Type::text) {
        const auto* text = reinterpret_cast<const char*>(given.bits);
        return "\"" + printable({text, strnlen(text, 200)}) + "\"";
    }
    if (given.type == Given::Type::sizes && name != "lengths" && name != "input_value") {
        Strings sizes;
        for (const size_t size :
             std::span(reinterpret_cast<const size_t*>(given.bits), dimensions)) {
            sizes.push_back(std::to_string(size));
        }
        return "{" + join(sizes, ", ") + "}";
    }
    const std::string kernel = given.type == Given::Type::kernel
                                   ? name_of_kernel(reinterpret_cast<cl_kernel>(given.bits))
                                   : "";
    return kernel.empty() ? hexadecimal(given.bits) : kernel;
}

void tell(Catch what, const std::string& call, const char* parameters,
          std::initializer_list<Given> arguments, cl_int status) {
    const Strings names = split(parameters);
    Strings described;
    uint64_t dimensions = 3;
    for (const Given& given : arguments) {
        const std::string& name = names.at(described.size());
        dimensions = name == "work_dim" ? std::min<uint64_t>(given.bits, 3) : dimensions;
        described.push_back(name + "=" + describe_argument(call, name, given, dimensions));
    }
    debugger::tell_catchpoints(
        what, call + "\n" + call + "(" + join(described, ", ") + ")" +
                  (status != CL_SUCCESS ? " failed with " + error_name(status) : ""));
}

template <typename Result, typename... Arguments>
Result watched(const char* name, const char* parameters, Result (*function)(Arguments...),
               Arguments... arguments) {
    if (debugger::catches(Catch::api)) {
        track([&] { tell(Catch::api, name, parameters, {Given::of(arguments)...}, CL_SUCCESS); });
    }
    if (!debugger::catches(Catch::error)) {
        return function(arguments...);
    }
    return call_with_status<Result>(
        function,
        [&](cl_int status) {
            if (status != CL_SUCCESS) {
                track([&] {
                    tell(Catch::error, name, parameters, {Given::of(arguments)...}, status);
                });
            }
        },
        arguments...);
}

} // namespace

void watch_calls(cl_icd_dispatch& table) {
    below = table;
#define WRAP(name, parameters)                                                                     \
    table.name = [](auto... arguments) {                                                           \
        return watched(#name, parameters, below.name, arguments...);                               \
    };
    OFFLOAD_OPENCL_CALLS(WRAP)
#undef WRAP
}

} // namespace offload::agent::opencl
