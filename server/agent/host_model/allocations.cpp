#include "server/agent/host_model/allocations.h"

#include "server/agent/host_model/call.h"
#include "server/agent/host_model/model.h"
#include "server/agent/host_model/quarantine.h"
#include "server/agent/host_model/runtime_allocations.h"
#include "server/agent/host_model/transfers.h"
#include "server/agent/page_watch/pages.h"
#include "server/agent/session/log.h"
#include "server/agent/session/track.h"
#include "server/engine/checks/wording.h"

namespace offload::agent {

namespace {

using page_watch::page_size;

// Sealing an allocation's pages costs two system calls for every API call, so there are limits.
constexpr size_t max_with_own_pages = 256;
constexpr size_t max_sealed_after_free = 8;
/// With this padding, the end of one allocation is never the start of another.
constexpr size_t padding_bytes = 64;

bool has_room_for_own_pages() {
    const bool has_room = lock_host_model()->with_own_pages.size() < max_with_own_pages;
    if (!has_room) {
        note("the program has so many SVM or USM allocations that the host's accesses to some are "
             "not checked.");
    }
    return has_room;
}

/// Sealing pages in the middle of a mapping splits it, and unsealing joins it again. Advice that
/// differs from their neighbours' keeps them apart, which makes both much quicker.
void advise(const Buffer& buffer, int advice) {
    const Span pages = page_watch::pages_of({buffer.address, buffer.address + buffer.size});
    if (!buffer.migrates) {
        madvise(reinterpret_cast<void*>(pages.begin), pages.size(), advice);
    }
}

void end_own_pages(HostModel& model, uintptr_t address) {
    if (const auto entry = model.with_own_pages.extract(address)) {
        advise(*entry.mapped(), MADV_NORMAL);
    }
}

void add_padded(HostModel& model, const BufferPointer& buffer, void* padded, bool own_pages) {
    model.runtime_pointers[buffer->address] = padded;
    model.memory.allocations[buffer->address] = buffer;
    if (own_pages) {
        model.with_own_pages[buffer->address] = buffer;
        advise(*buffer, MADV_RANDOM);
        watch_allocation(model, *buffer);
    }
    buffer->storage =
        std::make_shared<Storage>(buffer->size, !looks_for(FindingKind::uninitialized_read));
    if (Storage& storage = *buffer->storage; buffer->kind == Buffer::Kind::shared) {
        storage.host_view = reinterpret_cast<std::byte*>(buffer->address);
        storage.had_pattern = true;
        storage.shadow.write_pattern({0, buffer->size}, storage.host_view);
    }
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
        finding.locations = life_of(*buffer, "it was", reporter());
        finding.buffer = BufferFacts{buffer->noun(), buffer->size};
        buffer->may_leak = true;
    } else {
        finding.message += "a pointer that no SVM or USM allocation returned";
    }
    Call::current().blame(std::move(finding));
}

/// Returns the allocation's size.
std::optional<uint64_t> mark_freed(HostModel& model, uintptr_t address, bool may_be_in_flight) {
    const BufferPointer buffer = model.memory.allocation_at(address);
    // Another thread may have freed it since the caller asked for the runtime's pointer.
    if (!buffer || buffer->freed) {
        report_invalid_free(buffer, address);
        return std::nullopt;
    }
    buffer->freed = HostStack::capture();
    if (buffer->storage && !may_be_in_flight) {
        check_free(model, *buffer);
    }
    buffer->storage = nullptr;
    stop_watching(model, {address, address + buffer->size});
    std::deque<uintptr_t>& recent = model.recently_freed;
    recent.push_back(address);
    if (recent.size() > max_sealed_after_free) {
        if (const BufferPointer old = model.memory.allocation_at(recent.front());
            old && old->freed) {
            end_own_pages(model, recent.front());
        }
        recent.pop_front();
    }
    return buffer->size;
}

} // namespace

void* allocate(const BufferPointer& buffer, bool on_cpu, size_t alignment,
               const std::function<void*(size_t)>& real) {
    const size_t size = buffer->size;
    buffer->migrates = buffer->kind == Buffer::Kind::device && !on_cpu;
    bool own_pages =
        (buffer->migrates || on_cpu) && alignment <= page_size && has_room_for_own_pages();
    // An impossible size goes to the runtime as it is, and must not wrap round to a small one.
    void* padded = size == 0 || size > SIZE_MAX / 2
                       ? nullptr
                       : real(size + (own_pages ? 2 * page_size : padding_bytes));
    if (padded == nullptr) {
        own_pages = false;
        empty_quarantine();
        padded = real(size);
    }
    if (padded == nullptr) {
        return nullptr;
    }
    const auto base = reinterpret_cast<uintptr_t>(padded);
    buffer->address = own_pages ? (base + page_size - 1) / page_size * page_size : base;
    track([&] {
        // gdb shows a buffer up to the end of its allocation, which must not include the padding.
        if (std::optional<Allocation> whole = allocation_at(padded)) {
            whole->size = buffer->address + size - base;
            note_allocation(*whole);
        }
        add_padded(*lock_host_model(), buffer, padded, own_pages);
    });
    return reinterpret_cast<void*>(buffer->address);
}

BufferPointer find_allocation(const void* pointer) {
    return lock_host_model()->memory.allocation_at(reinterpret_cast<uintptr_t>(pointer));
}

void* pointer_to_free(const void* pointer) {
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    const auto model = lock_host_model();
    const BufferPointer buffer = model->memory.allocation_at(address);
    if (buffer && !buffer->freed && buffer->address == address) {
        return model->runtime_pointers.at(address);
    }
    if (address != 0) {
        report_invalid_free(buffer, address);
    }
    return nullptr;
}

void free_later(const void* pointer, bool waits, bool on_cpu, const std::function<void()>& real) {
    const auto size = mark_freed(*lock_host_model(), reinterpret_cast<uintptr_t>(pointer), waits);
    if (!size) {
        return;
    }
    quarantine(*size, [pointer, real] {
        forget_allocation(*lock_host_model(), pointer);
        real();
    });
    if (*size > max_held_on_gpu && !on_cpu) {
        empty_quarantine();
    }
}

void forget_allocation(HostModel& model, const void* pointer) {
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    if (const auto allocation = model.memory.allocations.extract(address)) {
        stop_watching(model, {address, address + allocation.mapped()->size});
    }
    end_own_pages(model, address);
    model.runtime_pointers.erase(address);
}

} // namespace offload::agent
