// Writes and reads captures. The contents of blocks are streamed, and never held here.
#pragma once

#include "server/capture/description.h"

namespace offload::capture {

/// Where a block's bytes and marks come from. An empty source stands for none.
struct BlockInput {
    Source bytes;
    Source unwritten;
};

/// Every member throws Error if it cannot write, and then no file is left.
class Writer {
public:
    /// Writes the launch as it begins, to a file that has no name yet.
    Writer(const Path& path, Capture capture, const std::vector<BlockInput>& input);

    /// Gives the file its name. It is then a whole capture of a launch that has not ended.
    void publish();
    /// Adds the blocks that the launch has changed. A kill meanwhile leaves the file as it was.
    void add_result(std::span<std::byte* const> contents);

private:
    struct Watched {
        uint32_t block = 0;
        uint64_t size = 0;
        uint64_t hash = 0;
    };

    ContainerWriter container_;
    Part description_ = 0;
    std::vector<Watched> writable_;
};

/// Every member throws Error, which names the file, if that is not as it should be.
class Reader {
public:
    /// Reads the description and the kernels' texts, but no block.
    explicit Reader(const Path& path);

    /// Reads the whole file, to find any damage before work begins.
    void verify() const;
    [[nodiscard]] const Capture& capture() const { return capture_; }
    void arrange_for(const Kernel& compiled) { capture_.arrange_for(compiled); }
    /// False if the launch had not ended when the file was written.
    [[nodiscard]] bool has_result() const { return container_->result() != 0; }

    void read_before(size_t block, const Sink& sink) const;
    void read_unwritten(size_t block, const Sink& sink) const;
    /// Gives the block as it was before if the file has no result.
    void read_after(size_t block, const Sink& sink) const;

private:
    void load();
    void naming_damage(const std::function<void()>& work) const;
    void read_part(Part part, const Sink& sink) const;

    Path path_;
    std::optional<ContainerReader> container_;
    Capture capture_;
    std::vector<Part> after_;
};

} // namespace offload::capture
