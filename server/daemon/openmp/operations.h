// Decodes unoptimised machine code, far enough to tell what it does with a variable.
#pragma once

#include "server/daemon/openmp/variables.h"

namespace offload::server {

struct Operation {
    enum class Flow : uint8_t { onward, call, jump, conditional_jump, computed_jump, end };
    static constexpr int no_register = -1;

    uint64_t address = 0;
    Flow flow = Flow::onward;
    uint64_t target = 0;

    // These describe the memory operand. Without an index, it names a storage or what a register
    // points to.
    std::optional<Storage> storage;
    int pointer = no_register;
    uint64_t size = 0;
    bool reads = false;
    bool writes = false;
    bool takes_address = false;

    bool is_move = false;
    int from = no_register;
    int to = no_register;
};

std::vector<Operation> operations_of(const SourceFunction& function);

/// Whether the read at `index` only hands the value to a directive. clang widens such a value by
/// storing it, and then at once loading eight bytes.
bool is_capture(const std::vector<Operation>& operations, size_t index);

} // namespace offload::server
