#pragma once

#include "server/base/files.h"

namespace offload::test {

/// An empty directory that no other running test has. Later tests get the same path again. A
/// compiled kernel holds the path of its source, so only then can they find it in the cache.
class ReusedDirectory {
public:
    ReusedDirectory();
    ReusedDirectory(const ReusedDirectory&) = delete;
    ReusedDirectory& operator=(const ReusedDirectory&) = delete;
    ~ReusedDirectory();

    [[nodiscard]] const Path& path() const { return path_; }

private:
    Descriptor lock_;
    Path path_;
};

} // namespace offload::test
