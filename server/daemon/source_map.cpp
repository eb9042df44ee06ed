#include "server/daemon/source_map.h"

#include "server/daemon/generated_source.h"

#include <algorithm>

namespace offload::server {

namespace {

std::string line_directive(size_t line, const Path& file) {
    std::string name = replace_all(file, "\\", "\\\\");
    name = replace_all(replace_all(name, "\"", "\\\""), "\n", "\\n");
    return "#line " + std::to_string(line) + " \"" + name + "\"\n";
}

size_t line_start(const std::string& text, size_t at) {
    return at == 0 ? 0 : text.rfind('\n', at - 1) + 1;
}

size_t next_line_start(const std::string& text, size_t at) {
    return std::min(text.find('\n', at), text.size() - 1) + 1;
}

} // namespace

MappedSource map_source(const std::string& original, const SearchPlaces& places,
                        const Cache& cache) {
    std::string text = normalise(original);
    const std::vector<Match> matches = find_sources(text, places);
    if (matches.empty()) {
        text = make_readable(text);
    }

    MappedSource mapped;
    const auto append = [&](size_t begin, size_t end, const Path& file, size_t line) {
        mapped.text += line_directive(line, file) + text.substr(begin, end - begin);
        if (!mapped.text.ends_with('\n')) {
            mapped.text += '\n';
        }
        if (!contains(mapped.files, file.native())) {
            mapped.files.push_back(file);
        }
    };
    const auto append_unmatched = [&](size_t begin, size_t end) {
        const std::string_view all = text;
        if (begin < end && !trim(all.substr(begin, end - begin)).empty()) {
            append(begin, end, cache.save_source(generated_name(text), text),
                   1 + static_cast<size_t>(std::ranges::count(all.substr(0, begin), '\n')));
        }
    };

    // Directives go between lines, where they cannot change what the text means. The exception is
    // a file that starts on the line where another ends in a brace or a semicolon.
    size_t done = 0;
    for (size_t index = 0; index < matches.size(); ++index) {
        const Match& match = matches[index];
        const size_t begin = std::max(done, line_start(text, match.begin));
        size_t end = next_line_start(text, match.end);
        if (index + 1 < matches.size() && matches[index + 1].begin < end &&
            contains("};", text.substr(match.end - 1, 1))) {
            end = match.end;
        }
        append_unmatched(done, begin);
        if (begin < end) {
            append(begin, end, match.file, match.line + (begin > match.begin ? 1 : 0));
            done = end;
        }
    }
    append_unmatched(done, text.size());
    return mapped;
}

} // namespace offload::server
