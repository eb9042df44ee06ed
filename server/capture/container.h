// A capture's file is a header and a series of parts, each of which is one Zstandard frame. This
// file knows nothing of what the parts mean. docs/capture-format.md has the layout.
#pragma once

#include "server/base/error.h"
#include "server/capture/draft.h"

#include <functional>
#include <span>

namespace offload::capture {

constexpr uint32_t format_version = 1;

/// Where a part begins in the file. 0 stands for none.
using Part = uint64_t;

/// Bytes pass through sources and sinks in pieces of this size, of which the last may be shorter.
constexpr uint64_t piece_bytes = uint64_t{2} << 20;
/// Fills `into` with the bytes from `offset` on.
using Source = std::function<void(uint64_t offset, std::span<std::byte> into)>;
using Sink = std::function<void(uint64_t offset, std::span<const std::byte> bytes)>;

Source source_at(const void* bytes);
/// A hash of `size` bytes, which is not cryptographic.
uint64_t hash_of(uint64_t size, const Source& source);

/// The file is not as we write it. The message is only the detail, such as "a block is too large".
class Damage : public Error {
public:
    using Error::Error;
};

class ContainerWriter {
public:
    explicit ContainerWriter(Path path);

    Part add(uint64_t size, const Source& source);
    Part add(std::string_view text) { return add(text.size(), source_at(text.data())); }
    /// Makes the parts so far a valid file, in one step. More may be added and sealed later.
    void seal(Part description, Part result);
    Draft& file() { return file_; }

private:
    Draft file_;
};

class ContainerReader {
public:
    /// Throws Error if the file is no capture, is cut short, or has a later format. This and the
    /// other members throw Damage.
    explicit ContainerReader(const Path& path);

    /// Reads the whole file, and compares it with its hash.
    void verify() const;
    [[nodiscard]] Part description() const { return description_; }
    [[nodiscard]] Part result() const { return result_; }
    /// How many bytes the part unpacks to.
    [[nodiscard]] uint64_t size_of(Part part) const;
    /// The sink gets no more than `size_of(part)` bytes.
    void read(Part part, const Sink& sink) const;
    [[nodiscard]] std::string text_of(Part part, uint64_t most_bytes) const;

private:
    Descriptor file_;
    uint64_t length_ = 0;
    Part description_ = 0;
    Part result_ = 0;
};

} // namespace offload::capture
