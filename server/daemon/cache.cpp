#include "server/daemon/cache.h"

#include "server/base/error.h"
#include "server/base/hash.h"
#include "server/base/tell.h"
#include "server/contracts/locations.h"

#include <algorithm>
#include <fcntl.h>

namespace offload::server {

namespace fs = std::filesystem;

namespace {

/// Changes when the file does. It includes the file's time, or gdb would warn that the source is
/// newer than the cached code.
std::string file_state(const Path& file) {
    return content_hash(try_read_file(file).value_or("")) + std::to_string(modification_time(file));
}

/// Appends a hash to the encoded message, because a damaged message may still decode.
template <typename Message> std::string encode_with_hash(const Message& message) {
    const std::string bytes = encode(message);
    return bytes + content_hash(bytes);
}

template <typename Message> std::optional<Message> read_with_hash(const Path& path) try {
    const std::string bytes = read_file(path);
    const size_t size = bytes.size() - std::min(bytes.size(), content_hash("").size());
    const std::string_view body = std::string_view(bytes).substr(0, size);
    // Earlier releases wrote no hash. If the hash does not match, we decode the whole file, which
    // succeeds only for such an old one.
    return decode<Message>(bytes.ends_with(content_hash(body)) ? body : bytes);
} catch (const Error&) {
    return std::nullopt;
}

Path index_name(const std::string& key) {
    return Path("modules") / key;
}

Path module_name(const std::string& key, const CachedModule& entry) {
    // New contents get a new name, because the dynamic loader never loads one path twice.
    return Path("modules") / (module_prefix + content_hash(key + entry.module_hash) +
                              (entry.is_outline ? ".bc" : ".so"));
}

Path binary_name(const std::string& binary) {
    return Path("binaries") / content_hash(binary);
}

/// Makes the folders each time, since the cache may be deleted during a run.
Path store_below(const Path& root, const Path& name, std::string_view contents) {
    Path path = root;
    for (const Path& part : name) {
        make_private_directory(path);
        path /= part;
    }
    write_file(path, contents);
    return path;
}

} // namespace

Cache::Cache(Path root, Path spare) : root_(std::move(root)), spare_(std::move(spare)) {}

std::vector<Path> Cache::places_of(const Path& name) const {
    return spare_.empty() ? std::vector{root_ / name} : std::vector{spare_ / name, root_ / name};
}

Path Cache::store(const Path& name, std::string_view contents) const try {
    return store_below(root_, name, contents);
} catch (const Error& error) {
    if (spare_.empty()) {
        throw;
    }
    std::call_once(complained_, [&] {
        tell_user(printable(error.what()) +
                  ", so compiled kernels are not kept; clear the cache, or set GDB_OFFLOAD_CACHE.");
    });
    return store_below(spare_, name, contents);
}

std::optional<Path> Cache::find_code(const std::string& key, const CachedModule& entry) const {
    if (!std::ranges::all_of(
            entry.stamps, [](const auto& file) { return file_state(file.first) == file.second; })) {
        return std::nullopt;
    }
    for (const Path& path : places_of(module_name(key, entry))) {
        if (content_hash(try_read_file(path).value_or("")) == entry.module_hash) {
            return path;
        }
    }
    return std::nullopt;
}

std::optional<Cache::Module> Cache::find_module(const std::string& key) const {
    for (const Path& index : places_of(index_name(key))) {
        const auto entry = read_with_hash<CachedModule>(index);
        if (const std::optional<Path> code = entry ? find_code(key, *entry) : std::nullopt) {
            std::error_code ignored;
            for (const Path& used : {index, *code}) {
                fs::last_write_time(used, fs::file_time_type::clock::now(), ignored);
            }
            return Module{*code, entry->manifest};
        }
    }
    return std::nullopt;
}

Cache::Module Cache::add_module(const std::string& key, const std::string& code,
                                const Manifest& manifest, const Strings& inputs,
                                bool is_outline) const {
    CachedModule entry{manifest, content_hash(code), {}, is_outline};
    for (const std::string& file : inputs) {
        entry.stamps[file] = file_state(file);
    }
    const Path path = store(module_name(key, entry), code);
    store(index_name(key), encode_with_hash(entry));
    return {path, manifest};
}

Path Cache::save_source(const std::string& name, const std::string& text) const {
    const Path file =
        Path(saved_source::folder) / content_hash(text).substr(0, saved_source::hash_length) / name;
    for (const Path& path : places_of(file)) {
        if (try_read_file(path) == text) {
            return path;
        }
    }
    return store(file, text);
}

void Cache::add_name(const Path& saved, const Path& other) {
    std::error_code error;
    fs::create_hard_link(saved, other, error);
    if (!error || fs::equivalent(saved, other, error)) {
        return;
    }
    if (const std::string text = read_file(saved); try_read_file(other) != text) {
        write_file(other, text);
        // gdb would warn about a source that is newer than its code.
        fs::last_write_time(other, fs::last_write_time(saved));
    }
}

void Cache::remember(const std::string& binary, const Recipe& recipe) const {
    store(binary_name(binary), encode_with_hash(recipe));
}

std::optional<Cache::Remembered> Cache::recall(const std::string& binary) const {
    for (const Path& path : places_of(binary_name(binary))) {
        if (auto recipe = read_with_hash<Recipe>(path)) {
            return Remembered{std::move(*recipe), modification_time(path)};
        }
    }
    return std::nullopt;
}

void Cache::prune() const {
    const auto now = fs::file_time_type::clock::now();
    // Looking at each file of a large cache would delay every start, so it is done once a day.
    const Path stamp = root_ / "pruned";
    std::error_code error;
    if (fs::last_write_time(stamp, error) > now - std::chrono::days(1)) {
        return;
    }
    const Descriptor touched(open(stamp.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
    for (const Path& file : list_directory(root_ / "modules")) {
        if (fs::last_write_time(file, error) < now - std::chrono::days(30) && !error) {
            fs::remove(file, error);
        }
    }
}

} // namespace offload::server
