#include "server/capture/draft.h"

#include "server/base/error.h"
#include "server/base/text.h"

#include <algorithm>
#include <fcntl.h>
#include <random>
#include <unistd.h>

namespace offload::capture {

namespace {

Path interim_name(const Path& path) {
    return path.parent_path() / (".gdb-offload-" + std::to_string(std::random_device()()));
}

} // namespace

Draft::Draft(Path path) : path_(std::move(path)) {
    // Renaming a file to /dev/null, for example, would replace the device.
    std::error_code ignored;
    if (const auto status = std::filesystem::status(path_, ignored);
        exists(status) && !is_regular_file(status)) {
        throw Error("cannot write " + shell_quote(path_) + ": it is not an ordinary file");
    }
    const Path folder = path_.has_parent_path() ? path_.parent_path() : ".";
    file_ = Descriptor(open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666));
    // Some file systems, such as NFS, have no files without a name.
    if (!file_) {
        interim_ = interim_name(path_);
        file_ = Descriptor(open(interim_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    }
    if (!file_) {
        fail();
    }
}

Draft::~Draft() {
    if (!interim_.empty()) {
        unlink(interim_.c_str());
    }
}

void Draft::fail() const {
    const int cause = errno;
    throw Error("cannot write " + shell_quote(path_) + ": " +
                std::generic_category().message(cause));
}

void Draft::append(std::string_view bytes) {
    if (!write_all(file_.get(), bytes)) {
        fail();
    }
    size_ += bytes.size();
}

void Draft::overwrite(uint64_t offset, std::string_view bytes) {
    if (!std::cmp_equal(pwrite(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset)),
                        bytes.size())) {
        fail();
    }
}

void Draft::flush() {
    if (fdatasync(file_.get()) != 0 && errno != EINVAL) {
        fail();
    }
}

void Draft::publish() {
    flush();
    const auto link_as = [&](const Path& name) {
        const std::string self = "/proc/self/fd/" + std::to_string(file_.get());
        return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
    };
    // A link cannot replace an older file, but a rename can.
    if (interim_.empty() && !link_as(path_)) {
        interim_ = interim_name(path_);
        if (!link_as(interim_)) {
            fail();
        }
    }
    if (!interim_.empty() && rename(interim_.c_str(), path_.c_str()) != 0) {
        fail();
    }
    interim_.clear();
    is_published_ = true;
}

void Draft::withdraw() noexcept {
    if (std::exchange(is_published_, false)) {
        unlink(path_.c_str());
    }
}

std::string harmless_name(std::string_view name) {
    constexpr size_t longest = 200;
    std::string kept(name.substr(name.size() - std::min(name.size(), longest)));
    std::ranges::replace_if(
        kept, [](unsigned char letter) { return letter == '/' || letter < ' ' || letter == 0x7f; },
        '_');
    return kept.empty() || kept.starts_with('.') || kept.starts_with('-') ? "_" + kept : kept;
}

} // namespace offload::capture
