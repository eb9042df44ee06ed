#include "server/capture/container.h"

#include "server/base/text.h"

#include <xxhash.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fcntl.h>
#include <memory>
#include <sys/stat.h>
#include <unistd.h>

namespace offload::capture {

namespace {

/// The first eight bytes make the header a frame that Zstandard's own tools skip.
constexpr std::string_view signature("\x50\x2a\x4d\x18\x38\0\0\0gdb-offload capture\n", 28);
constexpr uint64_t header_bytes = 64;

/// A little-endian number in the header.
struct HeaderField {
    size_t offset;
    size_t bytes;

    [[nodiscard]] uint64_t in(std::string_view header) const {
        uint64_t value = 0;
        std::memcpy(&value, header.data() + offset, bytes);
        return value;
    }
    void set(std::string& header, uint64_t value) const {
        std::memcpy(header.data() + offset, &value, bytes);
    }
};
constexpr HeaderField version_field{28, 4};
constexpr HeaderField length_field{32, 8};
constexpr HeaderField description_field{40, 8};
constexpr HeaderField result_field{48, 8};
constexpr HeaderField hash_field{56, 8};

/// Higher levels gain little on numbers, and the program waits while we write.
constexpr int compression_level = 1;
/// No Zstandard frame unpacks to more than so many times its size.
constexpr uint64_t best_ratio = 32768;

void read_at(int file, uint64_t offset, std::span<std::byte> into) {
    while (!into.empty()) {
        const ssize_t count = pread(file, into.data(), into.size(), static_cast<off_t>(offset));
        if (count == 0) {
            throw Damage("it ends too soon");
        }
        if (count < 0 && errno != EINTR) {
            throw_errno("cannot read the capture");
        }
        offset += std::max<ssize_t>(count, 0);
        into = into.subspan(std::max<ssize_t>(count, 0));
    }
}

std::string bytes_at(int file, uint64_t offset, size_t count) {
    std::string bytes(count, '\0');
    read_at(file, offset, std::as_writable_bytes(std::span(bytes)));
    return bytes;
}

void for_each_piece(uint64_t size, const Source& source, const Sink& sink) {
    std::vector<std::byte> buffer(std::min(size, piece_bytes));
    for (uint64_t offset = 0; offset < size; offset += piece_bytes) {
        const std::span piece(buffer.data(), std::min(size - offset, piece_bytes));
        source(offset, piece);
        sink(offset, piece);
    }
}

uint64_t seeded_hash(uint64_t seed, uint64_t size, const Source& source) {
    XXH3_state_t state{};
    XXH3_64bits_reset_withSeed(&state, seed);
    for_each_piece(size, source, [&](uint64_t, std::span<const std::byte> piece) {
        XXH3_64bits_update(&state, piece.data(), piece.size());
    });
    return XXH3_64bits_digest(&state);
}

/// The hash covers the rest of the header too, through its seed.
uint64_t hash_of_file(int file, std::string_view header) {
    return seeded_hash(XXH3_64bits(header.data(), hash_field.offset),
                       length_field.in(header)-header_bytes,
                       [&](uint64_t offset, std::span<std::byte> into) {
                           read_at(file, header_bytes + offset, into);
                       });
}

size_t check_compression(size_t status) {
    if (ZSTD_isError(status) != 0) {
        throw Error(std::string("cannot compress it: ") + ZSTD_getErrorName(status));
    }
    return status;
}

} // namespace

Source source_at(const void* bytes) {
    return [bytes](uint64_t offset, std::span<std::byte> into) {
        std::memcpy(into.data(), static_cast<const std::byte*>(bytes) + offset, into.size());
    };
}

uint64_t hash_of(uint64_t size, const Source& source) {
    return seeded_hash(0, size, source);
}

ContainerWriter::ContainerWriter(Path path) : file_(std::move(path)) {
    file_.append(std::string(header_bytes, '\0'));
}

Part ContainerWriter::add(uint64_t size, const Source& source) {
    const Part part = file_.size();
    const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> stream(ZSTD_createCCtx(),
                                                                      ZSTD_freeCCtx);
    if (!stream) {
        throw std::bad_alloc();
    }
    ZSTD_CCtx_setParameter(stream.get(), ZSTD_c_compressionLevel, compression_level);
    ZSTD_CCtx_setParameter(stream.get(), ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setPledgedSrcSize(stream.get(), size);
    std::string packed(ZSTD_CStreamOutSize(), '\0');
    // Returns how much the library still has to give out.
    const auto pack = [&](ZSTD_inBuffer& input, ZSTD_EndDirective directive) {
        ZSTD_outBuffer output{packed.data(), packed.size(), 0};
        const size_t left =
            check_compression(ZSTD_compressStream2(stream.get(), &output, &input, directive));
        file_.append({packed.data(), output.pos});
        return left;
    };
    for_each_piece(size, source, [&](uint64_t, std::span<const std::byte> piece) {
        for (ZSTD_inBuffer input{piece.data(), piece.size(), 0}; input.pos < input.size;) {
            pack(input, ZSTD_e_continue);
        }
    });
    for (ZSTD_inBuffer nothing{}; pack(nothing, ZSTD_e_end) != 0;) {
    }
    return part;
}

void ContainerWriter::seal(Part description, Part result) {
    std::string header(signature);
    header.resize(header_bytes);
    version_field.set(header, format_version);
    length_field.set(header, file_.size());
    description_field.set(header, description);
    result_field.set(header, result);
    hash_field.set(header, hash_of_file(file_.descriptor(), header));
    file_.overwrite(0, header);
}

ContainerReader::ContainerReader(const Path& path)
    : file_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    struct stat status{};
    if (!file_ || fstat(file_.get(), &status) != 0) {
        throw_errno("cannot read " + shell_quote(path));
    }
    const std::string name = shell_quote(path);
    const uint64_t size = S_ISREG(status.st_mode) ? status.st_size : 0;
    const std::string header = bytes_at(file_.get(), 0, std::min(size, header_bytes));
    if (size == 0 || !signature.starts_with(header.substr(0, signature.size()))) {
        throw Error(name + " is not a capture; `gdb-offload capture` makes one");
    }
    if (size >= header_bytes && version_field.in(header) > format_version) {
        throw Error(name + " has format " + std::to_string(version_field.in(header)) +
                    ", which is newer than this gdb-offload's format " +
                    std::to_string(format_version) + "; update gdb-offload");
    }
    length_ = size >= header_bytes ? length_field.in(header) : header_bytes;
    if (size < length_) {
        throw Error(name + " is cut short after " + count_of(size, "byte") + "; copy it again");
    }
    description_ = description_field.in(header);
    result_ = result_field.in(header);
    // A writer that was killed may have left the start of a result after the sealed parts.
    if (version_field.in(header) == 0 || length_ < header_bytes ||
        (size > length_ && result_ != 0)) {
        throw Damage("its header does not fit it");
    }
}

void ContainerReader::verify() const {
    const std::string header = bytes_at(file_.get(), 0, header_bytes);
    if (hash_of_file(file_.get(), header) != hash_field.in(header)) {
        throw Damage("its checksum is wrong");
    }
}

uint64_t ContainerReader::size_of(Part part) const {
    constexpr uint64_t longest_frame_header = 18;
    if (part < header_bytes || part >= length_) {
        throw Damage("a part lies outside it");
    }
    const std::string start =
        bytes_at(file_.get(), part, std::min(longest_frame_header, length_ - part));
    // The library's two error values are huge, so they fail this test too.
    const uint64_t size = ZSTD_getFrameContentSize(start.data(), start.size());
    if (size / best_ratio > length_ - part) {
        throw Damage("a part has an impossible size");
    }
    return size;
}

void ContainerReader::read(Part part, const Sink& sink) const {
    const uint64_t size = size_of(part);
    const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> stream(ZSTD_createDCtx(),
                                                                      ZSTD_freeDCtx);
    if (!stream) {
        throw std::bad_alloc();
    }
    std::vector<std::byte> packed(std::min<uint64_t>(ZSTD_DStreamInSize(), length_ - part));
    std::vector<std::byte> piece(std::clamp<uint64_t>(size, 1, piece_bytes));
    ZSTD_inBuffer input{packed.data(), 0, 0};
    ZSTD_outBuffer output{piece.data(), piece.size(), 0};
    uint64_t done = 0;
    for (bool has_ended = false; !has_ended;) {
        if (input.pos == input.size) {
            input = {packed.data(), std::min<uint64_t>(packed.size(), length_ - part), 0};
            read_at(file_.get(), part, std::span(packed).first(input.size));
            part += input.size;
        }
        const size_t before = input.pos + output.pos;
        const size_t status = ZSTD_decompressStream(stream.get(), &output, &input);
        has_ended = status == 0;
        if (ZSTD_isError(status) != 0 || output.pos > size - done ||
            (!has_ended && input.pos + output.pos == before)) {
            throw Damage("a part cannot be unpacked");
        }
        if (output.pos == output.size || (has_ended && output.pos > 0)) {
            sink(done, std::span(piece).first(output.pos));
            done += std::exchange(output.pos, 0);
        }
    }
    if (done != size) {
        throw Damage("a part is shorter than it says");
    }
}

std::string ContainerReader::text_of(Part part, uint64_t most_bytes) const {
    if (size_of(part) > most_bytes) {
        throw Damage("a text in it is too large");
    }
    std::string text;
    read(part, [&](uint64_t, std::span<const std::byte> piece) {
        text.append(reinterpret_cast<const char*>(piece.data()), piece.size());
    });
    return text;
}

} // namespace offload::capture
