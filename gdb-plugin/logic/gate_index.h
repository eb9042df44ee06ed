#pragma once

#include "server/contracts/gate_table.h"

#include <functional>
#include <set>

namespace offload::plugin {

/// Fills in the program's GateIndex.
class GateIndexWriter {
public:
    /// Writes to the index, at an offset from its start.
    using Write = std::function<void(size_t offset, std::span<const std::byte> bytes)>;

    explicit GateIndexWriter(Write write) : write_(std::move(write)) {}

    /// Adds all the gates of an address that has none. Returns false if they do not fit.
    bool add(uint64_t address, std::span<const Gate> gates);
    /// Empties the index.
    void clear();
    /// Starts again, for a new process whose index is empty.
    void forget();

private:
    Write write_;
    std::set<size_t> used_places_;
    uint32_t subject_count_ = 0;
    uint32_t test_count_ = 0;
    uint32_t step_count_ = 0;
};

} // namespace offload::plugin
