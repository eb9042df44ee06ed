// Host, shared and device memory, all of which is the host's.
#include "server/agent/level_zero/driver/objects.h"
#include "server/agent/page_watch/pages.h"
#include "server/base/shared.h"

#include <bit>
#include <map>

namespace offload::agent::level_zero::driver {

namespace {

struct Allocated {
    Span bytes;
    ze_memory_type_t type = ZE_MEMORY_TYPE_UNKNOWN;
    uint64_t id = 0;
};

auto allocated() {
    static auto& all = lasting<Shared<std::map<uintptr_t, Allocated>>>();
    return all.lock();
}

Allocated find(const void* pointer) {
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    const auto all = allocated();
    const auto after = all->upper_bound(address);
    return after != all->begin() && std::prev(after)->second.bytes.holds(address)
               ? std::prev(after)->second
               : Allocated{};
}

ze_result_t allocate(ze_memory_type_t type, size_t size, size_t alignment, void** pointer) {
    // The widest vector, double16, needs this much.
    constexpr size_t least_alignment = 128;
    static std::atomic<uint64_t> last_id = 0;
    if (size == 0 || size > SIZE_MAX / 2) {
        return ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
    }
    if (alignment != 0 && !std::has_single_bit(alignment)) {
        return ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT;
    }
    if (posix_memalign(pointer, std::max(alignment, least_alignment), size) != 0) {
        return type == ZE_MEMORY_TYPE_HOST ? ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY
                                           : ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
    }
    const auto address = reinterpret_cast<uintptr_t>(*pointer);
    (*allocated())[address] = {{address, address + size}, type, ++last_id};
    return ZE_RESULT_SUCCESS;
}

ze_result_t release(ze_context_handle_t /*context*/, void* pointer) {
    if (allocated()->erase(reinterpret_cast<uintptr_t>(pointer)) == 0) {
        return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    }
    std::free(pointer);
    return ZE_RESULT_SUCCESS;
}

} // namespace

bool is_accessible(const void* pointer, size_t size) {
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    if (const Allocated whole = find(pointer); whole.id != 0) {
        return size <= whole.bytes.end - address;
    }
    return size == 0 || (address + size > address && page_watch::is_readable(address) &&
                         page_watch::is_readable(address + size - 1));
}

void add_memory(Functions& table) {
    table.zeMemAllocHost = [](auto, auto, size_t size, size_t alignment, void** pointer) {
        return allocate(ZE_MEMORY_TYPE_HOST, size, alignment, pointer);
    };
    table.zeMemAllocDevice = [](auto, auto, size_t size, size_t alignment, auto, void** pointer) {
        return allocate(ZE_MEMORY_TYPE_DEVICE, size, alignment, pointer);
    };
    table.zeMemAllocShared = [](auto, auto, auto, size_t size, size_t alignment, auto,
                                void** pointer) {
        return allocate(ZE_MEMORY_TYPE_SHARED, size, alignment, pointer);
    };
    table.zeMemFree = release;
    table.zeMemFreeExt = [](auto context, auto, void* pointer) {
        return release(context, pointer);
    };
    table.zeMemGetAllocProperties = [](auto, const void* pointer, auto* properties,
                                       ze_device_handle_t* device) {
        const Allocated whole = find(pointer);
        if (device != nullptr) {
            *device = whole.type > ZE_MEMORY_TYPE_HOST ? the_device() : nullptr;
        }
        return answer(properties,
                      {.type = whole.type, .id = whole.id, .pageSize = page_watch::page_size});
    };
    table.zeMemGetAddressRange = [](auto, const void* pointer, void** base, size_t* size) {
        const Allocated whole = find(pointer);
        if (base != nullptr) {
            *base = reinterpret_cast<void*>(whole.bytes.begin);
        }
        if (size != nullptr) {
            *size = whole.bytes.size();
        }
        return whole.id != 0 ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_ARGUMENT;
    };
    table.zeContextMakeMemoryResident = succeed;
    table.zeContextEvictMemory = succeed;
}

} // namespace offload::agent::level_zero::driver
