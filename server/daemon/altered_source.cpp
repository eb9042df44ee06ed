#include "server/daemon/altered_source.h"

#include "server/daemon/template_source.h"

namespace offload::server {

namespace {

using TextFunction = KernelText::Function;
constexpr size_t nowhere = std::string_view::npos;
/// A shorter file or body may be in the text by chance.
constexpr size_t least_letters = 24;
/// After so much has been read, only kernel files that pass a quick test are looked at.
constexpr size_t max_bytes_read = 16 << 20;

/// Tokens of the text whose letters are also in a file.
struct Overlap {
    size_t first = 0;
    size_t end = 0;
    size_t file_letter = 0; ///< Where the first token is in the file's letters.
};

struct Likeness {
    Path path;
    KernelText file;
    std::vector<Overlap> overlaps;
    size_t letters = 0; ///< How many the overlaps have in all.
    bool is_partial = false;
};

/// What a host's source has inside its string literals, on the same lines. It is the kernel that a
/// C program writes as one literal for each line.
std::string contents_of_literals(const KernelText& host) {
    std::string text;
    uint32_t line = 1;
    for (size_t index = 0; index < host.tokens().size(); ++index) {
        const std::string_view literal = host.spelling(index);
        if (literal.size() < 2 || literal[0] != '"') {
            continue;
        }
        const uint32_t wanted = std::max(line, host.tokens()[index].line);
        text.append(wanted - std::exchange(line, wanted), '\n');
        for (size_t at = 1; at + 1 < literal.size(); ++at) {
            const bool escaped = literal[at] == '\\';
            const char letter = literal[escaped ? ++at : at];
            line += letter == '\n' ? 1 : 0;
            text += escaped && contains("ntr", {&letter, 1}) ? ' ' : letter;
        }
    }
    return text;
}

/// Where the text can pass from one file to another: between functions, and between the lines or
/// declarations outside them.
std::vector<bool> boundaries_of(const KernelText& code) {
    const auto& tokens = code.tokens();
    std::vector<bool> boundaries(tokens.size() + 1, true);
    for (size_t index = 1; index < tokens.size(); ++index) {
        const std::string_view before = code.spelling(index - 1);
        boundaries[index] = tokens[index].depth == 0 && !tokens[index].in_expression &&
                            tokens[index].role != KernelText::Token::Role::in_directive &&
                            (code.is_first_on_line(index) || before == ";" || before == "}");
    }
    for (const TextFunction& function : code.functions()) {
        for (size_t index = function.first + 1; index < function.end; ++index) {
            boundaries[index] = false;
        }
    }
    return boundaries;
}

/// Whether the letters define a function. `head` is its name, with the token before and after.
bool defines(std::string_view letters, std::string_view head) {
    for (size_t at = letters.find(head); at != nowhere; at = letters.find(head, at + 1)) {
        const size_t next = letters.find_first_of(";{", at);
        if (next != nowhere && letters[next] == '{') {
            return true;
        }
    }
    return false;
}

std::vector<Overlap> whole_copies(const KernelText& code, const KernelText& file) {
    std::vector<Overlap> copies;
    const std::string_view all = file.letters();
    if (all.size() < least_letters || !contains(all, "(")) {
        return copies;
    }
    for (size_t at = code.letters().find(all); at != nowhere;
         at = code.letters().find(all, at + all.size())) {
        const size_t first = code.token_from(at);
        if (code.letter_of(first) == at) {
            copies.push_back({first, code.token_from(at + all.size()), 0});
        }
    }
    return copies;
}

void place_overlaps(Placement& placement, const Path& path, const KernelText& file,
                    const std::vector<Overlap>& overlaps) {
    const KernelText& code = placement.code();
    for (const Overlap& overlap : overlaps) {
        placement.place(overlap.first, overlap.end, path, [&](size_t token) {
            return file.line_of_letter(overlap.file_letter + code.letter_of(token) -
                                       code.letter_of(overlap.first));
        });
    }
}

class LikenessSearch {
public:
    explicit LikenessSearch(Placement& placement)
        : placement_(placement), code_(placement.code()), boundaries_(boundaries_of(code_)) {
        for (const TextFunction& function : code_.functions()) {
            if (!placement.is_placed(function.name)) {
                wanted_.push_back(function);
            }
        }
        // A kernel is the surest sign of a file, and its helpers are usually beside it.
        std::ranges::stable_partition(wanted_,
                                      [&](const TextFunction& at) { return is_kernel(at); });
    }

