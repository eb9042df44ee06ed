#include "server/daemon/source_finder.h"

#include "server/daemon/generated_source.h"

#include <algorithm>
#include <deque>
#include <set>

namespace offload::server {

namespace fs = std::filesystem;

namespace {

// These limit the search, so that a program that is run from a home directory does not stall.
constexpr size_t max_entries = 20'000;
constexpr int max_depth = 6;
/// PoCL's cache is skipped, because it holds temporary copies of the text that we are looking for.
constexpr const char* pocl_cache = "kcache";
constexpr uintmax_t max_host_bytes = 1 << 20;

bool looks_like_kernel_source(const Path& file) {
    static const Strings endings{".cl",    ".clh", ".ocl", ".opencl",
                                 ".clcpp", ".h",   ".inc", ".kernel"};
    return contains(endings, file.extension().string());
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
            } else if (depth < max_depth && !entry.filename().string().starts_with('.') &&
                       entry.filename() != pocl_cache) {
                pending.emplace_back(entry, depth + 1);
            }
        }
    }
}

std::vector<Path> candidates(const SearchPlaces& places) {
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
    const auto rank = [&](const Path& file) {
        return std::ranges::find_if(places.named, [&](const Path& name) {
            std::string tail = name.lexically_normal();
            while (tail.starts_with("../")) {
                tail.erase(0, 3);
            }
            return path_ends_with(file.native(), tail);
        });
    };
    std::vector<std::pair<Strings::const_iterator, Path>> ranked;
    ranked.reserve(files.size());
    for (Path& file : files) {
        ranked.emplace_back(rank(file), std::move(file));
    }
    std::ranges::stable_sort(ranked, {}, [](const auto& entry) { return entry.first; });
    std::ranges::transform(ranked, files.begin(), [](auto& entry) { return entry.second; });
    return files;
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
    static const Strings endings = split(".py .cs .cpp .cc .cxx .hpp .h .rs .go .java .jl");
    const std::string_view core = trim(text);
    std::error_code error;
    // A kernel on one or two lines reads better in a file of its own.
    if (!contains(endings, file.extension().string()) || std::ranges::count(core, '\n') < 2 ||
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

std::vector<Match> find_sources(const std::string& text, const SearchPlaces& places) {
    std::vector<Match> found;
    const std::vector<Path> files = candidates(places);
    for (const Path& file : files) {
        add_matches(text, file, found);
    }
    // If a breakpoint names the file that the text would be saved in, that file is preferred to a
    // literal in the host's source.
    if (found.empty() && !contains(places.named, generated_name(text))) {
        for (const Path& file : files) {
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
