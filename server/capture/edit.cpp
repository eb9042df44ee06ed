#include "server/capture/edit.h"

#include "server/base/text_file.h"
#include "server/contracts/size_limits.h"

#include <algorithm>

namespace offload::capture {

namespace {

/// A program may join several files into one text, and leave lines out or put others in. The server
/// has put a #line directive before each unbroken piece of a file.
struct Piece {
    std::string file; ///< Empty for text before the first directive.
    uint64_t line = 0;
    std::string directive;
    std::string text;
};
using Pieces = std::vector<Piece>;

std::string in_quotes(const std::string& file) {
    return "\"" +
           replace_all(replace_all(replace_all(file, "\\", "\\\\"), "\"", "\\\""), "\n", "\\n") +
           "\"\n";
}

Pieces pieces_of(std::string_view text, const Strings& sources) {
    Pieces pieces;
    while (!text.empty()) {
        const std::string_view line =
            text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
        text.remove_prefix(line.size());
        const auto source = line.starts_with("#line ")
                                ? std::ranges::find_if(sources,
                                                       [&](const std::string& file) {
                                                           return line.ends_with(in_quotes(file));
                                                       })
                                : sources.end();
        if (source != sources.end()) {
            pieces.push_back(
                {*source, parse_number(split(line).at(1)).value_or(0), std::string(line)});
        } else {
            (pieces.empty() ? pieces.emplace_back() : pieces.back()).text += line;
        }
    }
    return pieces;
}

/// Each unit's text and embedded headers. `Text` is const if the recipe is.
template <typename Text> std::vector<Text*> texts_in(auto& recipe) {
    std::vector<Text*> texts;
    for (auto& unit : recipe.units) {
        if (unit.language == Language::opencl_c) {
            texts.push_back(&unit.text);
            for (auto& [name, text] : unit.headers) {
                texts.push_back(&text);
            }
        }
    }
    return texts;
}

/// The pieces from the first of `file` to its last, with any others that lie between them. If the
/// text has the file a second time, that is left out.
std::span<const Piece> stretch_of(std::span<const Piece> pieces, const std::string& file) {
    const auto first = std::ranges::find(pieces, file, &Piece::file);
    auto end = first;
    for (auto piece = first; piece != pieces.end(); ++piece) {
        if (piece->file == file && piece != first && piece->line <= first->line &&
            piece->text == first->text) {
            break;
        }
        end = piece->file == file ? std::next(piece) : end;
    }
    return {first, end};
}

/// Whether the file stands for all of a text. A saved copy of text that is in none of the user's
/// files does, since it holds every piece.
bool is_whole(const CarriedFiles& carried, const std::string& file, const Pieces& pieces) {
    return contains(carried.generated, file) ||
           std::ranges::all_of(pieces, [&](const Piece& piece) {
               return piece.file.empty() || piece.file == file;
           });
}

/// The OpenCL C of each file. That is only part of the file if it is a string in the host's source.
std::map<std::string, std::string> kernel_texts(const Recipe& recipe) {
    const CarriedFiles& carried = *recipe.carried;
    std::map<std::string, std::string> texts;
    for (const std::string* text : texts_in<const std::string>(recipe)) {
        const Pieces pieces = pieces_of(*text, carried.sources);
        for (const Piece& piece : pieces) {
            if (piece.file.empty() || texts.contains(piece.file)) {
                continue;
            }
            for (const Piece& each : is_whole(carried, piece.file, pieces)
                                         ? std::span(pieces)
                                         : stretch_of(pieces, piece.file)) {
                texts[piece.file] += each.text;
            }
        }
    }
    texts.insert(carried.texts.begin(), carried.texts.end());
    return texts;
}

/// A file's first #include lines come before its first directive. They must go with the file, since
/// a header may have no guard.
std::string without_last_includes(std::string text, const std::string& edited) {
    for (;;) {
        const std::string_view rest =
            std::string_view(text).substr(0, text.find_last_not_of(" \t\n") + 1);
        const size_t start = rest.rfind('\n') + 1;
        const std::string_view line = trim(rest.substr(start));
        if (!line.starts_with('#') || !contains(line, "include") || !contains(edited, line)) {
            return text;
        }
        text.erase(start);
    }
}

std::string with_file_replaced(std::span<const Piece> pieces, const std::string& file,
                               const std::string& fresh) {
    std::string text;
    while (!pieces.empty()) {
        if (pieces[0].file == file) {
            text = without_last_includes(std::move(text), fresh) + fresh;
            pieces = pieces.subspan(stretch_of(pieces, file).size());
        } else {
            text += pieces[0].directive + pieces[0].text;
            pieces = pieces.subspan(1);
        }
    }
    return text;
}

/// The name under which each file is given out. Two files of one name get different ones.
std::map<std::string, std::string> editable_names(const Recipe& recipe) {
    static const Strings endings = split(".cl .clh .ocl .opencl .clcpp .h .inc .kernel");
    std::map<std::string, std::string> names;
    Strings taken;
    for (const auto& [file, text] : kernel_texts(recipe)) {
        const bool is_in_host_file = contains(recipe.carried->sources, file) &&
                                     !contains(endings, Path(file).extension().native());
        const std::string plain =
            harmless_name(Path(file).filename().native()) + (is_in_host_file ? ".cl" : "");
        std::string name = plain;
        for (int number = 2; contains(taken, name); ++number) {
            name = std::to_string(number) + "-" + plain;
        }
        taken.push_back(names[file] = name);
    }
    return names;
}

bool defines_kernel(const std::string& text, const std::string& kernel) {
    const Strings words = split(replace_all(text, "(", " ( "));
    for (size_t index = 1; index + 1 < words.size(); ++index) {
        // An attribute may stand between the return type and the name.
        if (words[index] == kernel && words[index + 1] == "(" &&
            (words[index - 1] == "void" || words[index - 1].ends_with("))"))) {
            return true;
        }
    }
    return false;
}

std::string choose_file(const Recipe& recipe, const std::string& kernel, const Path& edited) {
    const std::map<std::string, std::string> names = editable_names(recipe);
    if (names.contains(edited)) {
        return edited;
    }
    Strings all;
    for (const auto& [file, name] : names) {
        if (name == edited.filename()) {
            return file;
        }
        all.push_back(name);
    }
    for (const std::string* text : texts_in<const std::string>(recipe)) {
        for (const Piece& piece : pieces_of(*text, recipe.carried->sources)) {
            if (!piece.file.empty() && defines_kernel(piece.text, kernel)) {
                return piece.file;
            }
        }
    }
    for (const auto& [file, text] : recipe.carried->texts) {
        if (defines_kernel(text, kernel)) {
            return file;
        }
    }
    if (recipe.carried->sources.size() == 1) {
        return recipe.carried->sources[0];
    }
    throw Error("it is not clear which file " + shell_quote(edited) +
                " replaces; give it one of these names: " + printable(join(all, ", ")));
}

std::string read_edited(const Path& file) {
    std::error_code error;
    const uintmax_t size = std::filesystem::file_size(file, error);
    if (error) {
        throw Error("cannot read " + shell_quote(file) + ": " + error.message());
    }
    check_size(shell_quote(file), size, max_source_bytes);
    const std::string bytes = read_file(file);
    return replace_all(std::string(utf8_text(bytes, shell_quote(file))), "\r\n", "\n");
}

} // namespace

std::vector<EditableFile> editable_files(const Recipe& recipe) {
    const std::map<std::string, std::string> names = editable_names(recipe);
    std::vector<EditableFile> files;
    for (auto& [file, text] : kernel_texts(recipe)) {
        files.push_back({names.at(file), std::move(text)});
    }
    return files;
}

std::string apply_edit(Recipe& recipe, const std::string& kernel, const Path& file) {
    if (texts_in<std::string>(recipe).empty()) {
        throw Error("--source replaces OpenCL C, and this kernel was built from SPIR-V; build the "
                    "program and capture the launch again");
    }
    const Path edited = std::filesystem::absolute(file).lexically_normal();
    const std::string contents = read_edited(edited);
    std::string replaced = choose_file(recipe, kernel, edited);
    CarriedFiles& carried = *recipe.carried;
    if (!contains(carried.sources, replaced)) {
        carried.texts[replaced] = contents;
        return replaced;
    }
    const std::string fresh = "#line 1 " + in_quotes(edited) + contents + "\n";
    for (std::string* text : texts_in<std::string>(recipe)) {
        const Pieces pieces = pieces_of(*text, carried.sources);
        if (std::ranges::count(pieces, replaced, &Piece::file) == 0) {
            continue;
        }
        *text = is_whole(carried, replaced, pieces) ? fresh
                                                    : with_file_replaced(pieces, replaced, fresh);
    }
    // Findings and gdb are to name the user's own file, and not a copy of what it once held.
    carried.texts.erase(replaced);
    carried.texts.erase(edited);
    std::erase(carried.generated, replaced);
    std::ranges::replace(carried.sources, replaced, edited.native());
    carried.include_directories.push_back(edited.parent_path());
    return replaced;
}

} // namespace offload::capture
