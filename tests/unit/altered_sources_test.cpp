// Text that a program has joined, stripped, generated or given #line directives.
#include "server/daemon/generated_source.h"
#include "server/daemon/source_map.h"

#include <gmock/gmock.h>
#include <sstream>

namespace offload::server {
namespace {

class AlteredSource : public testing::Test {
protected:
    void write(const std::string& name, const std::string& text) const {
        std::filesystem::create_directories((root_.path() / name).parent_path());
        write_file(root_.path() / name, text);
    }

    /// The cache is inside the folder that is searched, as it often is in CI.
    void map(const std::string& text, const Strings& breakpoints = {}) {
        mapped_ = map_source(text, {breakpoints, {root_.path()}, breakpoints, root_.path()},
                             Cache(root_.path() / "cache"))
                      .text;
    }

    /// Where a compiler would place `code`, if every #if is false. "copy of" marks a saved file.
    [[nodiscard]] std::string place_of(const std::string& code) const {
        std::istringstream lines(mapped_);
        Path file;
        size_t number = 0;
        bool skipped = false;
        for (std::string line; std::getline(lines, line) && !contains(line, code); ++number) {
            skipped = line.starts_with("#if") || (skipped && !line.starts_with("#endif"));
            if (const Strings words = split_quoted(line); line.starts_with("#line") && !skipped) {
                number = *parse_number(words[1]) - 1;
                file = words.size() > 2 ? Path(words[2]) : file;
            }
        }
        const bool is_copy = file.native().starts_with((root_.path() / "cache").native());
        if (is_copy) {
            const std::string saved = replace_all(read_file(file), "\n", " \n");
            EXPECT_THAT(split(saved, "\n").at(number - 1), testing::HasSubstr(code));
        }
        return (is_copy ? "copy of " : "") + file.filename().string() + ":" +
               std::to_string(number);
    }

