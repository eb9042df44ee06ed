#include "server/capture/file.h"

#include "server/contracts/size_limits.h"

#include <sys/sysinfo.h>

namespace offload::capture {

namespace {

constexpr uint64_t max_description_bytes = uint64_t{32} << 20;
/// A program's text is in the file twice: as it was built, and as the user's files.
constexpr uint64_t max_text_bytes = max_message_bytes;

uint64_t memory_of_machine() {
    struct sysinfo machine{};
    return sysinfo(&machine) == 0 ? (machine.totalram + machine.totalswap) * machine.mem_unit
                                  : UINT64_MAX;
}

} // namespace

Writer::Writer(const Path& path, Capture capture, const std::vector<BlockInput>& input)
    : container_(path) {
    validate(capture);
    for (uint32_t index = 0; index < capture.blocks.size(); ++index) {
        CapturedBlock& captured = capture.blocks[index];
        const auto& [bytes, unwritten] = input.at(index);
        const uint64_t size = captured.block.size;
        captured.before = captured.has_contents() ? container_.add(size, bytes) : 0;
        captured.unwritten = unwritten ? container_.add(size, unwritten) : 0;
        if (captured.has_contents() && captured.block.writable) {
            writable_.push_back({index, size, hash_of(size, bytes)});
        }
    }
    const std::string description = to_description(
        std::move(capture), [&](const std::string& text) { return container_.add(text); });
    check_size("its description", description.size(), max_description_bytes);
    description_ = container_.add(description);
}

void Writer::publish() {
    container_.seal(description_, 0);
    container_.file().publish();
}

void Writer::add_result(std::span<std::byte* const> contents) try {
    Result result;
    for (const auto& [block, size, hash] : writable_) {
        if (const Source bytes = source_at(contents[block]); hash_of(size, bytes) != hash) {
            result.changes.push_back({block, container_.add(size, bytes)});
        }
    }
    const Part part = container_.add(to_description(std::move(result)));
    // The parts must be on the disk before the header that tells of them.
    container_.file().flush();
    container_.seal(description_, part);
} catch (const std::exception&) {
    container_.file().withdraw();
    throw;
}

Reader::Reader(const Path& path) : path_(path) {
    naming_damage([&] { load(); });
}

void Reader::load() {
    const ContainerReader& container = container_.emplace(path_);
    uint64_t room = max_text_bytes;
    capture_ = capture_from(container.text_of(container.description(), max_description_bytes),
                            [&](Part part) {
                                std::string text = container.text_of(part, room);
                                room -= text.size();
                                return text;
                            });
    if (capture_.bytes() > memory_of_machine()) {
        throw Error(shell_quote(path_) + " is too large for this machine: its buffers take " +
                    format_size(capture_.bytes()) + ", and there is " +
                    format_size(memory_of_machine()) + " of memory");
    }
    const auto require_size = [&](Part part, const CapturedBlock& captured) {
        if (!captured.has_contents() || container.size_of(part) != captured.block.size) {
            throw Damage("a block's contents do not have its size");
        }
    };
    for (const CapturedBlock& captured : capture_.blocks) {
        if (captured.has_contents() || captured.before != 0) {
            require_size(captured.before, captured);
        }
        if (captured.unwritten != 0) {
            require_size(captured.unwritten, captured);
        }
        after_.push_back(captured.before);
    }
    const Result result =
        has_result() ? result_from(container.text_of(container.result(), max_description_bytes))
                     : Result{};
    for (const auto& [block, after] : result.changes) {
        if (block >= after_.size()) {
            throw Damage("its result has a block too many");
        }
        require_size(after, capture_.blocks[block]);
        after_[block] = after;
    }
}

void Reader::naming_damage(const std::function<void()>& work) const try {
    work();
} catch (const Damage& damage) {
    throw Error(shell_quote(path_) + " is damaged: " + damage.what() +
                "; copy it or capture it again");
}

void Reader::verify() const {
    naming_damage([&] { container_->verify(); });
}

void Reader::read_part(Part part, const Sink& sink) const {
    if (part != 0) {
        naming_damage([&] { container_->read(part, sink); });
    }
}

void Reader::read_before(size_t block, const Sink& sink) const {
    read_part(capture_.blocks.at(block).before, sink);
}

void Reader::read_unwritten(size_t block, const Sink& sink) const {
    read_part(capture_.blocks.at(block).unwritten, sink);
}

void Reader::read_after(size_t block, const Sink& sink) const {
    read_part(after_.at(block), sink);
}

} // namespace offload::capture
