#include "server/daemon/cache.h"

#include "server/common/error.h"
#include "server/common/hash.h"
#include "server/common/locations.h"

namespace offload::server {

namespace fs = std::filesystem;

namespace {

/// The time counts too, or gdb would warn that the source is newer than the code.
std::string stamp(const Path& file) {
    return content_hash(try_read_file(file).value_or("")) + std::to_string(modification_time(file));
}

template <typename Message> std::optional<Message> read_message(const Path& path) {
    try {
        return decode<Message>(read_file(path));
    } catch (const Error&) {
        return std::nullopt;
    }
}

} // namespace

Cache::Cache(Path root) : root_(std::move(root)) {
    for (const char* folder : {"modules", "sources", "binaries"}) {
        make_private_directory(root_ / folder);
    }
}

Path Cache::module_path(const std::string& key, const CachedModule& entry) const {
    // A new name for new contents: the dynamic loader never opens one path twice.
    return root_ / "modules" / (module_prefix + content_hash(key + entry.module_hash) + ".so");
}

Path Cache::binary_path(const std::string& binary) const {
    return root_ / "binaries" / content_hash(binary);
}

std::optional<Cache::Module> Cache::find_module(const std::string& key) const {
    const Path index = root_ / "modules" / key;
    const auto entry = read_message<CachedModule>(index);
    if (!entry) {
        return std::nullopt;
    }
    for (const auto& [file, expected] : entry->stamps) {
        if (stamp(file) != expected) {
            return std::nullopt;
        }
    }
    const Path path = module_path(key, *entry);
    if (content_hash(try_read_file(path).value_or("")) != entry->module_hash) {
        return std::nullopt;
    }
    std::error_code ignored;
    for (const Path& used : {index, path}) {
        fs::last_write_time(used, fs::file_time_type::clock::now(), ignored);
    }
    return Module{path, entry->manifest};
}

Cache::Module Cache::add_module(const std::string& key, const std::string& code,
                                const Manifest& manifest, const Strings& inputs) const {
    CachedModule entry{manifest, content_hash(code), {}};
    for (const std::string& file : inputs) {
        entry.stamps[file] = stamp(file);
    }
    const Path path = module_path(key, entry);
    write_file(path, code);
    write_file(root_ / "modules" / key, encode(entry));
    return {path, manifest};
}

Path Cache::save_source(const std::string& name, const std::string& text) const {
    const Path directory = root_ / "sources" / content_hash(text).substr(0, 12);
    make_private_directory(directory);
    const Path path = directory / name;
    if (try_read_file(path) != text) {
        write_file(path, text);
    }
    return path;
}

void Cache::remember(const std::string& binary, const Recipe& recipe) const {
    write_file(binary_path(binary), encode(recipe));
}

std::optional<Cache::Remembered> Cache::recall(const std::string& binary) const {
    const Path path = binary_path(binary);
    if (auto recipe = read_message<Recipe>(path)) {
        return Remembered{std::move(*recipe), modification_time(path)};
    }
    return std::nullopt;
}

void Cache::prune() const {
    const auto limit = fs::file_time_type::clock::now() - std::chrono::days(30);
    for (const Path& file : list_directory(root_ / "modules")) {
        std::error_code error;
        if (fs::last_write_time(file, error) < limit && !error) {
            fs::remove(file, error);
        }
    }
}

} // namespace offload::server
