#include "server/base/files.h"

#include "server/base/error.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <fcntl.h>
#include <random>
#include <sys/stat.h>
#include <unistd.h>

namespace offload {

namespace {

/// While this exists, a write past `ulimit -f` fails as it would on a full disk, instead of ending
/// the process with SIGXFSZ.
class HeldFileSizeSignal {
public:
    HeldFileSizeSignal() {
        sigemptyset(&signal_);
        sigaddset(&signal_, SIGXFSZ);
        pthread_sigmask(SIG_BLOCK, &signal_, &before_);
    }
    HeldFileSizeSignal(const HeldFileSizeSignal&) = delete;
    HeldFileSizeSignal& operator=(const HeldFileSizeSignal&) = delete;
    ~HeldFileSizeSignal() {
        if (errno == EFBIG) {
            const timespec at_once{};
            sigtimedwait(&signal_, nullptr, &at_once);
            errno = EFBIG;
        }
        pthread_sigmask(SIG_SETMASK, &before_, nullptr);
    }

private:
    sigset_t signal_{};
    sigset_t before_{};
};

} // namespace

Descriptor::~Descriptor() {
    if (fd_ >= 0) {
        close(fd_);
    }
}

TemporaryDirectory::TemporaryDirectory(const Path& parent, const std::string& prefix) {
    std::string pattern = parent / (prefix + "XXXXXX");
    if (mkdtemp(pattern.data()) == nullptr) {
        throw_errno("cannot create a directory in " + parent.string());
    }
    path_ = pattern;
}

TemporaryDirectory::~TemporaryDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

std::optional<std::string> try_read_file(const Path& path) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (!file) {
        return std::nullopt;
    }
    std::string contents;
    std::array<char, 16384> chunk{};
    while (true) {
        const ssize_t count = read(file.get(), chunk.data(), chunk.size());
        if (count == 0) {
            return contents;
        }
        if (count > 0) {
            contents.append(chunk.data(), static_cast<size_t>(count));
        } else if (errno != EINTR) {
            return std::nullopt;
        }
    }
}

std::string read_file(const Path& path) {
    std::optional<std::string> contents = try_read_file(path);
    if (!contents) {
        throw_errno("cannot read " + path.string());
    }
    return std::move(*contents);
}

bool write_all(int fd, std::string_view bytes) {
    const HeldFileSizeSignal held;
    while (!bytes.empty()) {
        const ssize_t count = write(fd, bytes.data(), bytes.size());
        if (count >= 0) {
            bytes.remove_prefix(static_cast<size_t>(count));
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

void write_file(const Path& path, std::string_view contents) {
    // We avoid mkstemp, because its files ignore the umask and so cannot be shared with a
    // colleague.
    const std::string draft = path.string() + "." + std::to_string(std::random_device()());
    const Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!file) {
        throw_errno("cannot write " + path.string());
    }
    if (!write_all(file.get(), contents) || rename(draft.c_str(), path.c_str()) != 0) {
        const int cause = errno;
        unlink(draft.c_str());
        errno = cause;
        throw_errno("cannot write " + path.string());
    }
}

void make_private_directory(const Path& path) {
    std::error_code ignored;
    std::filesystem::create_directories(path.parent_path(), ignored);
    if (mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
        throw_errno("cannot create " + path.string());
    }
    struct stat status{};
    if (stat(path.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) ||
        status.st_uid != geteuid()) {
        throw Error(path.string() + " is not a directory that belongs to you");
    }
    if ((status.st_mode & ACCESSPERMS) != S_IRWXU && chmod(path.c_str(), S_IRWXU) != 0) {
        throw_errno("cannot make " + path.string() + " private");
    }
}

std::vector<Path> list_directory(const Path& directory) {
    std::vector<Path> entries;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(directory, error), end; !error && entry != end;
         entry.increment(error)) {
        entries.push_back(entry->path());
    }
    std::ranges::sort(entries);
    return entries;
}

bool file_exists(const Path& path) {
    return access(path.c_str(), F_OK) == 0;
}

bool is_executable(const Path& path) {
    std::error_code ignored;
    return std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

int64_t modification_time(const Path& path) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) {
        return 0;
    }
    return (status.st_mtim.tv_sec * 1'000'000'000) + status.st_mtim.tv_nsec;
}

} // namespace offload
