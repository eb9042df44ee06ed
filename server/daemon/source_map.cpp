#include "server/daemon/source_map.h"

#include "server/daemon/altered_source.h"
#include "server/daemon/generated_source.h"
#include "server/daemon/line_directives.h"

#include <algorithm>

namespace offload::server {

namespace {

std::string line_directive(size_t line, const Path& file) {
    std::string name = replace_all(file, "\\", "\\\\");
    name = replace_all(replace_all(name, "\"", "\\\""), "\n", "\\n");
    return "#line " + std::to_string(line) + " \"" + name + "\"\n";
}

void place_match(Placement& placement, const Match& match) {
    const KernelText& code = placement.code();
    const auto token_from = [&](size_t offset) -> size_t {
        return std::ranges::lower_bound(code.tokens(), offset, {}, &KernelText::Token::begin) -
               code.tokens().begin();
    };
    const auto lines_before = static_cast<size_t>(
        std::ranges::count(std::string_view(code.text()).substr(0, match.begin), '\n'));
    placement.place(token_from(match.begin), token_from(match.end), match.file, [&](size_t token) {
        return code.tokens()[token].line - 1 - lines_before + match.line;
    });
}

/// Whether the token starts or continues something that a user may want to see.
bool needs_place(const KernelText& code, size_t token) {
    return code.tokens()[token].role != KernelText::Token::Role::in_directive &&
           !code.sets_line(token) && code.directive(token) != "include";
}

/// Saves the whole text, and places there what is in no other file. Returns the copy's path, or
/// nothing if none is needed.
Path place_the_rest(Placement& placement, const Cache& cache, const std::string& header_name) {
    const KernelText& code = placement.code();
    const size_t count = code.tokens().size();
    size_t first = 0;
    while (first < count && (placement.is_placed(first) || !needs_place(code, first))) {
        ++first;
    }
    if (first == count) {
        return {};
    }
    const KernelText readable(make_readable(code.text()));
    const KernelText& saved = readable.tokens().size() == count ? readable : code;
    const std::string name = Path(header_name).filename();
    Path file = cache.save_source(name.empty() ? generated_name(code.text()) : name, saved.text());
    placement.place(first, count, file, [&](size_t token) { return saved.tokens()[token].line; });
    return file;
}

/// Copies the text, and adds a directive wherever a token would not otherwise be at its place.
class DirectiveWriter {
public:
    explicit DirectiveWriter(const Placement& placement)
        : placement_(placement), code_(placement.code()), pins_line_macro_(can_pin_line_macro()) {}

    std::string write() && {
        for (size_t index = 0; index < code_.tokens().size(); ++index) {
            if (needs_place(code_, index) && placement_.is_placed(index) && can_break_at(index)) {
                move_to_place(index);
            }
            follow_directive(index);
        }
        result_.append(code_.text(), copied_);
        if (!result_.ends_with('\n')) {
            result_ += '\n';
        }
        return std::move(result_);
    }

private:
    /// A file, and what is added to a line of the text to give that file's line.
    using Numbering = std::pair<uint32_t, int64_t>;

    /// Our directives would change the value of __LINE__, so it is defined anew for each line. That
    /// would give wrong values in a header, or after a directive of the program's own.
    [[nodiscard]] bool can_pin_line_macro() const {
        bool is_used = false;
        for (size_t index = 0; index < code_.tokens().size(); ++index) {
            if (code_.sets_line(index) || code_.directive(index) == "include") {
                return false;
            }
            is_used |= code_.spelling(index) == "__LINE__";
        }
        return is_used;
    }

    /// Two tokens with nothing between them may be one to the compiler, as += is.
    [[nodiscard]] bool can_break_at(size_t index) const {
        if (index == 0) {
            return true;
        }
        const size_t end = code_.tokens()[index - 1].end;
        const std::string_view gap =
            std::string_view(code_.text()).substr(end, code_.tokens()[index].begin - end);
        return (!gap.empty() && gap != "\\\n") || contains(";{}(),", code_.spelling(index - 1)) ||
               contains(";{}(),", code_.spelling(index));
    }

    void move_to_place(size_t index) {
        const uint32_t line = code_.tokens()[index].line;
        const Placement::Position place = placement_[index];
        const Numbering wanted{place.file, int64_t{place.line} - line};
        const bool pins = pins_line_macro_ && code_.is_first_on_line(index);
        if (numbering_ == wanted && !pins) {
            return;
        }
        const size_t at = code_.start_of_indentation(index);
        result_.append(code_.text(), copied_, at - copied_);
        copied_ = at;
        if (!result_.empty() && (!result_.ends_with('\n') || result_.ends_with("\\\n"))) {
            result_ += '\n';
        }
        if (pins) {
            result_ += "#undef __LINE__\n#define __LINE__ " + std::to_string(line) + "\n";
        }
        result_ += line_directive(place.line, placement_.files()[place.file]);
        numbering_ = wanted;
        ++changes_;
    }

    /// A #line in a branch of an #if counts only if that branch is taken. So after such a branch,
    /// the numbering is unknown.
    void follow_directive(size_t index) {
        const std::string_view name = code_.directive(index);
        if (code_.sets_line(index)) {
            numbering_.reset();
            ++changes_;
        } else if (name.starts_with("if")) {
            changes_at_conditions_.push_back(changes_);
        } else if ((name.starts_with("el") || name == "endif") && !changes_at_conditions_.empty()) {
            if (changes_at_conditions_.back() != changes_) {
                numbering_.reset();
            }
            if (name == "endif") {
                changes_at_conditions_.pop_back();
            }
        }
    }

    const Placement& placement_;
    const KernelText& code_;
    bool pins_line_macro_;
    std::string result_;
    size_t copied_ = 0;
    std::optional<Numbering> numbering_;
    size_t changes_ = 0;
    std::vector<size_t> changes_at_conditions_;
};

} // namespace

MappedSource map_source(const std::string& text, const SearchPlaces& places, const Cache& cache,
                        const std::string& header_name) {
    const KernelText code(normalise(text));
    const std::vector<Path> candidates = candidate_files(places);
    Placement placement(code);
    follow_line_directives(placement, places, candidates, cache);
    place_files_with_breakpoints(placement, places, candidates);
    for (const Match& match : find_sources(code.text(), places, candidates)) {
        place_match(placement, match);
    }
    place_altered_files(placement, places, candidates);
    const Path saved = place_the_rest(placement, cache, header_name);
    return {DirectiveWriter(placement).write(),
            {placement.files().begin(), placement.files().end()},
            header_name.empty() ? saved : ""};
}

} // namespace offload::server