    std::string mapped_;

private:
    TemporaryDirectory root_{"/tmp", "offload-test-"};
};

const std::string commented = "/* Licence. */\n"
                              "#include \"twice.h\"\n"
                              "\n"
                              "kernel void blur(global int* out) { // Blurs.\n"
                              "    int id = get_global_id(0);\n"
                              "\n"
                              "    out[id] += twice(id);\n"
                              "}\n";
const std::string stripped =
    "kernel void blur(global int* out) {\nint id = get_global_id(0);\nout[id] += twice(id);\n}\n";
const std::string helper = "int twice(int x) {\n    return x + x;\n}\n";

TEST_F(AlteredSource, StrippedOrMinifiedTextKeepsItsFilesLines) {
    write("filters.cl", "\xEF\xBB\xBF" + replace_all(commented, "\n", "\r\n"));
    write("twice.h", helper);
    for (const std::string& text : {helper + stripped, replace_all(helper + stripped, "\n", "")}) {
        map(text);
        EXPECT_EQ(place_of("return x + x"), "twice.h:2");
        EXPECT_EQ(place_of("int id"), "filters.cl:5");
        EXPECT_EQ(place_of("out[id] += twice(id);"), "filters.cl:7");
    }
}

TEST_F(AlteredSource, ABreakpointsFileWinsOverTheStrippedCopy) {
    write("filters.cl", commented);
    write("build/stripped.cl", stripped);
    map(stripped, {"filters.cl"});
    EXPECT_EQ(place_of("int id"), "filters.cl:5");
}

TEST_F(AlteredSource, PartOfAWrappedFileIsFound) {
    write("all.opencl",
          "R\"(\nint unused() { return 0; }\n" + commented + "STAMP(one)\nSTAMP(two)\n)\"\n");
    map("#define N 1\n" + stripped + "STAMP(one)\nSTAMP(three)\n");
    EXPECT_EQ(place_of("int id"), "all.opencl:7");
    EXPECT_EQ(place_of("STAMP(one)"), "all.opencl:11");
    EXPECT_EQ(place_of("STAMP(three)"), "copy of blur.cl:7");
}

TEST_F(AlteredSource, AnotherVersionOfAFileOrAnUnrelatedOneIsNotUsed) {
    const std::string second = "kernel void second(global int* out) {\n    out[0] = 1;\n}\n";
    write("edited.cl", commented + replace_all(second, "= 1", "= 2"));
    write("unrelated.cl",
          helper + replace_all(replace_all(commented, "blur", "sharpen"), "+=", "-="));
    map(helper + stripped + second);
    EXPECT_EQ(place_of("return x + x"), "copy of blur.cl:2");
    EXPECT_EQ(place_of("int id"), "copy of blur.cl:5");
}

TEST_F(AlteredSource, ASavedCopyIsNeverTakenForTheSource) {
    map("#define N 1\n" + stripped);
    write("filters.cl", stripped);
    map("#define N 1\n" + stripped);
    EXPECT_EQ(place_of("int id"), "filters.cl:2");
}

TEST_F(AlteredSource, ABreakpointReachesQuotedTextAndTemplates) {
    write("host.c", "const char* text =\n\"" + replace_all(stripped, "\n", "\\n\"\n\"") + "\";\n");
    write("pattern.cl", "\n\n" + replace_all(stripped, "twice", "${function}"));
    map(stripped);
    EXPECT_EQ(place_of("out[id] +="), "copy of blur.cl:3");
    map(stripped, {"host.c"});
    EXPECT_EQ(place_of("out[id] +="), "host.c:4");
    write("macro.cpp", "\nKERNEL_OF(blur, " + stripped.substr(stripped.find('{')) + ")\n");
    map(replace_all(stripped, "\n", " "), {"macro.cpp"});
    EXPECT_EQ(place_of("out[id] +="), "macro.cpp:4");
    map(stripped, {"pattern.cl"});
    EXPECT_EQ(place_of("out[id] +="), "pattern.cl:5");
}

TEST_F(AlteredSource, ADirectiveIsTrustedOnlyIfItsFileHasTheText) {
    const std::string text = "#line 10 \"../src/filters.cl\"\n" + stripped;
    map(text);
    EXPECT_EQ(place_of("int id"), "copy of filters.cl:11");
    write("tree/filters.cl", std::string(9, '\n') + stripped);
    map(text + helper);
    EXPECT_EQ(place_of("int id"), "filters.cl:11");
    EXPECT_EQ(place_of("return x + x"), "copy of blur.cl:7");
    write("tree/filters.cl", std::string(9, '\n') + replace_all(stripped, "+=", "-="));
    map(text);
    EXPECT_EQ(place_of("int id"), "copy of filters.cl:11");
}

TEST_F(AlteredSource, DirectivesMayRepeatLinesOrNameNoFile) {
    map("#line 1 \"part\"\n" + helper + "#line 1\n" + stripped);
    EXPECT_EQ(place_of("return x + x"), "copy of part:2");
    EXPECT_EQ(place_of("int id"), "copy of part:2");
    map(helper + "#line 1\n" + stripped);
    EXPECT_EQ(place_of("int id"), "copy of blur.cl:6");
}

TEST_F(AlteredSource, LinesAreRightAfterABranchThatIsNotTaken) {
    write("k.cl", "#if 0\n// One.\n// Two.\nint no;\n#endif\n" + stripped);
    map("#if 0\nint no;\n#endif\n" + stripped);
    EXPECT_EQ(place_of("int id"), "k.cl:7");
}

TEST(ReadableSource, HelpersAreBrokenUpAndFlatTextIsIndented) {
    EXPECT_EQ(make_readable("int f(int x) { int y = x; return y; }\n"
                            "int g() { return 1; }\n"
                            "#if A\nvoid h() {\n#else\nvoid i() {\n#endif\n"
                            "case 1: f(1); break;\n}\n"),
              "int f(int x) {\n    int y = x;\n    return y;\n}\n"
              "int g() { return 1; }\n"
              "#if A\nvoid h() {\n#else\nvoid i() {\n#endif\n"
              "    case 1: f(1); break;\n}\n");
}

} // namespace
} // namespace offload::server
