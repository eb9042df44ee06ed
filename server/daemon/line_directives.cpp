#include "server/daemon/line_directives.h"

#include <map>

namespace offload::server {

namespace {

/// A copy is padded with empty lines up to its first, so a higher number is not followed.
constexpr uint64_t max_first_line = 200'000;

/// The tokens from one directive up to the next.
struct Stretch {
    std::string name;
    size_t first = 0;
    size_t end = 0;
    int64_t shift = 0;         ///< What to add to a line of the text, to get the file's.
    bool preprocessed = false; ///< The directive has the form that a preprocessor writes.
};

std::string unquoted_name(std::string_view literal) {
    return replace_all(
        replace_all(std::string(literal.substr(1, literal.size() - 2)), "\\\"", "\""), "\\\\",
        "\\");
}

std::vector<Stretch> stretches_of(const KernelText& code) {
    const auto& tokens = code.tokens();
    std::vector<Stretch> all;
    for (size_t index = 0; index < tokens.size(); ++index) {
        if (!code.sets_line(index)) {
            continue;
        }
        Stretch stretch{.first = index + 1,
                        .end = tokens.size(),
                        .preprocessed = code.directive(index) != "line"};
        while (stretch.first < tokens.size() &&
               tokens[stretch.first].role == KernelText::Token::Role::in_directive) {
            ++stretch.first;
        }
        if (!all.empty()) {
            all.back().end = index;
            stretch.name = all.back().name;
        }
        const size_t number = index + (stretch.preprocessed ? 1 : 2);
        const std::string_view name = number + 1 < stretch.first ? code.spelling(number + 1) : "";
        const std::optional<uint64_t> line = parse_number(code.spelling(number));
        if (name.size() > 2 && name.starts_with('"')) {
            stretch.name = unquoted_name(name);
        }
        if (!line || *line > max_first_line || number >= stretch.first) {
            stretch.name.clear();
        }
        stretch.shift = static_cast<int64_t>(std::min(line.value_or(0), max_first_line)) -
                        tokens[stretch.first - 1].line - 1;
        all.push_back(std::move(stretch));
    }
    for (Stretch& stretch : all) {
        // No file has a line 0.
        while (stretch.first < stretch.end && tokens[stretch.first].line + stretch.shift < 1) {
            ++stretch.first;
        }
    }
    // Names such as <stdin> are not files.
    std::erase_if(all, [](const Stretch& stretch) {
        return stretch.name.empty() || stretch.name.starts_with('<') ||
               stretch.first == stretch.end;
    });
    return all;
}

/// Where the part of the stretch that `file` holds ends. It is nothing if any line differs. The
/// rest of the stretch lies past the file's end, as when a program adds text to a file's.
std::optional<size_t> end_in_file(const KernelText& code, const Stretch& stretch,
                                  const KernelText& file) {
    const auto& theirs = file.tokens();
    size_t token = stretch.first;
    while (token < stretch.end && !theirs.empty()) {
        const uint32_t own_line = code.tokens()[token].line;
        const int64_t line = own_line + stretch.shift;
        if (line > theirs.back().line) {
            break;
        }
        const size_t first = token;
        while (token < stretch.end && code.tokens()[token].line == own_line) {
            ++token;
        }
        const auto same = std::ranges::equal_range(
            theirs, line, {}, [](const KernelText::Token& each) -> int64_t { return each.line; });
        if (code.letters(first, token) !=
            file.letters(same.begin() - theirs.begin(), same.end() - theirs.begin())) {
            return std::nullopt;
        }
    }
    return token > stretch.first ? std::optional(token) : std::nullopt;
}

/// The name as a path that stays inside a folder of the cache. Its folders are kept, because a
/// breakpoint may give them.
Path name_for_copy(const std::string& name) {
    constexpr size_t max_length = 200;
    Path kept;
    const size_t start = name.size() - std::min(name.size(), max_length);
    for (const std::string& part : split(name.substr(start), {"/\\\0", 3})) {
        if (part != "." && part != "..") {
            kept /= part;
        }
    }
    return kept.empty() ? "generated.cl" : kept;
}

class DirectiveFollower {
public:
    DirectiveFollower(Placement& placement, const SearchPlaces& places,
                      const std::vector<Path>& candidates)
        : placement_(placement), code_(placement.code()), places_(places), candidates_(candidates) {
    }

