#include "server/agent/level_zero/catches.h"

#include "server/agent/level_zero/modules.h"
#include "server/agent/session/debugger.h"

namespace offload::agent::level_zero {

namespace {

std::string argument_text(const std::string& type, uint64_t given) {
    if (type == "size_t" || type == "uint64_t") {
        return std::to_string(given);
    }
    if (!type.ends_with('*') && !type.ends_with("_handle_t")) {
        return std::to_string(static_cast<uint32_t>(given));
    }
    if (given == 0) {
        return "NULL";
    }
    if (const auto* count = reinterpret_cast<const ze_group_count_t*>(given);
        type == "ze_group_count_t*") {
        return "{" + std::to_string(count->groupCountX) + ", " +
               std::to_string(count->groupCountY) + ", " + std::to_string(count->groupCountZ) + "}";
    }
    if (const auto kernel = type == "ze_kernel_handle_t"
                                ? find_kernel(reinterpret_cast<ze_kernel_handle_t>(given))
                                : nullptr) {
        return kernel->copy != nullptr ? kernel->copy->kernel->display_name : kernel->name;
    }
    return hexadecimal(given);
}

void tell(Catch what, const CallInfo& call, const Words& arguments, const std::string& ending) {
    Strings described;
    for (const CallInfo::Parameter& parameter : call.parameters) {
        described.push_back(parameter.name + "=" +
                            argument_text(parameter.type, arguments.at(described.size())));
    }
    debugger::tell_catchpoints(
        what, call.name + ("\n" + (call.name + ("(" + join(described, ", ")))) + ")" + ending);
}

} // namespace

void catch_call(const CallInfo& call, const Words& arguments) {
    if (debugger::catches(Catch::api)) {
        tell(Catch::api, call, arguments, "");
    }
}

void catch_failure(const CallInfo& call, const Words& arguments, ze_result_t result) {
    if (debugger::catches(Catch::error)) {
        tell(Catch::error, call, arguments, " failed with " + name_of(result));
    }
}

} // namespace offload::agent::level_zero
