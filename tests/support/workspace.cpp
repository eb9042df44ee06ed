#include "tests/support/workspace.h"

#include "server/base/error.h"

#include <fmt/core.h>
#include <regex>

namespace offload::test {

namespace fs = std::filesystem;

Path built(const std::string& name) {
    return Path(OFFLOAD_BUILD_DIR) / (name == "gdb-offload" ? "bin" : "tests/bin") / name;
}

std::string at(const std::string& file, const std::string& marker) {
    return fmt::format("{}:{}", file, line_of(file, marker));
}

std::string stop(const std::string& file, const std::string& marker, int x, int y) {
    return fmt::format("{} in ({},{},0)", line_of(file, marker), x, y);
}

Strings Transcript::values() const {
    static const std::regex value(R"(^(Value returned is )?\$\d+ = (.*))");
    Strings found;
    for (const std::string& line : split(text, "\n")) {
        if (std::smatch match; std::regex_match(line, match, value)) {
            found.push_back(match[2]);
        }
    }
    return found;
}

Strings Transcript::stops() const {
    static const std::regex source_line(R"(^(?:0x[0-9a-f]+\t)?(\d+)\t)");
    static const std::regex banner(R"(^\[kernel .*, work-item (\(.*?\)))");
    Strings found;
    std::string number;
    for (const std::string& line : split(text, "\n")) {
        if (std::smatch match; std::regex_search(line, match, source_line)) {
            number = match[1];
        } else if (std::regex_search(line, match, banner)) {
            found.push_back(number + " in " + match[1].str());
        }
    }
    return found;
}

Strings Transcript::lines_starting(const std::string& prefix) const {
    Strings lines = split(text, "\n");
    std::erase_if(lines, [&](const std::string& line) { return !line.starts_with(prefix); });
    return lines;
}

size_t Transcript::count(const std::string& part) const {
    return (text.size() - replace_all(text, part, "").size()) / part.size();
}

std::string gdb_under_test() {
    return environment_value("GDB_OFFLOAD_TEST_GDB").value_or("gdb");
}

Strings batch_options(const Strings& commands, bool reads_system_debug_info) {
    // gdb's notices about threads would land in the middle of the program's lines.
    Strings words{"-nx",  "--batch",
                  "-iex", "set print thread-events off",
                  "-iex", "set print inferior-events on"};
    if (!reads_system_debug_info) {
        words.insert(words.end(), {"-iex", "set debug-file-directory /nonexistent"});
    }
    for (const std::string& command : commands) {
        words.insert(words.end(), {"-ex", command});
    }
    return words;
}

bool has_sycl() {
    return file_exists(built("transform"));
}

Workspace::Workspace() : root_("/tmp", "offload-test-") {
    fs::create_directory(temporary());
    fs::create_directory(path());
    for (const Path& file : list_directory(source("reduce.cl").parent_path())) {
        if (file.extension() == ".cl") {
            fs::copy(file, path());
        }
    }
    const Path shared = Path(OFFLOAD_BUILD_DIR) / "tests/cache";
    make_private_directory(cache());
    for (const char* folder : {"modules", "debuggers"}) {
        fs::create_directories(shared / folder);
        fs::create_directory_symlink(shared / folder, cache() / folder);
    }
    // With this stamp, no run spends time on looking for old modules.
    write_file(cache() / "pruned", "");
    environment_ = {
        {"TMPDIR", temporary()}, {"GDB_OFFLOAD_CACHE", cache()}, {"DEBUGINFOD_URLS", std::nullopt}};
    // Debian's gdb cannot save its compiled Python files, and would compile them at each start.
    environment_["PYTHONPYCACHEPREFIX"] = shared / "python";
    for (const char* name : {"PYTHONDONTWRITEBYTECODE", "OCL_ICD_VENDORS", "ONEAPI_DEVICE_SELECTOR",
                             "ZET_ENABLE_PROGRAM_DEBUGGING", "ZE_ENABLE_ALT_DRIVERS"}) {
        environment_[name] = std::nullopt;
    }
}

void Workspace::write(const std::string& name, const std::string& contents) const {
    fs::create_directories(path(name).parent_path());
    write_file(path(name), contents);
}

void Workspace::start_without_cache() const {
    fs::remove_all(cache());
}

void Workspace::use_intel_runtime() {
    environment_["OCL_ICD_VENDORS"] = OFFLOAD_INTEL_RUNTIME;
}

Command Workspace::command(const Strings& words) const {
    return {words, path(), environment_, std::chrono::minutes(2)};
}

Transcript Workspace::execute(const Strings& words) const {
    Strings merged{"sh", "-c", "exec \"$@\" 2>&1", "sh"};
    merged.insert(merged.end(), words.begin(), words.end());
    const Outcome outcome = run(command(merged));
    EXPECT_EQ(outcome.end, Outcome::End::exited) << outcome.describe();
    EXPECT_THAT(outcome.output, Not(HasSubstr("Python Exception")));
    EXPECT_THAT(outcome.output, Not(HasSubstr("internal error")));
    // ctest shows this when the test fails.
    fmt::print("$ {}\n{}\n", join(words, " "), outcome.output);
    return {outcome.output, outcome.code};
}

Transcript Workspace::offload(const Strings& words) const {
    Strings all{built("gdb-offload")};
    all.insert(all.end(), words.begin(), words.end());
    Transcript transcript = execute(all);
    EXPECT_THAT(list_directory(temporary()), IsEmpty());
    return transcript;
}

Transcript Workspace::debug(const Strings& commands, const Strings& program,
                            const Strings& options) const {
    Strings words = batch_options(commands, reads_system_debug_info_);
    if (environment_value("GDB_OFFLOAD_TEST_GDB") && !contains(options, "--sysroot")) {
        words.insert(words.begin(), {"--gdb", gdb_under_test()});
    }
    words.insert(words.end(), options.begin(), options.end());
    words.push_back(built(program[0]));
    words.insert(words.end(), program.begin() + 1, program.end());
    return offload(words);
}

void Workspace::expect_same_results(const Strings& program) const {
    Strings alone = program;
    alone[0] = built(program[0]);
    const Transcript expected = execute(alone);
    ASSERT_EQ(expected.status, 0);
    ASSERT_THAT(expected.text, Not(IsEmpty()));
    Strings arguments;
    std::transform(program.begin() + 1, program.end(), std::back_inserter(arguments), shell_quote);
    const Transcript run =
        debug({"run " + join(arguments, " ") + " > output", "info offload kernels"}, {program[0]},
              {"--all-launches"});
    EXPECT_EQ(read_file(path("output")), expected.text);
    EXPECT_THAT(run.text, HasSubstr("launched in the executor"));
    EXPECT_THAT(run.text, Not(HasSubstr("launched on the device")));
    EXPECT_THAT(run.text, Not(HasSubstr("will not stop")));
}

} // namespace offload::test
