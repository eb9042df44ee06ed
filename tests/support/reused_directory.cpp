#include "tests/support/reused_directory.h"

#include "server/base/error.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

namespace offload::test {

ReusedDirectory::ReusedDirectory() {
    int number = 0;
    do {
        path_ = fmt::format("/tmp/offload-test-{}-{}", getuid(), ++number);
        lock_ = Descriptor(open((path_.string() + ".lock").c_str(),
                                O_RDONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
        if (!lock_) {
            throw_errno("cannot lock " + path_.string());
        }
    } while (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0);
    // A test that was killed has left its files behind.
    std::filesystem::remove_all(path_);
    make_private_directory(path_);
}

ReusedDirectory::~ReusedDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

} // namespace offload::test
