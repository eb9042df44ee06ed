#include "server/agent/session/memory_list.h"

#include "server/agent/session/debugger.h"
#include "server/base/shared.h"

#include <atomic>
#include <map>

extern "C" {
[[gnu::visibility("default")]] offload::Inspection gdb_offload_inspection;
}

namespace offload::agent {

namespace {

struct MemoryList {
    /// A mapping's key is its owner and its address. Any other key is a handle and 0.
    using Key = std::pair<uint64_t, uint64_t>;

    std::vector<MemoryRecord> records;
    std::vector<size_t> unused;
    std::map<Key, size_t> places;
    std::map<const void*, MemoryRecord::Kind> contexts;

    /// gdb may stop this thread at any instruction, so the old records are freed only when the new
    /// ones are published.
    void grow() {
        std::vector<MemoryRecord> larger = records;
        larger.resize(std::max<size_t>(2 * records.size(), 16));
        for (size_t place = records.size(); place < larger.size(); ++place) {
            unused.push_back(place);
        }
        std::atomic_ref(inspection().records) = reinterpret_cast<uintptr_t>(larger.data());
        std::atomic_ref(inspection().record_count) = larger.size();
        records.swap(larger);
    }

    void erase(const Key& first, const Key& last) {
        for (auto at = places.lower_bound(first); at != places.end() && at->first <= last;) {
            records[at->second].kind = MemoryRecord::Kind::unused;
            unused.push_back(at->second);
            at = places.erase(at);
        }
    }
};

auto memory_list() {
    static auto& list = lasting<Shared<MemoryList>>();
    return list.lock();
}

} // namespace

Inspection& inspection() {
    return gdb_offload_inspection;
}

void list_memory(MemoryRecord record) {
    if (!debugger::attached()) {
        return;
    }
    record.launches_before = std::atomic_ref(debugger::state().launches);
    const MemoryList::Key key = record.kind == MemoryRecord::Kind::mapping
                                    ? MemoryList::Key(record.owner, record.handle)
                                    : MemoryList::Key(record.handle, 0);
    const auto list = memory_list();
    list->erase(key, key);
    if (list->unused.empty()) {
        list->grow();
    }
    list->records[list->places[key] = list->unused.back()] = record;
    list->unused.pop_back();
}

void list_allocation(const void* context, const void* base, size_t size, bool is_shared) {
    using Kind = MemoryRecord::Kind;
    const Kind usual =
        memory_list()->contexts.try_emplace(context, Kind::unreachable_allocation).first->second;
    list_memory({.kind = is_shared ? Kind::host_allocation : usual,
                 .handle = reinterpret_cast<uintptr_t>(base),
                 .size = size,
                 .owner = reinterpret_cast<uintptr_t>(context)});
}

void list_context(const void* context, MemoryRecord::Kind allocations) {
    memory_list()->contexts[context] = allocations;
}

void unlist_memory(const void* handle) {
    const auto key = reinterpret_cast<uintptr_t>(handle);
    memory_list()->erase({key, 0}, {key, UINT64_MAX});
}

void unlist_mapping(const void* owner, const void* address) {
    const MemoryList::Key key(reinterpret_cast<uintptr_t>(owner),
                              reinterpret_cast<uintptr_t>(address));
    if (address != nullptr) {
        memory_list()->erase(key, key);
    }
}

} // namespace offload::agent