    void follow(const Stretch& stretch) {
        const Path named = (places_.working_directory / stretch.name).lexically_normal();
        std::error_code ignored;
        // Text that was made from another language, or whose macros were expanded, is not expected
        // to equal its file's.
        if ((stretch.preprocessed || !is_opencl_file(named)) &&
            std::filesystem::is_regular_file(named, ignored)) {
            return place(stretch, stretch.end, named);
        }
        for (const auto& [file, text] : files_called(named)) {
            if (const std::optional<size_t> end = end_in_file(code_, stretch, text)) {
                return place(stretch, *end, file);
            }
        }
        add_to_copy(stretch);
    }

    void save_copies(const Cache& cache) {
        for (const auto& [name, copies] : copies_) {
            for (const Copy& copy : copies) {
                std::string text;
                int64_t written = 0;
                for (const auto& [number, line] : copy.lines) {
                    text.append(number - 1 - std::exchange(written, number), '\n');
                    text.append(line).append("\n");
                }
                const Path file = cache.save_source(name_for_copy(name), text);
                for (const Stretch& stretch : copy.stretches) {
                    place(stretch, stretch.end, file);
                }
            }
        }
    }

private:
    using Lines = std::map<int64_t, std::string_view>;
    using Files = std::vector<std::pair<Path, KernelText>>;
    struct Copy {
        Lines lines;
        std::vector<Stretch> stretches;
    };

    void place(const Stretch& stretch, size_t end, const Path& file) {
        placement_.place(stretch.first, end, file,
                         [&](size_t token) { return code_.tokens()[token].line + stretch.shift; });
    }

    /// The named file, and then those with its name in the places that are searched.
    const Files& files_called(const Path& named) {
        const auto [entry, fresh] = files_.try_emplace(named);
        for (size_t index = 0; fresh && index <= candidates_.size(); ++index) {
            const Path& file = index == 0 ? named : candidates_[index - 1];
            if (file.filename() == named.filename()) {
                entry->second.emplace_back(file, KernelText(read_source(file)));
            }
        }
        return entry->second;
    }

    /// The stretch's lines that are not empty, with the comments around its code.
    [[nodiscard]] Lines lines_of(const Stretch& stretch) const {
        const auto& tokens = code_.tokens();
        const KernelText::Token& before = tokens[stretch.first - 1];
        const size_t end =
            stretch.end < tokens.size() ? tokens[stretch.end].begin : code_.text().size();
        const std::string_view text = std::string_view(code_.text()).substr(0, end);
        Lines lines;
        int64_t number = before.line + stretch.shift;
        for (size_t at = text.find('\n', before.end); at != std::string_view::npos;) {
            const size_t start = at + 1;
            at = text.find('\n', start);
            const std::string_view line = text.substr(start, at - start);
            if (++number > 0 && !trim(line).empty()) {
                lines[number] = line;
            }
        }
        return lines;
    }

    /// Stretches that give different text for one line of a file go into different copies of it.
    void add_to_copy(const Stretch& stretch) {
        Lines lines = lines_of(stretch);
        std::vector<Copy>& copies = copies_[stretch.name];
        const auto fits = std::ranges::find_if(copies, [&](const Copy& copy) {
            return std::ranges::all_of(lines, [&](const auto& line) {
                const auto taken = copy.lines.find(line.first);
                return taken == copy.lines.end() || taken->second == line.second;
            });
        });
        Copy& copy = fits != copies.end() ? *fits : copies.emplace_back();
        copy.lines.merge(lines);
        copy.stretches.push_back(stretch);
    }

    Placement& placement_;
    const KernelText& code_;
    const SearchPlaces& places_;
    const std::vector<Path>& candidates_;
    std::map<Path, Files> files_;
    std::map<std::string, std::vector<Copy>> copies_;
};

} // namespace

void follow_line_directives(Placement& placement, const SearchPlaces& places,
                            const std::vector<Path>& candidates, const Cache& cache) {
    DirectiveFollower follower(placement, places, candidates);
    for (const Stretch& stretch : stretches_of(placement.code())) {
        follower.follow(stretch);
    }
    follower.save_copies(cache);
}

} // namespace offload::server