    /// A quick test that spares most files from being split into tokens.
    [[nodiscard]] bool may_be_in(const std::string& contents) const {
        return std::ranges::any_of(wanted_, [&](const TextFunction& function) {
            return contains(contents, code_.spelling(function.name));
        });
    }

    void consider(const Path& path, KernelText file, bool has_breakpoint) {
        Likeness likeness{path, std::move(file)};
        likeness.overlaps = whole_copies(code_, likeness.file);
        likeness.is_partial = likeness.overlaps.empty();
        bool has_kernel = false;
        for (size_t index = 0; likeness.is_partial && index < wanted_.size(); ++index) {
            has_kernel |=
                add_function(likeness, wanted_[index], has_breakpoint) && is_kernel(wanted_[index]);
        }
        for (const Overlap& overlap : likeness.overlaps) {
            likeness.letters += code_.letters(overlap.first, overlap.end).size();
        }
        // A file that only has a helper in common with the text may well be unrelated.
        if (likeness.letters > 0 && (has_kernel || has_breakpoint ||
                                     2 * likeness.letters >= likeness.file.letters().size())) {
            found_.push_back(std::move(likeness));
        }
    }

    void place_the_best() {
        std::ranges::stable_sort(found_, std::greater(), &Likeness::letters);
        std::erase_if(wanted_, [&](const TextFunction& function) {
            return std::ranges::any_of(
                found_, [&](const Likeness& likeness) { return holds(likeness, function); });
        });
        for (const Likeness& likeness : found_) {
            if (!is_another_version(likeness)) {
                place_overlaps(placement_, likeness.path, likeness.file, likeness.overlaps);
            }
        }
    }

private:
    [[nodiscard]] bool is_kernel(const TextFunction& function) const {
        // The keyword, and an attribute after it, may be on lines before the name.
        constexpr size_t reach = 24;
        for (size_t back = 1; back <= std::min(reach, function.name); ++back) {
            const std::string_view word = code_.spelling(function.name - back);
            if (word == "kernel" || word == "__kernel" || word == "KERNEL") {
                return true;
            }
            if (word == "}" || word == ";") {
                break;
            }
        }
        return false;
    }

    static bool holds(const Likeness& likeness, const TextFunction& function) {
        return std::ranges::any_of(likeness.overlaps, [&](const Overlap& overlap) {
            return overlap.first <= function.first && function.end <= overlap.end;
        });
    }

    /// A host's macro may take only a function's body as text, as Boost.Compute's does.
    void add_body(Likeness& likeness, const TextFunction& function) const {
        const std::string_view body = code_.letters(function.body, function.end);
        const std::string_view theirs = likeness.file.letters();
        if (const size_t at = theirs.find(body);
            body.size() >= least_letters && at != nowhere && at == theirs.rfind(body)) {
            likeness.overlaps.push_back({function.body, function.end, at});
        }
    }

