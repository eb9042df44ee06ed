// Host, shared and device memory, all of which is the host's.
#include "server/agent/level_zero/driver/objects.h"
#include "server/agent/page_watch/pages.h"
#include "server/base/shared.h"

#include <bit>
#include <map>
#include <sys/mman.h>

namespace offload::agent::level_zero::driver {

namespace {

struct Allocated {
    Span bytes;
    ze_memory_type_t type = ZE_MEMORY_TYPE_UNKNOWN;
    uint64_t id = 0;
    Span pages;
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
    // Each page that faults takes one of the mappings that Linux allows a process.
    constexpr size_t max_with_gap = 8192;
    static std::atomic<uint64_t> last_id = 0;
    if (size == 0 || size > SIZE_MAX / 4) {
        return ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
    }
    if (alignment != 0 && !std::has_single_bit(alignment)) {
        return ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT;
    }
    // It has pages of its own between two that fault, so that an overrun in an unchecked launch
    // stops on the kernel's line, and does not damage the heap.
    constexpr size_t page = page_watch::page_size;
    const size_t step = std::max(alignment, page);
    const size_t used = page_watch::pages_of({0, size}).size();
    const size_t length = step + used + page;
    const auto all = allocated();
    const bool has_gap = all->size() < max_with_gap;
    void* base = mmap(nullptr, length, has_gap ? PROT_NONE : page_watch::all_rights,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const auto start = reinterpret_cast<uintptr_t>(base);
    const uintptr_t address = (start + step) / step * step;
    *pointer = reinterpret_cast<void*>(address);
    if (base == MAP_FAILED || mprotect(*pointer, used, page_watch::all_rights) != 0) {
        munmap(base, length);
        *pointer = nullptr;
        return type == ZE_MEMORY_TYPE_HOST ? ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY
                                           : ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
    }
    (*all)[address] = {{address, address + size}, type, ++last_id, {start, start + length}};
    return ZE_RESULT_SUCCESS;
}

ze_result_t release(ze_context_handle_t /*context*/, void* pointer) {
    const auto entry = allocated()->extract(reinterpret_cast<uintptr_t>(pointer));
    if (!entry) {
        return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    }
    munmap(reinterpret_cast<void*>(entry.mapped().pages.begin), entry.mapped().pages.size());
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
