// What the parts of the driver share.
#pragma once

#include "server/agent/level_zero/api/functions.h"

#include <algorithm>
#include <memory>

namespace offload::agent::level_zero::driver {

constexpr uint32_t max_group_size = 1024;
constexpr uint32_t usual_sub_group_size = 16;
constexpr uint64_t local_memory_bytes = 64 << 10;
constexpr size_t max_pattern_bytes = 128;

/// Keeps the object until `destroy`, and returns its handle. `type` is the handle's in the API.
void* adopt(std::shared_ptr<void> object, const char* type);
ze_result_t destroy(const void* handle);

template <typename Object, typename Handle>
ze_result_t create(Object object, const char* type, Handle* handle) {
    *handle = static_cast<Handle>(adopt(std::make_shared<Object>(std::move(object)), type));
    return ZE_RESULT_SUCCESS;
}
/// For the kinds of object that have no state.
struct Stateless {};

constexpr auto destroy_any = [](auto* handle) { return destroy(handle); };
constexpr auto succeed = [](auto...) { return ZE_RESULT_SUCCESS; };

/// Answers in the API's way for a list: with its length if `*count` is 0, and else with as many
/// items as fit, each filled in by `fill`, which also gets its index.
template <typename Item, typename Fill>
ze_result_t enumerate(uint32_t* count, Item* items, size_t length, Fill fill) {
    const bool wants_items = *count != 0 && items != nullptr;
    *count = *count != 0 ? std::min<uint32_t>(*count, length) : length;
    for (uint32_t index = 0; wants_items && index < *count; ++index) {
        fill(items[index], index);
    }
    return ZE_RESULT_SUCCESS;
}

/// Sets all of a structure but its type and its chain of extensions, which are the caller's.
template <typename Properties> ze_result_t answer(Properties* to, Properties from) {
    from.stype = to->stype;
    from.pNext = to->pNext;
    *to = from;
    return ZE_RESULT_SUCCESS;
}

ze_device_handle_t the_device();
/// The device's clock, in nanoseconds.
uint64_t now();
/// Whether a command can touch these bytes without overrunning an allocation or crashing.
bool is_accessible(const void* pointer, size_t size);

// Each part of the driver puts its own functions into the table.
void add_device(Functions& table);
void add_memory(Functions& table);
void add_commands(Functions& table);
void add_modules(Functions& table);

} // namespace offload::agent::level_zero::driver
