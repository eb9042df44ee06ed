#pragma once

#include "server/agent/opencl/piece.h"

namespace offload::agent::opencl {

/// Buffers and images that stay mapped from one launch to the next. The runtime must have nothing
/// else to do while any are kept, so the maps and unmaps need no wait list.
class KeptMaps {
public:
    /// A piece cannot be kept if its bytes can also be reached under another name, since that name
    /// would lead to a second copy of them.
    static bool can_keep(const Piece& piece);

    /// If `may_upgrade`, any map of a part of the piece counts.
    [[nodiscard]] bool has(const Piece& piece, bool may_upgrade) const;
    /// Returns the host's address of each piece, once it holds the data. Adds the events of any new
    /// maps to `maps`.
    std::vector<std::byte*> reach(cl_command_queue queue, std::span<const Piece> pieces,
                                  std::vector<Event>& maps);
    /// Unmaps everything. It does not wait for unmaps in `followed`, which is null or an in-order
    /// queue that is about to get a command.
    void give_back(cl_command_queue followed = nullptr);
    /// Unmaps the buffers that were made with CL_MEM_USE_HOST_PTR, and waits for that.
    void give_back_host_pointers();

private:
    struct Kept {
        Piece piece;
        QueueReference queue;
        bool uses_host_pointer = false;
    };
    struct Unmap {
        Event event;
        cl_command_queue queue = nullptr;
    };

    [[nodiscard]] std::byte* find(const Piece& piece) const;
    void make_room(std::span<const Piece> pieces);
    template <typename Choice> void unmap_if(const Choice& choice);
    void await_unmaps(cl_command_queue except = nullptr);

    std::vector<Kept> kept_;
    std::vector<Unmap> unmaps_;
};

} // namespace offload::agent::opencl