    /// Returns whether the file has the function. The overlap takes in all that is equal around it.
    bool add_function(Likeness& likeness, const TextFunction& function, bool has_breakpoint) const {
        if (holds(likeness, function)) {
            return true;
        }
        const std::string_view ours = code_.letters();
        const std::string_view theirs = likeness.file.letters();
        const std::string_view sought = code_.letters(function.first, function.end);
        const size_t at = theirs.find(sought);
        if (at == nowhere) {
            if (has_breakpoint && is_host_file(likeness.path)) {
                add_body(likeness, function);
            }
            return false;
        }
        if (is_host_file(likeness.path)) {
            // A second copy of a helper may be the host's own. Text that a macro has put on one
            // line keeps its kernel's name, unless a breakpoint asks for the host's file.
            const bool is_ambiguous =
                !is_kernel(function) && theirs.find(sought, at + 1) != nowhere;
            const bool is_one_line =
                code_.tokens()[function.first].line == code_.tokens()[function.end - 1].line;
            if (is_ambiguous || (is_one_line && !has_breakpoint)) {
                return false;
            }
        }
        const size_t start = code_.letter_of(function.first);
        size_t before = 0;
        while (before < std::min(start, at) &&
               ours[start - before - 1] == theirs[at - before - 1]) {
            ++before;
        }
        const size_t after =
            std::ranges::mismatch(ours.substr(start), theirs.substr(at)).in1 - ours.begin();
        Overlap overlap{std::min(code_.token_from(start - before), function.first), function.end};
        while (overlap.first < function.first && !boundaries_[overlap.first]) {
            ++overlap.first;
        }
        for (size_t token = function.end;
             token < boundaries_.size() && code_.letter_of(token) <= after; ++token) {
            overlap.end = boundaries_[token] ? token : overlap.end;
        }
        overlap.file_letter = at - (start - code_.letter_of(overlap.first));
        likeness.overlaps.push_back(overlap);
        return true;
    }

    /// Whether a kernel file defines one of the functions that no file has, and so defines it
    /// differently. Using the rest of it would hide from the user that the two differ.
    [[nodiscard]] bool is_another_version(const Likeness& likeness) const {
        return likeness.is_partial && !is_host_file(likeness.path) &&
               std::ranges::any_of(wanted_, [&](const TextFunction& function) {
                   const size_t first = std::max(function.first + 1, function.name) - 1;
                   return !placement_.is_placed(function.name) &&
                          defines(likeness.file.letters(), code_.letters(first, function.name + 2));
               });
    }

    Placement& placement_;
    const KernelText& code_;
    std::vector<bool> boundaries_;
    std::vector<TextFunction> wanted_;
    std::vector<Likeness> found_;
};

bool has_unplaced_code(const Placement& placement) {
    const auto& tokens = placement.code().tokens();
    for (size_t index = 0; index < tokens.size(); ++index) {
        if (tokens[index].role == KernelText::Token::Role::code && !placement.is_placed(index)) {
            return true;
        }
    }
    return false;
}

} // namespace

void place_files_with_breakpoints(Placement& placement, const SearchPlaces& places,
                                  const std::vector<Path>& candidates) {
    for (const Path& path : candidates) {
        if (is_opencl_file(path) && is_named(path, places.breakpoint_files)) {
            const KernelText file(read_source(path));
            place_overlaps(placement, path, file, whole_copies(placement.code(), file));
        }
    }
}

void place_altered_files(Placement& placement, const SearchPlaces& places,
                         const std::vector<Path>& candidates) {
    if (!has_unplaced_code(placement)) {
        return;
    }
    // A breakpoint in the saved copy says that the user wants that, and not the host's source.
    const bool wants_copy = names_a_kernel(places.breakpoint_files, placement.code().text());
    LikenessSearch search(placement);
    size_t bytes_read = 0;
    for (const Path& path : candidates) {
        const bool has_breakpoint = is_named(path, places.breakpoint_files);
        const bool is_likely = has_breakpoint || is_opencl_file(path);
        const bool is_late = bytes_read > max_bytes_read && !has_breakpoint;
        if (!is_likely &&
            (is_late || !is_source_file(path) || (wants_copy && is_host_file(path)))) {
            continue;
        }
        std::string contents = read_source(path);
        bytes_read += contents.size();
        if ((!is_likely || is_late) && !search.may_be_in(contents)) {
            continue;
        }
        KernelText file(std::move(contents));
        if (has_breakpoint) {
            place_template(placement, path, file);
            search.consider(path, KernelText(contents_of_literals(file)), true);
        }
        search.consider(path, std::move(file), has_breakpoint);
    }
    search.place_the_best();
}

} // namespace offload::server
