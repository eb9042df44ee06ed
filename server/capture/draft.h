#pragma once

#include "server/base/files.h"

namespace offload::capture {

/// A file that gets its name only when it is whole. Until then, an older file of that name is
/// untouched, and a kill leaves nothing behind. Every member throws Error if it cannot write.
class Draft {
public:
    explicit Draft(Path path);
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;
    ~Draft();

    [[nodiscard]] int descriptor() const { return file_.get(); }
    [[nodiscard]] uint64_t size() const { return size_; }
    void append(std::string_view bytes);
    void overwrite(uint64_t offset, std::string_view bytes);
    /// Waits for the disk. A network file system may say only now that it is full.
    void flush();
    void publish();
    /// Takes the name away again, if the file has it.
    void withdraw() noexcept;

private:
    [[noreturn]] void fail() const;

    Path path_;
    Path interim_; ///< The name that the file has meanwhile, if it needs one.
    Descriptor file_;
    uint64_t size_ = 0;
    bool is_published_ = false;
};

/// Turns a name from a capture into one that cannot lead out of a folder, or be hidden in it.
std::string harmless_name(std::string_view name);

} // namespace offload::capture
