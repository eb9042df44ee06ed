#include "server/daemon/generated_source.h"
#include "server/daemon/source_map.h"

#include <gmock/gmock.h>

namespace offload::server {
namespace {

class SourceMap : public testing::Test {
protected:
    void write(const std::string& name, const std::string& text) const {
        write_file(directory_.path() / name, text);
    }

    /// The mapped text, with bare file names.
    [[nodiscard]] std::string map(const std::string& text) const {
        MappedSource mapped = map_source(text, {{}, {directory_.path()}}, Cache(cache_.path()));
        for (const Path file : mapped.files) {
            mapped.text = replace_all(mapped.text, file.native(), file.filename().native());
        }
        return mapped.text;
    }

private:
    TemporaryDirectory directory_{"/tmp", "offload-test-"};
    TemporaryDirectory cache_{"/tmp", "offload-test-"};
};

TEST_F(SourceMap, APreambleAndAnEpilogueKeepTheirOwnLines) {
    write("a.cl", "\n\nkernel void a() {\n}\n");
    EXPECT_EQ(map("#define N 1\nkernel void a() {\n}\nint tail;\n"),
              "#line 1 \"a.cl\"\n#define N 1\n#line 3 \"a.cl\"\nkernel void a() {\n}\n#line 4 "
              "\"a.cl\"\nint tail;\n");
}

TEST_F(SourceMap, FilesJoinedWithoutANewlineAreKeptApart) {
    write("a.cl", "void a() {\n}");
    write("b.cl", "void b() {\n}");
    EXPECT_EQ(map("void a() {\n}void b() {\n}"),
              "#line 1 \"a.cl\"\nvoid a() {\n}\n#line 1 \"b.cl\"\nvoid b() {\n}\n");
}

TEST_F(SourceMap, TheLongestMatchWins) {
    write("part.cl", "void a() {}\n");
    write("whole.cl", "void a() {}\nvoid b() {}\n");
    EXPECT_THAT(map("void a() {}\nvoid b() {}\n"), testing::StartsWith("#line 1 \"whole.cl\""));
}

TEST_F(SourceMap, AnEditedFileIsNotMatched) {
    write("old.cl", "kernel void k() { f(1); }\n");
    EXPECT_THAT(map("kernel void k() { f(2); }\n"), testing::StartsWith("#line 1 \"k.cl\""));
}

TEST(GeneratedSource, OneLineKernelsAreBrokenUp) {
    EXPECT_EQ(
        make_readable(
            "kernel void k() { int a[] = {1, 2}; for (int i = 0; i < 2; ++i) { p(\";{\"); } }"),
        "kernel void k() {\n    int a[] = {1, 2};\n    for (int i = 0; i < 2; ++i) {\n        "
        "p(\";{\");\n    }\n}\n");
}

TEST(GeneratedSource, MacrosAreLeftAlone) {
    const std::string text =
        "#define K kernel void k() { a; b; }\n#define L \\\nkernel void l() { a; b; }\n";
    EXPECT_EQ(make_readable(text), text);
}

TEST(GeneratedSource, TheNameIsTheFirstKernels) {
    EXPECT_EQ(generated_name("// kernel void no()\n__kernel "
                             "__attribute__((reqd_work_group_size(1,1,1))) void blur(int a) {}"),
              "blur.cl");
    EXPECT_EQ(generated_name("int helper();"), "generated.cl");
}

} // namespace
} // namespace offload::server
