#include "client/command_files.h"

#include "server/base/process.h"
#include "server/base/text_file.h"

namespace offload::client {

namespace {

class Rewriter {
public:
    explicit Rewriter(Path directory) : directory_(std::move(directory)) {}

    std::string file(const std::string& name) {
        const Path path =
            name.starts_with("~/") ? environment_value("HOME").value_or("") + name.substr(1) : name;
        std::error_code ignored;
        // Python accepts a byte order mark. A pipe is left alone, because reading it here would
        // leave nothing for gdb.
        if (path.extension() == ".py" || (changes_directory_ && path.is_relative()) ||
            !std::filesystem::is_regular_file(path, ignored)) {
            return name;
        }
        const std::string bytes = try_read_file(path).value_or("");
        const std::string_view text = utf8_text(bytes, name);
        if (text.size() == bytes.size()) {
            return name;
        }
        // The copy keeps the file's name, because gdb's messages show it.
        const Path copy = directory_ / ("commands-" + std::to_string(++copies_)) / path.filename();
        make_private_directory(copy.parent_path());
        write_file(copy, text);
        return copy;
    }

    std::string command(const std::string& line) {
        constexpr std::string_view source = "source ";
        const std::string_view text = trim(line);
        changes_directory_ |= text == "cd" || text.starts_with("cd ");
        return text.starts_with(source)
                   ? std::string(source) + file(std::string(trim(text.substr(source.size()))))
                   : line;
    }

private:
    Path directory_;
    int copies_ = 0;
    /// An earlier command makes gdb change directory, so relative paths mean something else.
    bool changes_directory_ = false;
};

} // namespace

Strings with_plain_command_files(Strings gdb_options, const Path& directory) {
    static const Strings for_files = split("x command ix init-command");
    static const Strings for_commands = split("ex eval-command iex init-eval-command");
    Rewriter rewriter(directory);
    for (auto word = gdb_options.begin(); word != gdb_options.end(); ++word) {
        const size_t equals = word->find('=');
        const std::string option = word->substr(0, equals);
        const std::string name =
            option.substr(std::min(option.find_first_not_of('-'), option.size()));
        const bool names_file = contains(for_files, name);
        if (!option.starts_with('-') || (!names_file && !contains(for_commands, name))) {
            continue;
        }
        if (equals == std::string::npos && ++word == gdb_options.end()) {
            break;
        }
        const size_t start = equals == std::string::npos ? 0 : equals + 1;
        const std::string value = word->substr(start);
        word->replace(start, value.size(),
                      names_file ? rewriter.file(value) : rewriter.command(value));
    }
    return gdb_options;
}

} // namespace offload::client
