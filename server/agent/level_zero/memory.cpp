// Follows allocations. On a GPU the program gets shared memory where it asks for device memory,
// because the host cannot reach that, and the engine has to.
#include "server/agent/host_model/allocations.h"
#include "server/agent/host_model/buffers.h"
#include "server/agent/host_model/call.h"
#include "server/agent/host_model/quarantine.h"
#include "server/agent/host_model/runtime_allocations.h"
#include "server/agent/level_zero/streams.h"
#include "server/agent/session/sycl_runtime.h"
#include "server/agent/session/track.h"

namespace offload::agent::level_zero {

namespace {

using MemoryKind = Allocation::Kind;
/// Asks the driver for so many bytes, and says which kind of memory that has given.
using Allocate = std::function<ze_result_t(size_t size, void** pointer, MemoryKind& kind)>;

ze_result_t allocate_with(const Allocate& real, Buffer::Kind for_program, Context context,
                          size_t size, size_t alignment, void** pointer) {
    if (pointer == nullptr) {
        return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
    }
    ze_result_t result = ZE_RESULT_SUCCESS;
    const auto allocate_noted = [&](size_t bytes) {
        void* base = nullptr;
        MemoryKind kind = MemoryKind::shared;
        result = real(bytes, &base, kind);
        base = result == ZE_RESULT_SUCCESS ? base : nullptr;
        note_allocation({mode.on_cpu ? MemoryKind::shared : kind, context, base, bytes});
        return base;
    };
    *pointer = mode.checked ? allocate(new_buffer(for_program, context, size), mode.on_cpu,
                                       alignment, allocate_noted)
                            : allocate_noted(size);
    return result;
}

ze_result_t allocate_on_host(Context context, const ze_host_mem_alloc_desc_t* host, size_t size,
                             size_t alignment, void** pointer) {
    const auto real = [&](size_t bytes, void** base, MemoryKind&) {
        return next.zeMemAllocHost(context, host, bytes, alignment, base);
    };
    // An extension may bring in memory that exists already, which cannot be padded.
    MemoryKind ignored{};
    return host != nullptr && host->pNext != nullptr && !mode.on_cpu &&
                   find_extension<void>(
                       host->pNext, ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC) == nullptr
               ? real(size, pointer, ignored)
               : allocate_with(real, Buffer::Kind::shared, context, size, alignment, pointer);
}

ze_result_t allocate_shared(Context context, const ze_device_mem_alloc_desc_t* on_device,
                            const ze_host_mem_alloc_desc_t* host, size_t size, size_t alignment,
                            Device device, void** pointer) {
    const auto real = [&](size_t bytes, void** base, MemoryKind& kind) {
        kind = MemoryKind::migrating;
        return next.zeMemAllocShared(context, on_device, host, bytes, alignment, device, base);
    };
    return allocate_with(real, Buffer::Kind::shared, context, size, alignment, pointer);
}

/// Notes memory that only the device can reach, so that no launch that uses it is taken over.
ze_result_t note_unreachable(ze_result_t result, Context context, void* const* pointer,
                             size_t size) {
    if (result == ZE_RESULT_SUCCESS) {
        note_allocation({MemoryKind::device_usm, context, *pointer, size});
    }
    return result;
}

ze_result_t allocate_on_device(Context context, const ze_device_mem_alloc_desc_t* on_device,
                               size_t size, size_t alignment, Device device, void** pointer) {
    // Only real device memory can be exported to another API, or imported from one.
    if (on_device != nullptr && !mode.on_cpu &&
        (find_extension<void>(on_device->pNext, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC) !=
             nullptr ||
         find_extension<void>(on_device->pNext, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD) !=
             nullptr)) {
        return note_unreachable(
            next.zeMemAllocDevice(context, on_device, size, alignment, device, pointer), context,
            pointer, size);
    }
    const auto real = [&](size_t bytes, void** base, MemoryKind& kind) {
        const ze_host_mem_alloc_desc_t host{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
        kind = MemoryKind::posing_as_device;
        if (!mode.on_cpu && next.zeMemAllocShared(context, on_device, &host, bytes, alignment,
                                                  device, base) == ZE_RESULT_SUCCESS) {
            return ZE_RESULT_SUCCESS;
        }
        kind = MemoryKind::device_usm;
        return next.zeMemAllocDevice(context, on_device, bytes, alignment, device, base);
    };
    return allocate_with(real, Buffer::Kind::device, context, size, alignment, pointer);
}

/// Whether the driver has memory here that the host model does not follow.
bool is_foreign(Context context, const void* pointer) {
    return !find_allocation(pointer) &&
           next.zeMemGetAddressRange(context, pointer, nullptr, nullptr) == ZE_RESULT_SUCCESS;
}

ze_result_t release(Context context, void* pointer, bool waits) {
    const auto real = [context](void* base) {
        note_free(base);
        return next.zeMemFree(context, base);
    };
    if (!mode.checked || is_foreign(context, pointer)) {
        return real(pointer);
    }
    void* padded = pointer_to_free(pointer);
    if (padded != nullptr) {
        free_later(pointer, waits, mode.on_cpu, [real, padded] { real(padded); });
    }
    return padded != nullptr ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

/// Both of its policies keep the memory until the commands that use it are done. The driver does
/// not know of commands that the adapter is holding, so the memory waits for those here.
ze_result_t release_with_policy(Context context, const ze_memory_free_ext_desc_t* policy,
                                void* pointer) {
    if (policy == nullptr || policy->freePolicy == 0) {
        return release(context, pointer, false);
    }
    after_all_commands([context, pointer] { release(context, pointer, true); });
    return ZE_RESULT_SUCCESS;
}

ze_result_t get_allocation_properties(Context context, const void* pointer,
                                      ze_memory_allocation_properties_t* properties,
                                      Device* device) {
    const ze_result_t result = next.zeMemGetAllocProperties(context, pointer, properties, device);
    if (const auto known = allocation_at(pointer);
        result == ZE_RESULT_SUCCESS && known && known->kind == MemoryKind::posing_as_device) {
        properties->type = ZE_MEMORY_TYPE_DEVICE;
    }
    return result;
}

/// The padding of a checked allocation is not the program's.
ze_result_t get_extent(Context context, const void* pointer, void** base, size_t* size) {
    const ze_result_t result = next.zeMemGetAddressRange(context, pointer, base, size);
    if (const BufferPointer buffer =
            mode.checked && result == ZE_RESULT_SUCCESS ? find_allocation(pointer) : nullptr) {
        if (base != nullptr) {
            *base = reinterpret_cast<void*>(buffer->address);
        }
        if (size != nullptr) {
            *size = buffer->size;
        }
    }
    return result;
}

int (*real_sycl_free)(void* context, void* pointer) = nullptr;

/// DPC++ refuses a wrong pointer before Level Zero sees it, with an exception that does not say
/// why.
int free_for_sycl(void* context, void* pointer) noexcept {
    int result = real_sycl_free(context, pointer);
    if (result != 0 && mode.checked) {
        track([&] {
            const Call call("sycl::free", Call::Weight::light, nullptr);
            result = pointer_to_free(pointer) == nullptr ? 0 : result;
        });
    }
    return result;
}

} // namespace

void intercept_memory(Functions& table) {
    sycl::replace_function("urUSMFree", reinterpret_cast<const void*>(&free_for_sycl),
                           reinterpret_cast<void**>(&real_sycl_free));
    table.zeMemAllocHost = allocate_on_host;
    table.zeMemAllocShared = allocate_shared;
    table.zeMemAllocDevice = allocate_on_device;
    table.zeMemFree = [](Context context, void* pointer) {
        return release(context, pointer, false);
    };
    table.zeMemFreeExt = release_with_policy;
    table.zeMemGetAllocProperties = get_allocation_properties;
    table.zeMemGetAddressRange = get_extent;
    table.zeMemOpenIpcHandle = [](Context context, Device device, ze_ipc_mem_handle_t handle,
                                  ze_ipc_memory_flags_t flags, void** pointer) {
        const ze_result_t result = next.zeMemOpenIpcHandle(context, device, handle, flags, pointer);
        size_t size = 0;
        if (result == ZE_RESULT_SUCCESS) {
            next.zeMemGetAddressRange(context, *pointer, nullptr, &size);
        }
        return note_unreachable(result, context, pointer, size);
    };
    table.zeMemCloseIpcHandle = [](Context context, const void* pointer) {
        note_free(pointer);
        return next.zeMemCloseIpcHandle(context, pointer);
    };
    table.zeVirtualMemReserve = [](Context context, const void* start, size_t size,
                                   void** pointer) {
        return note_unreachable(next.zeVirtualMemReserve(context, start, size, pointer), context,
                                pointer, size);
    };
    table.zeVirtualMemFree = [](Context context, const void* pointer, size_t size) {
        note_free(pointer);
        return next.zeVirtualMemFree(context, pointer, size);
    };
    // What is held back must be freed while its context still exists.
    table.zeContextDestroy = [](Context context) {
        empty_quarantine();
        return next.zeContextDestroy(context);
    };
}

} // namespace offload::agent::level_zero
