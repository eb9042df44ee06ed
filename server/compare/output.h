#pragma once

#include "server/compare/number.h"
#include "server/engine/memory/buffer.h"

namespace offload::compare {

using Bytes = std::vector<std::byte>;

/// A block or an allocation that a launch may write, with a copy of each of its states.
class Output {
public:
    /// One of the program's buffers, which covers part of the output.
    struct View {
        engine::BufferPointer buffer;
        uint64_t offset = 0; ///< In the output.
    };
    /// An argument that points into the output.
    struct Pointer {
        const Parameter* parameter = nullptr;
        uint64_t offset = 0;
        uint64_t size = 0;
    };
    struct Writer {
        engine::Conflict access;
        const View* view = nullptr;
    };

    /// Copies the launch's input from `memory`.
    Output(std::byte* memory, uint64_t size) : memory(memory), input(memory, memory + size) {}

    /// Calls `visit` with the offset of each byte in which the memory differs from `other`. It
    /// returns the offset from which to go on.
    void for_each_change(const Bytes& other, const std::function<uint64_t(uint64_t)>& visit) const;
    /// Gives the memory these contents. If the host's threads may be using other parts of it, only
    /// bytes that some run of the launch has written are changed.
    void put(const Bytes& contents) const;
    /// Notes that `storage` has the stamps of a run that began in the epoch `since`.
    void add_run(std::shared_ptr<engine::Storage> storage, engine::Stamp since);
    [[nodiscard]] bool was_written_by_a_run(uint64_t offset) const;

    /// The argument through which the kernel most likely reached a byte; null if there is none.
    [[nodiscard]] const Pointer* pointer_to(uint64_t offset) const;
    [[nodiscard]] const View* view_of(uint64_t offset) const;
    /// The launch's last write to a byte, if it made one.
    [[nodiscard]] std::optional<Writer> writer_of(uint64_t offset,
                                                  const engine::Command& launch) const;
    /// The number that a byte belongs to.
    [[nodiscard]] Number number_at(uint64_t offset, const engine::Command& launch) const;
    /// Whether the checks know the byte to be unwritten, so that any value is right.
    [[nodiscard]] bool is_unwritten(uint64_t offset) const;

    std::byte* memory;
    Bytes input;
    Bytes executors; ///< The executor's result; empty if that is the same as the input.
    Bytes devices;   ///< The device's result. It is kept only while the launch is run again.
    std::optional<size_t> block; ///< Its index in the launch, if it is one of the launch's blocks.
    std::optional<ImageShape> image;
    bool is_shared_with_host = false;
    std::vector<View> views;
    std::vector<Pointer> pointers;

    [[nodiscard]] const Bytes& expected() const { return executors.empty() ? input : executors; }

private:
    std::vector<std::pair<std::shared_ptr<engine::Storage>, engine::Stamp>> runs_;
};

} // namespace offload::compare
