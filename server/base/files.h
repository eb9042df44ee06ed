#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace offload {

using Path = std::filesystem::path;

/// Owns a file descriptor.
class Descriptor {
public:
    explicit Descriptor(int fd = -1) : fd_(fd) {}
    Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(fd_, other.fd_);
        return *this;
    }
    ~Descriptor();

    [[nodiscard]] int get() const { return fd_; }
    explicit operator bool() const { return fd_ >= 0; }

private:
    int fd_;
};

/// A private directory that is removed with all that it holds.
class TemporaryDirectory {
public:
    TemporaryDirectory(const Path& parent, const std::string& prefix);
    TemporaryDirectory(const TemporaryDirectory&) = delete;
    TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
    ~TemporaryDirectory();

    [[nodiscard]] const Path& path() const { return path_; }

private:
    Path path_;
};

std::optional<std::string> try_read_file(const Path& path);
std::string read_file(const Path& path);
/// Replaces the file atomically, so a reader sees either the old contents or the new.
void write_file(const Path& path, std::string_view contents);
bool write_all(int fd, std::string_view bytes);
/// Creates `path` for this user alone; refuses one that belongs to someone else.
void make_private_directory(const Path& path);
/// The entries of `directory` in order of name; none if it cannot be read.
std::vector<Path> list_directory(const Path& directory);
bool file_exists(const Path& path);
bool is_executable(const Path& path);
/// Nanoseconds since the Unix epoch, or 0 for a missing file.
int64_t modification_time(const Path& path);

} // namespace offload
