#include "server/results/suppressions.h"

#include "server/base/error.h"
#include "server/base/text_file.h"
#include "server/contracts/locations.h"

#include <algorithm>
#include <sstream>

namespace offload {

namespace {

constexpr std::string_view source_key = " source=";

std::string escape_glob(const std::string& text) {
    std::string pattern;
    for (const char letter : text) {
        if (contains("*?[", {&letter, 1})) {
            pattern += {'[', letter, ']'};
        } else {
            // Characters that would end the word or need quoting become a wildcard.
            pattern += contains(" \t\"'\\", {&letter, 1}) || letter < ' ' ? '?' : letter;
        }
    }
    return pattern;
}

std::string squeezed(std::string_view source) {
    return join(split(source), " ");
}

bool matches(const std::string& key, const std::string& value, const Finding& finding,
             const Location& at) {
    if (key == "kernel") {
        return matches_glob(value, at.kernel.empty() ? finding.kernel : at.kernel);
    }
    if (key == "file") {
        // Generated text is saved under the name of each of its kernels, and any of them will do.
        return matches_glob(value, at.place.file) || matches_glob("*/" + value, at.place.file) ||
               (is_saved_source(at.place.file) && !contains(value, "/") &&
                file_exists(Path(at.place.file).replace_filename(value)));
    }
    if (key == "function") {
        return matches_glob(value, at.place.function) ||
               (!at.callee.empty() && matches_glob(value, at.callee));
    }
    if (key == "buffer") {
        return finding.buffer && matches_glob(value, finding.buffer->name);
    }
    if (key == "line") {
        return parse_number(value) == at.place.line;
    }
    // A rule may hold a crowded line of generated text, which is now saved as several.
    const std::string source = squeezed(at.source());
    return value == source || (is_saved_source(at.place.file) && !source.empty() &&
                               std::ranges::count(value, ';') > 1 && !value.starts_with("for") &&
                               contains(value, source));
}

} // namespace

Suppressions::Suppressions(const Strings& files) {
    for (const std::string& file : files) {
        read(file);
    }
}

void Suppressions::read(const Path& file) {
    std::error_code unknown;
    // The file is read more than once, and a pipe would be empty the second time.
    if (std::filesystem::is_other(file, unknown) && file != "/dev/null") {
        throw Error(file.string() + " is a pipe or a device; save the suppressions in a file");
    }
    if (const auto size = std::filesystem::file_size(file, unknown);
        !unknown && size > max_file_bytes) {
        throw Error(file.string() + " is larger than 4 MB, the limit for a suppression file");
    }
    const std::string text(utf8_text(read_file(file), file));
    std::istringstream lines(replace_all(replace_all(text, "\r\n", "\n"), "\r", "\n"));
    int number = 0;
    for (std::string line; std::getline(lines, line);) {
        ++number;
        line = squeezed(line);
        try {
            if (line.starts_with("gdb-offload ") && line != header) {
                throw Error(std::string("this version reads only \"") + header + "\"");
            }
            if (!line.empty() && !line.starts_with('#') && line != header) {
                rules_.push_back(parse(line));
            }
        } catch (const Error& error) {
            throw Error(
                printable(file.string() + ":" + std::to_string(number) + ": " + error.what()));
        }
    }
}

Suppressions::Rule Suppressions::parse(const std::string& line) {
    static const Strings keys{"kernel", "file", "function", "buffer", "line"};
    Rule rule;
    const size_t source = line.find(source_key);
    if (source != std::string::npos) {
        rule.fields["source"] = line.substr(source + source_key.size());
    }
    for (const std::string& word : split_quoted(line.substr(0, source))) {
        if (rule.kind.empty()) {
            rule.kind = word;
            continue;
        }
        const size_t equals = word.find('=');
        const std::string key = word.substr(0, equals);
        if (equals == std::string::npos || !contains(keys, key)) {
            throw Error("\"" + word + "\" is none of " + join(keys, "=, ") + "= and source=");
        }
        rule.fields[key] = word.substr(equals + 1);
        if (key == "line" && !parse_number(rule.fields[key])) {
            throw Error("\"" + word + "\" does not give a number");
        }
    }
    if (rule.kind != "*" && !kind_named(rule.kind)) {
        throw Error(
            "\"" + rule.kind +
            "\" is no kind of finding; start a rule with one, such as data-race, or with *");
    }
    return rule;
}

bool Suppressions::silence(const Finding& finding) const {
    const size_t sides = about(finding.kind).sides;
    for (const Rule& rule : rules_) {
        if (rule.kind != "*" && rule.kind != about(finding.kind).name) {
            continue;
        }
        for (size_t side = 0; side < std::min(sides, finding.locations.size()); ++side) {
            if (std::ranges::all_of(rule.fields, [&](const auto& field) {
                    return matches(field.first, field.second, finding, finding.locations[side]);
                })) {
                return true;
            }
        }
    }
    return false;
}

std::string Suppressions::rule_for(const Finding& finding) {
    std::string rule = about(finding.kind).name;
    const Location at = finding.locations.empty() ? Location{} : finding.locations[0];
    if (const std::string& kernel = at.kernel.empty() ? finding.kernel : at.kernel;
        !kernel.empty()) {
        rule += " kernel=" + escape_glob(kernel);
    }
    if (at.place.file.empty()) {
        return rule + " function=" + escape_glob(at.place.function);
    }
    rule += " file=" + escape_glob(Path(at.place.file).filename());
    const std::string source = squeezed(at.source());
    // U+FFFD replaces bytes that were not UTF-8. Such text would not match the real line, so the
    // rule uses the line number.
    return source.empty() || contains(source, "\xef\xbf\xbd")
               ? rule + " line=" + std::to_string(at.place.line)
               : rule.append(source_key).append(source);
}

} // namespace offload
