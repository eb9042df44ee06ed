// Decides which copies can be direct commands. Any that the runtime might refuse is left to it.
#pragma once

#include "server/agent/host_model/transfers.h"
#include "server/agent/opencl/checked/direct_command.h"

namespace offload::agent::opencl::checked {

struct DirectCopy {
    cl_command_type type = 0;
    /// The buffer's part, which stands for whichever of the two pointers is null.
    std::vector<Piece> pieces;
    void* to = nullptr;
    const void* from = nullptr;
    size_t size = 0;

    bool operator()(std::optional<engine::Contents> contents, bool is_late) const;
};

/// `copy` has one pointer, which `host` describes.
std::optional<DirectCopy> plan_buffer_copy(cl_command_queue queue, DirectCopy copy, cl_mem buffer,
                                           size_t offset, const Operand& host);
/// `copy` has both pointers, which `to` and `from` describe.
std::optional<DirectCopy> plan_pointer_copy(cl_command_queue queue, DirectCopy copy,
                                            const Operand& to, const Operand& from);

} // namespace offload::agent::opencl::checked
