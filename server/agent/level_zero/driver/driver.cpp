#include "server/agent/level_zero/driver/driver.h"

#include "server/agent/level_zero/driver/objects.h"
#include "server/base/shared.h"

#include <deque>
#include <unordered_map>

namespace offload::agent::level_zero::driver {

namespace {

struct Objects {
    struct Live {
        std::shared_ptr<void> object;
        std::string_view type;
    };
    std::unordered_map<const void*, Live> live;
    /// These keep their addresses for a while, so that a stale handle is not taken for a new
    /// object.
    std::deque<std::shared_ptr<void>> destroyed;
};

auto objects() {
    static auto& all = lasting<Shared<Objects>>();
    return all.lock();
}

ze_result_t validate_handle(uint64_t handle, std::string_view type) {
    const auto all = objects();
    const auto found = all->live.find(reinterpret_cast<const void*>(handle));
    if (found != all->live.end() && found->second.type == type) {
        return ZE_RESULT_SUCCESS;
    }
    return handle == 0 ? ZE_RESULT_ERROR_INVALID_NULL_HANDLE : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

ze_result_t validate_list(uint64_t handles, uint64_t count, std::string_view type) {
    if (handles == 0) {
        return count == 0 ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_SIZE;
    }
    for (const uint64_t handle : std::span(reinterpret_cast<const uint64_t*>(handles), count)) {
        if (const ze_result_t result = validate_handle(handle, type); result != ZE_RESULT_SUCCESS) {
            return result;
        }
    }
    return ZE_RESULT_SUCCESS;
}

} // namespace

void* adopt(std::shared_ptr<void> object, const char* type) {
    void* handle = object.get();
    objects()->live[handle] = {std::move(object), type};
    return handle;
}

ze_result_t destroy(const void* handle) {
    constexpr size_t most_kept = 256;
    const auto all = objects();
    if (auto entry = all->live.extract(handle)) {
        all->destroyed.push_back(std::move(entry.mapped().object));
    }
    if (all->destroyed.size() > most_kept) {
        all->destroyed.pop_front();
    }
    return ZE_RESULT_SUCCESS;
}

ze_result_t validate(const CallInfo& call, const Words& arguments) {
    ze_result_t result = ZE_RESULT_SUCCESS;
    for (size_t index = 0; index < call.parameters.size() && result == ZE_RESULT_SUCCESS; ++index) {
        const CallInfo::Parameter& parameter = call.parameters[index];
        const std::string_view type = parameter.type;
        const uint64_t given = arguments.at(index);
        if (type.ends_with("_handle_t") && (given != 0 || parameter.is_required)) {
            result = validate_handle(given, type);
        } else if (given == 0 && parameter.is_required) {
            result = ZE_RESULT_ERROR_INVALID_NULL_POINTER;
        } else if (type.ends_with("_handle_t*") && index > 0 &&
                   call.parameters[index - 1].name.starts_with("num")) {
            result = validate_list(given, static_cast<uint32_t>(arguments.at(index - 1)),
                                   type.substr(0, type.size() - 1));
        }
    }
    return result;
}

Functions functions() {
    Functions table;
    add_device(table);
    add_memory(table);
    add_commands(table);
    add_modules(table);
    return table;
}

} // namespace offload::agent::level_zero::driver
