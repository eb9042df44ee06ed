#pragma once

#include "server/base/files.h"
#include "server/contracts/messages.h"

#include <mutex>

namespace offload::server {

/// The user's store of compiled modules, saved kernel text and recipes of vendor binaries.
/// Runs share it without locks: files are written whole, and checked when they are read.
class Cache {
public:
    /// Files that cannot be written below `root` go below `spare` instead, unless that is empty.
    explicit Cache(Path root, Path spare = {});

    struct Module {
        Path path;
        Manifest manifest;
    };
    /// The module built for `key`, if it is intact and none of its files has changed.
    [[nodiscard]] std::optional<Module> find_module(const std::string& key) const;
    [[nodiscard]] Module add_module(const std::string& key, const std::string& code,
                                    const Manifest& manifest, const Strings& inputs,
                                    bool is_outline = false) const;

    /// Saves kernel text that is in no file of the user's. The same text and name always give the
    /// same path.
    [[nodiscard]] Path save_source(const std::string& name, const std::string& text) const;
    /// Makes a file of the cache readable under another name.
    static void add_name(const Path& saved, const Path& other);

    struct Remembered {
        Recipe recipe;
        int64_t time = 0;
    };
    /// Records the recipe that a vendor's binary was built from. `binary` is the binary's hash.
    void remember(const std::string& binary, const Recipe& recipe) const;
    [[nodiscard]] std::optional<Remembered> recall(const std::string& binary) const;

    /// Removes the modules that no run has used for a month, unless it did so today.
    void prune() const;

private:
    /// Where the file with this name in the cache may be.
    [[nodiscard]] std::vector<Path> places_of(const Path& name) const;
    [[nodiscard]] std::optional<Path> find_code(const std::string& key,
                                                const CachedModule& entry) const;
    Path store(const Path& name, std::string_view contents) const;

    Path root_;
    Path spare_;
    mutable std::once_flag complained_;
};

} // namespace offload::server
