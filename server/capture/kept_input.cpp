#include "server/capture/kept_input.h"

#include <cstring>
#include <unistd.h>

namespace offload::capture {

namespace {

// The file has a KeptHead, the excuse, each CapturedBlock, each KeptArgument with its value, and
// then each block's bytes and marks.

struct KeptHead {
    int thread = 0;
    uint64_t excuse_bytes = 0;
    uint64_t launch_number = 0;
    Range range;
    uint64_t blocks = 0;
    uint64_t arguments = 0;
    bool knows_unwritten = false;
};

struct KeptArgument {
    Argument::Kind kind = Argument::Kind::value;
    uint64_t value_bytes = 0;
    uint32_t block = 0;
    uint64_t offset = 0;
    uint64_t size = 0;
    std::optional<MemoryObject> buffer;
};

template <typename Value> std::string_view image_of(const Value& value) {
    static_assert(std::is_trivially_copyable_v<Value>);
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

void put(int file, std::string_view bytes) {
    if (!write_all(file, bytes)) {
        throw_errno("its buffers could not be copied");
    }
}

/// Reads one thing after another.
class KeptReader {
public:
    explicit KeptReader(int file) : file_(file) {}

    /// The next `size` bytes, to be read later.
    Source take(uint64_t size) {
        return [file = file_, start = std::exchange(next_, next_ + size)](
                   uint64_t offset, std::span<std::byte> into) {
            if (!std::cmp_equal(
                    pread(file, into.data(), into.size(), static_cast<off_t>(start + offset)),
                    into.size())) {
                throw Error("the agent's copy of the launch cannot be read");
            }
        };
    }
    template <typename Value> Value value() {
        Value value;
        take(sizeof value)(0, std::as_writable_bytes(std::span(&value, 1)));
        return value;
    }
    std::string text(uint64_t size) {
        std::string text(size, '\0');
        take(size)(0, std::as_writable_bytes(std::span(text)));
        return text;
    }

private:
    int file_;
    uint64_t next_ = 0;
};

} // namespace

void keep_input(int file, const Capture& outline, std::span<std::byte* const> contents,
                const std::vector<BlockInput>& input) {
    std::string start(
        image_of(KeptHead{gettid(), 0, outline.launch_number, outline.range, outline.blocks.size(),
                          outline.arguments.size(), outline.knows_unwritten}));
    for (size_t index = 0; index < outline.blocks.size(); ++index) {
        CapturedBlock block = outline.blocks[index];
        // There are no parts here, so this only says whether the block has marks.
        block.unwritten = input[index].unwritten ? 1 : 0;
        start += image_of(block);
    }
    for (const CapturedArgument& captured : outline.arguments) {
        const Argument& argument = captured.argument;
        start += image_of(KeptArgument{argument.kind, argument.bytes.size(), argument.block,
                                       argument.offset, argument.size, captured.buffer});
        start += argument.bytes;
    }
    lseek(file, 0, SEEK_SET);
    put(file, start);
    for (size_t index = 0; index < outline.blocks.size(); ++index) {
        const uint64_t size =
            outline.blocks[index].has_contents() ? outline.blocks[index].block.size : 0;
        // The system reads the memory itself, which sets off none of the user's watchpoints.
        put(file, {reinterpret_cast<const char*>(contents[index]), size});
        std::string marks;
        for (uint64_t offset = 0; input[index].unwritten && offset < size; offset += piece_bytes) {
            marks.resize(std::min(piece_bytes, size - offset));
            input[index].unwritten(offset, std::as_writable_bytes(std::span(marks)));
            put(file, marks);
        }
    }
}

bool keep_excuse(int file, const std::string& excuse) {
    return lseek(file, 0, SEEK_SET) == 0 &&
           write_all(file, std::string(image_of(KeptHead{gettid(), excuse.size()})) + excuse);
}

KeptInput read_kept_input(int file) {
    KeptReader reader(file);
    const auto head = reader.value<KeptHead>();
    KeptInput kept{head.thread,
                   reader.text(head.excuse_bytes),
                   {.launch_number = head.launch_number,
                    .knows_unwritten = head.knows_unwritten,
                    .range = head.range}};
    while (kept.outline.blocks.size() < head.blocks) {
        kept.outline.blocks.push_back(reader.value<CapturedBlock>());
    }
    while (kept.outline.arguments.size() < head.arguments) {
        const auto given = reader.value<KeptArgument>();
        kept.outline.arguments.push_back({.argument = {given.kind, reader.text(given.value_bytes),
                                                       given.block, given.offset, given.size},
                                          .buffer = given.buffer});
    }
    for (const CapturedBlock& captured : kept.outline.blocks) {
        const uint64_t size = captured.has_contents() ? captured.block.size : 0;
        kept.input.push_back(
            {reader.take(size), captured.unwritten != 0 ? reader.take(size) : Source()});
    }
    return kept;
}

} // namespace offload::capture
