// SVM and USM. Device USM, and any allocation on a CPU, gets pages of its own, where the host's
// accesses can be trapped. So the program's pointer lies inside the runtime's block.
#include "server/agent/host_model/quarantine.h"
#include "server/agent/host_model/transfers.h"
#include "server/agent/opencl/checked/calls.h"
#include "server/agent/opencl/checked/memory.h"
#include "server/agent/opencl/checked/queues.h"
#include "server/agent/opencl/shared_memory.h"
#include "server/agent/page_watch/pages.h"
#include "server/agent/session/host_lines.h"
#include "server/agent/session/log.h"
#include "server/base/shared.h"
#include "server/engine/memory/memory_state.h"

#include <cstring>
#include <deque>

namespace offload::agent::opencl::checked {

namespace {

using namespace checks;
using page_watch::page_size;
using Kind = Buffer::Kind;

// Each costs two system calls for every API call.
constexpr size_t max_with_own_pages = 256;
constexpr size_t max_sealed_after_free = 8;
/// So that the end of one allocation is never the start of another.
constexpr size_t gap = 64;

struct State {
    std::map<uintptr_t, void*> blocks; ///< The runtime's pointers, by the program's.
    std::deque<uintptr_t> sealed_after_free;
};

State& state() {
    static auto& instance = lasting<State>();
    return instance;
}

void* allocate(const BufferPointer& buffer, cl_context context, size_t alignment,
               const std::function<void*(size_t)>& real) {
    const size_t size = buffer->size;
    buffer->migrates = buffer->kind == Kind::device && !is_cpu_context(context);
    bool own_pages = (buffer->migrates || is_cpu_context(context)) && alignment <= page_size;
    if (own_pages) {
        const auto lock = lock_world();
        own_pages = world().with_own_pages.size() < max_with_own_pages;
        if (!own_pages) {
            note("the program has so many SVM or USM allocations that the host's accesses to some "
                 "are not checked.");
        }
    }
    // An impossible size goes to the runtime as it is, and must not wrap round to a small one.
    void* block =
        size == 0 || size > SIZE_MAX / 2 ? nullptr : real(size + (own_pages ? 2 * page_size : gap));
    if (block == nullptr) {
        own_pages = false;
        empty_quarantine();
        block = real(size);
    }
    if (block == nullptr) {
        return nullptr;
    }
    const auto base = reinterpret_cast<uintptr_t>(block);
    const uintptr_t address = own_pages ? (base + page_size - 1) / page_size * page_size : base;
    track([&] {
        const auto lock = lock_world();
        buffer->address = address;
        state().blocks[address] = block;
        if (std::optional<Allocation> padded = opencl::allocation_at(block)) {
            padded->size = address + size - base;
            note_allocation(*padded);
        }
        world().allocations[address] = buffer;
        if (own_pages) {
            world().with_own_pages[address] = buffer;
            watch_allocation(*buffer);
        }
        Storage& storage = *(buffer->storage = std::make_shared<Storage>(
                                 size, !looks_for(FindingKind::uninitialized_read)));
        if (buffer->kind == Kind::shared) {
            storage.host_view = reinterpret_cast<std::byte*>(address);
            storage.had_pattern = true;
            storage.shadow.plant({0, size}, storage.host_view);
        }
    });
    return reinterpret_cast<void*>(address);
}

void report_invalid_free(const BufferPointer& buffer, uintptr_t address) {
    Finding finding{.kind = FindingKind::invalid_free,
                    .message = Call::current().name() + std::string(" was given "),
                    .advice =
                        "Free each allocation once, by the pointer that its allocation returned."};
    if (buffer) {
        finding.message += buffer->freed
                               ? buffer->noun() + " that had been freed"
                               : "a pointer to byte " + std::to_string(address - buffer->address) +
                                     " of " + buffer->noun();
        finding.locations = life_of(*buffer, "it was");
        finding.buffer = BufferFacts{buffer->noun(), buffer->size};
        buffer->may_leak = true;
    } else {
        finding.message += "a pointer that no SVM or USM allocation returned";
    }
    Call::current().blame(std::move(finding));
}

/// Marks it as freed, and returns the runtime's pointer; null if there is nothing to free.
void* end_life(uintptr_t address, const HostStack& stack, bool may_be_in_flight) {
    const BufferPointer buffer = world().allocation_at(address);
    buffer->freed = stack;
    if (buffer->storage && !may_be_in_flight) {
        check_free(*buffer);
    }
    buffer->storage = nullptr;
    stop_watching({address, address + buffer->size});
    std::deque<uintptr_t>& recent = state().sealed_after_free;
    recent.push_back(address);
    if (recent.size() > max_sealed_after_free) {
        if (const BufferPointer old = world().allocation_at(recent.front()); old && old->freed) {
            world().with_own_pages.erase(recent.front());
        }
        recent.pop_front();
    }
    return state().blocks.at(address);
}

bool can_free(uintptr_t address) {
    const BufferPointer buffer = world().allocation_at(address);
    const bool valid = buffer && !buffer->freed && buffer->address == address;
    if (!valid && address != 0) {
        report_invalid_free(buffer, address);
    }
    return valid;
}

void forget(uintptr_t address) {
    const auto lock = lock_world();
    if (const auto allocation = world().allocations.extract(address)) {
        stop_watching({address, address + allocation.mapped()->size});
    }
    world().with_own_pages.erase(address);
    state().blocks.erase(address);
}

void release(cl_context context, void* pointer, bool waits,
             const std::function<void(void*)>& real) {
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    auto lock = lock_world();
    if (!can_free(address)) {
        return;
    }
    const uint64_t size = world().allocation_at(address)->size;
    void* block = end_life(address, HostStack::capture(), waits);
    lock.unlock();
    next.clRetainContext(context);
    quarantine(size, [=] {
        forget(address);
        real(block);
        next.clReleaseContext(context);
    });
    if (constexpr uint64_t large = 32 << 20; size > large && !is_cpu_context(context)) {
        empty_quarantine();
    }
}

void* allocate_svm(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
    const Kind kind = (flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0 ? Kind::shared : Kind::coarse;
    const BufferPointer buffer = new_buffer(kind, context, flags, size);
    buffer->host_atomics = (flags & CL_MEM_SVM_ATOMICS) != 0;
    return allocate(buffer, context, alignment, [&](size_t bytes) {
        return inner.clSVMAlloc(context, flags, bytes, alignment);
    });
}

void free_svm(cl_context context, void* pointer) {
    release(context, pointer, false, [context](void* block) { inner.clSVMFree(context, block); });
}

template <typename Callback>
cl_int enqueue_free(cl_command_queue queue, cl_uint count, void** pointers, Callback callback,
                    void* data, cl_uint wait_count, const cl_event* list, cl_event* event) {
    std::vector<void*> blocks(pointers, pointers + (pointers != nullptr ? count : 0));
    std::vector<uintptr_t> addresses;
    // A callback does the freeing itself, and expects the program's own pointers.
    for (void*& block : callback == nullptr ? std::span(blocks) : std::span<void*>()) {
        const auto lock = lock_world();
        const auto address = reinterpret_cast<uintptr_t>(block);
        block = can_free(address) ? state().blocks.at(addresses.emplace_back(address)) : nullptr;
    }
    return submit(
        {queue, wait_count, list, event}, false,
        [&](cl_event* made) {
            return inner.clEnqueueSVMFree(queue, count,
                                          pointers != nullptr ? blocks.data() : nullptr, callback,
                                          data, wait_count, list, made);
        },
        [addresses](const CommandPointer&, bool succeeded) {
            if (succeeded) {
                std::ranges::for_each(addresses, forget);
            }
        });
}

using Properties = const cl_mem_properties_intel*;

void* allocate_on_host(clHostMemAllocINTEL_fn real, cl_context context, Properties properties,
                       size_t size, cl_uint alignment, cl_int* status) {
    return allocate(
        new_buffer(Kind::shared, context, 0, size), context, alignment,
        [&](size_t bytes) { return real(context, properties, bytes, alignment, status); });
}

template <Kind Made>
void* allocate_for_device(clDeviceMemAllocINTEL_fn real, cl_context context, cl_device_id device,
                          Properties properties, size_t size, cl_uint alignment, cl_int* status) {
    const BufferPointer buffer = new_buffer(Made, context, 0, size);
    buffer->device = Made == Kind::device ? device : nullptr;
    return allocate(buffer, context, alignment, [&](size_t bytes) {
        return real(context, device, properties, bytes, alignment, status);
    });
}

cl_int free_usm(clMemFreeINTEL_fn real, cl_context context, void* pointer) {
    // SYCL uses the blocking form here, but promises nothing of the kind.
    bool waits = contains(Call::current().name(), "Blocking");
    if (waits) {
        const HostStack stack = HostStack::capture();
        waits = std::ranges::none_of(stack.addresses(), [](uintptr_t pc) {
            return contains(object_at(pc).name, "/libsycl");
        });
    }
    release(context, pointer, waits, [=](void* block) { real(context, block); });
    return CL_SUCCESS;
}

cl_int describe_allocation(clGetMemAllocInfoINTEL_fn real, cl_context context, const void* pointer,
                           cl_mem_info_intel name, size_t size, void* value, size_t* size_out) {
    const cl_int status = real(context, pointer, name, size, value, size_out);
    const auto lock = lock_world();
    const BufferPointer buffer = world().allocation_at(reinterpret_cast<uintptr_t>(pointer));
    if (status == CL_SUCCESS && buffer && value != nullptr &&
        (name == CL_MEM_ALLOC_BASE_PTR_INTEL || name == CL_MEM_ALLOC_SIZE_INTEL)) {
        std::memcpy(value, name == CL_MEM_ALLOC_SIZE_INTEL ? &buffer->size : &buffer->address,
                    sizeof(uint64_t));
    }
    return status;
}

} // namespace

void* check_allocation_extension(const char* name, void* function) {
    static constexpr auto hooks = std::to_array<ExtensionHook>({
        OFFLOAD_EXTENSION(clHostMemAllocINTEL, allocate_on_host),
        OFFLOAD_EXTENSION(clDeviceMemAllocINTEL, allocate_for_device<Kind::device>),
        OFFLOAD_EXTENSION(clSharedMemAllocINTEL, allocate_for_device<Kind::shared>),
        OFFLOAD_EXTENSION(clMemFreeINTEL, free_usm),
        OFFLOAD_EXTENSION(clMemBlockingFreeINTEL, free_usm),
        OFFLOAD_EXTENSION(clGetMemAllocInfoINTEL, describe_allocation),
        OFFLOAD_EXTENSION(clSetKernelArgMemPointerINTEL,
                          [](auto real, auto... rest) { return real(rest...); }),
        OFFLOAD_EXTENSION(clCreateBufferWithPropertiesINTEL,
                          [](auto real, auto... rest) { return adopt(real(rest...)); }),
    });
    return apply_hooks(hooks, name, function);
}

void check_allocations(cl_icd_dispatch& table) {
    table.clSVMAlloc = allocate_svm;
    table.clSVMFree = free_svm;
    table.clEnqueueSVMFree = enqueue_free;
}

} // namespace offload::agent::opencl::checked
