#include "server/agent/opencl/kept_maps.h"

#include <ranges>

namespace offload::agent::opencl {

namespace {

// On a GPU each kept map is a copy in the host's memory. Beyond these limits, only the latest
// launch's are kept.
constexpr uint64_t most_kept_bytes = uint64_t{256} << 20;
constexpr size_t most_kept_maps = 128;

bool uses_host_pointer(const Piece& piece) {
    return (about<cl_mem_flags>(piece.memory.get(), CL_MEM_FLAGS) & CL_MEM_USE_HOST_PTR) != 0;
}

bool overlap(const Piece& one, const Piece& other) {
    return one.memory.get() == other.memory.get() && one.begin < other.end && other.begin < one.end;
}

bool serves(const Piece& kept, const Piece& wanted) {
    return kept.memory.get() == wanted.memory.get() && kept.begin <= wanted.begin &&
           wanted.end <= kept.end && (kept.writable || !wanted.writable);
}

} // namespace

bool KeptMaps::can_keep(const Piece& piece) {
    if (!piece.needs_map) {
        return !piece.variable;
    }
    cl_mem memory = piece.memory.get();
    return memory != nullptr &&
           (!piece.staged || (about<cl_mem>(memory, CL_MEM_ASSOCIATED_MEMOBJECT) == nullptr &&
                              !uses_host_pointer(piece)));
}

bool KeptMaps::has(const Piece& piece, bool may_upgrade) const {
    return std::ranges::any_of(kept_, [&](const Kept& kept) {
        return may_upgrade ? overlap(kept.piece, piece) : serves(kept.piece, piece);
    });
}

std::byte* KeptMaps::find(const Piece& piece) const {
    if (!piece.needs_map) {
        return piece.host;
    }
    const auto found =
        std::ranges::find_if(kept_, [&](const Kept& kept) { return serves(kept.piece, piece); });
    return found != kept_.end() ? found->piece.host + (piece.begin - found->piece.begin) : nullptr;
}

template <typename Choice> void KeptMaps::unmap_if(const Choice& choice) {
    for (Kept& kept : kept_) {
        std::vector<Event> events;
        if (choice(kept)) {
            kept.piece.unmap(kept.queue.get(), nullptr, events);
        }
        for (Event& event : events) {
            unmaps_.push_back({std::move(event), kept.queue.get()});
        }
    }
    std::erase_if(kept_, [](const Kept& kept) { return !kept.piece.mapped; });
}

void KeptMaps::await_unmaps(cl_command_queue except) {
    if (std::ranges::all_of(unmaps_, [&](const Unmap& unmap) { return unmap.queue == except; })) {
        return;
    }
    // Starting with the last lets this thread sleep only once.
    for (std::vector<Unmap> all = std::exchange(unmaps_, {});
         Unmap & unmap : std::views::reverse(all)) {
        check(next.clWaitForEvents(1, unmap.event.address()), "unmapping a launch's memory");
    }
}

void KeptMaps::make_room(std::span<const Piece> pieces) {
    std::vector<const Piece*> missing;
    uint64_t bytes = 0;
    for (const Piece& piece : pieces) {
        if (find(piece) == nullptr) {
            missing.push_back(&piece);
            bytes += piece.end - piece.begin;
        }
    }
    for (const Kept& kept : kept_) {
        bytes += kept.piece.end - kept.piece.begin;
    }
    const bool is_full = bytes > most_kept_bytes || kept_.size() + missing.size() > most_kept_maps;
    unmap_if([&](const Kept& kept) {
        const auto is_served = [&](const Piece& piece) { return serves(kept.piece, piece); };
        const auto is_in_way = [&](const Piece* piece) { return overlap(kept.piece, *piece); };
        return is_full ? std::ranges::none_of(pieces, is_served)
                       : std::ranges::any_of(missing, is_in_way);
    });
    await_unmaps();
}

std::vector<std::byte*> KeptMaps::reach(cl_command_queue queue, std::span<const Piece> pieces,
                                        std::vector<Event>& maps) {
    std::vector<std::byte*> contents(pieces.size());
    std::ranges::transform(pieces, contents.begin(),
                           [&](const Piece& piece) { return find(piece); });
    if (std::ranges::count(contents, nullptr) == 0) {
        return contents;
    }
    make_room(pieces);
    const size_t kept_before = kept_.size();
    try {
        for (size_t index = 0; index < pieces.size(); ++index) {
            if (const Piece& piece = pieces[index]; contents[index] == nullptr) {
                check(next.clRetainMemObject(piece.memory.get()), "clRetainMemObject");
                Piece own{Memory(piece.memory.get()), piece.begin, piece.end, piece.writable,
                          piece.image};
                own.staged = piece.staged;
                own.map(queue, nullptr, maps);
                contents[index] = own.host;
                next.clRetainCommandQueue(queue);
                kept_.push_back({std::move(own), QueueReference(queue), uses_host_pointer(piece)});
            }
        }
        for (Event& map : std::views::reverse(maps)) {
            check(next.clWaitForEvents(1, map.address()), "mapping its memory");
        }
    } catch (const Error&) {
        // A staged piece may hold no data yet, and must not be copied back.
        next.clFinish(queue);
        for (Kept& kept : std::span(kept_).subspan(kept_before)) {
            kept.piece.writable = false;
        }
        give_back();
        throw;
    }
    return contents;
}

void KeptMaps::give_back(cl_command_queue followed) {
    unmap_if([](const Kept&) { return true; });
    await_unmaps(followed);
}

void KeptMaps::give_back_host_pointers() {
    unmap_if([](const Kept& kept) { return kept.uses_host_pointer; });
    await_unmaps();
}

} // namespace offload::agent::opencl
