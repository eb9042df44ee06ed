#include "server/daemon/source_finder.h"

#include "server/contracts/locations.h"

#include <algorithm>
#include <deque>
#include <set>

namespace offload::server {

namespace fs = std::filesystem;

namespace {

// These limit the search, so that a program that is run from a home directory does not stall.
constexpr size_t max_entries = 20'000;
constexpr int max_depth = 6;
constexpr const char* pocl_cache = "kcache";
constexpr uintmax_t max_host_bytes = 1 << 20;
constexpr uintmax_t max_source_bytes = 4 << 20;

bool looks_like_kernel_source(const Path& file) {
    return is_opencl_file(file) || file.extension() == ".h" || file.extension() == ".inc";
}

/// Copies of the text that we or PoCL have saved must not pass for the user's files.
bool is_searched(const Path& directory) {
    return !directory.filename().string().starts_with('.') && directory.filename() != pocl_cache &&
           !is_saved_source((directory / "").native());
}

bool means_file(const Path& name, const Path& file) {
    std::string tail = name.lexically_normal();
    while (tail.starts_with("../")) {
        tail.erase(0, 3);
    }
    return path_ends_with(file.native(), tail);
}

/// Adds every file directly in `root`, and the deeper files whose names suggest kernels. The
/// nearest come first.
void add_files_below(const Path& root, std::vector<Path>& files) {
    std::deque<std::pair<Path, int>> pending{{root, 0}};
    for (size_t seen = 0; !pending.empty() && seen < max_entries; pending.pop_front()) {
        const auto& [directory, depth] = pending.front();
        for (const Path& entry : list_directory(directory)) {
            ++seen;
            std::error_code ignored;
            if (!fs::is_directory(entry, ignored)) {
                if (depth == 0 || looks_like_kernel_source(entry)) {
                    files.push_back(entry);
                }
            } else if (depth < max_depth && is_searched(entry)) {
                pending.emplace_back(entry, depth + 1);
            }
        }
    }
}

void add_matches(const std::string& text, const Path& file, std::vector<Match>& matches) {
    std::error_code error;
    // A file that is much larger than the text cannot match, because CRLF line ends at most double
    // its size.
    if (!fs::is_regular_file(file, error) || fs::file_size(file, error) > (2 * text.size()) + 256) {
        return;
    }
    const std::string contents = normalise(try_read_file(file).value_or(""));
    const std::string_view core = trim(contents);
    // A file without a function body has no line to stop at, and might match by chance.
    if (!contains(core, "{") || !contains(core, "(")) {
        return;
    }
    const auto line = static_cast<size_t>(
        1 + std::ranges::count(std::string_view(contents).substr(0, core.data() - contents.data()),
                               '\n'));
    for (size_t at = text.find(core); at != std::string::npos;
         at = text.find(core, at + core.size())) {
        matches.push_back({at, at + core.size(), file, line});
    }
}

/// Finds all of `text` in a host's source, where it would be a raw string literal.
std::optional<Match> find_literal(const std::string& text, const Path& file) {
    const std::string_view core = trim(text);
    std::error_code error;
    // A kernel on one or two lines reads better in a file of its own.
    if (!is_source_file(file) || is_opencl_file(file) || std::ranges::count(core, '\n') < 2 ||
        fs::file_size(file, error) > max_host_bytes) {
        return std::nullopt;
    }
    const std::string contents = normalise(try_read_file(file).value_or(""));
    const size_t at = contents.find(core);
    if (at == std::string::npos) {
        return std::nullopt;
    }
    const auto begin = static_cast<size_t>(core.data() - text.data());
    const auto lines_before = std::ranges::count(std::string_view(contents).substr(0, at), '\n');
    return Match{begin, begin + core.size(), file, static_cast<size_t>(1 + lines_before)};
}

} // namespace

std::string normalise(std::string text) {
    text.erase(text.find_last_not_of('\0') + 1);
    text = replace_all(std::move(text), "\r\n", "\n");
    // When a program joins several files, their byte order marks end up at the starts of lines.
    constexpr std::string_view mark = "\xEF\xBB\xBF";
    if (text.starts_with(mark)) {
        text.erase(0, mark.size());
    }
    return replace_all(std::move(text), "\n" + std::string(mark), "\n");
}

std::string read_source(const Path& file) {
    std::error_code error;
    const bool readable =
        fs::is_regular_file(file, error) && fs::file_size(file, error) <= max_source_bytes;
    return readable ? normalise(try_read_file(file).value_or("")) : "";
}

bool is_opencl_file(const Path& file) {
    static const Strings endings = split(".cl .clh .ocl .opencl .clcpp .kernel");
    return contains(endings, file.extension().string());
}

bool is_host_file(const Path& file) {
    static const Strings endings = split(".c .py .cs .cpp .cc .cxx .hpp .rs .go .java .jl");
    return contains(endings, file.extension().string());
}

bool is_source_file(const Path& file) {
    return looks_like_kernel_source(file) || is_host_file(file);
}

bool is_named(const Path& file, const Strings& names) {
    return std::ranges::any_of(names, [&](const Path& name) { return means_file(name, file); });
}

bool names_a_kernel(const Strings& names, std::string_view text) {
    return std::ranges::any_of(names, [&](const Path& name) {
        const std::string kernel = name.stem();
        return name.extension() == ".cl" &&
               (contains(text, " " + kernel + "(") || contains(text, " " + kernel + " ("));
    });
}

std::vector<Path> candidate_files(const SearchPlaces& places) {
    std::vector<Path> files;
    std::set<Path> searched;
    for (const Path& directory : places.directories) {
        if (searched.insert(directory).second) {
            add_files_below(directory, files);
            for (const std::string& name : places.named) {
                files.push_back((directory / name).lexically_normal());
            }
        }
    }
    std::set<std::string> seen;
    std::vector<std::pair<Strings::const_iterator, Path>> ranked;
    for (Path& file : files) {
        if (seen.insert(file).second && !is_saved_source(file.native())) {
            const auto rank = std::ranges::find_if(
                places.named, [&](const Path& name) { return means_file(name, file); });
            ranked.emplace_back(rank, std::move(file));
        }
    }
    std::ranges::stable_sort(ranked, {}, [](const auto& entry) { return entry.first; });
    files.resize(ranked.size());
    std::ranges::transform(ranked, files.begin(), [](auto& entry) { return entry.second; });
    return files;
}

std::vector<Match> find_sources(const std::string& text, const SearchPlaces& places,
                                const std::vector<Path>& candidates) {
    std::vector<Match> found;
    for (const Path& file : candidates) {
        add_matches(text, file, found);
    }
    // If a breakpoint names the file that the text would be saved in, that file is preferred to a
    // literal in the host's source.
    if (found.empty() && !names_a_kernel(places.named, text)) {
        for (const Path& file : candidates) {
            if (const std::optional<Match> literal = find_literal(text, file)) {
                return {*literal};
            }
        }
    }
    std::ranges::stable_sort(found, std::greater(),
                             [](const Match& match) { return match.end - match.begin; });
    std::vector<Match> chosen;
    for (const Match& match : found) {
        if (std::ranges::none_of(chosen, [&](const Match& other) {
                return match.begin < other.end && other.begin < match.end;
            })) {
            chosen.push_back(match);
        }
    }
    std::ranges::sort(chosen, {}, &Match::begin);
    return chosen;
}

} // namespace offload::server
