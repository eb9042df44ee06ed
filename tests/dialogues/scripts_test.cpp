// The scripts that check the project's layers and group its files for the build.
#include "tests/support/workspace.h"

namespace offload::test {
namespace {

class Layers : public Workspace {
protected:
    Layers() {
        write("server/base/text.h", "#include <string>\n");
        write("server/engine/run.h", "#include \"server/engine/checks/races.h\"\n");
        write("server/engine/checks/races.h", "#include \"server/engine/memory/shadow.h\"\n");
        write("server/engine/memory/shadow.h", "#include \"server/base/text.h\"\n");
        write("server/agent/sycl/images.h", "#include \"server/engine/run.h\"\n");
    }

    [[nodiscard]] Transcript lint() const {
        return execute({OFFLOAD_SOURCE_DIR "/scripts/layers.py", path()});
    }

    void expect_problem(const std::string& text) const {
        const Transcript run = lint();
        EXPECT_THAT(run.text, HasSubstr(text));
        EXPECT_EQ(run.status, 1);
    }
};

TEST_F(Layers, ACycleThroughSubfoldersFails) {
    EXPECT_EQ(lint().status, 0);
    write("server/engine/memory/order.cpp", "#include \"../run.h\"\n");
    expect_problem("\n  server/engine/memory/order.cpp includes server/engine/run.h");
}

TEST_F(Layers, OnlyALowerLayerMayBeIncluded) {
    write("server/agent/opencl/layer.cpp", "#include \"server/agent/sycl/images.h\"\n");
    expect_problem("server/agent/opencl may not include server/agent/sycl/images.h");
    write("client/main.cpp", "#include \"server/engine/run.h\"\n");
    expect_problem("client may not include server/engine/run.h");
}

TEST_F(Layers, AnUnlistedFolderFails) {
    write("server/other/other.h", "");
    expect_problem("server/other/other.h: its folder is in none of the layers");
}

TEST_F(Layers, ARecursiveLockFails) {
    write("server/base/lock.h", "std::recursive_mutex lock;\n");
    expect_problem("server/base/lock.h: no lock may be recursive");
}

class UnityGroups : public Workspace {
protected:
    [[nodiscard]] std::string groups_of(const std::string& first, const std::string& second) const {
        write("first.cpp", first);
        write("second.cpp", second);
        return execute(
                   {OFFLOAD_SOURCE_DIR "/scripts/cmake/unity_groups.py", "first.cpp", "second.cpp"})
            .text;
    }

    static std::string unnamed(const std::string& code) {
        return "namespace {\n" + code + "\n} // namespace\n";
    }
};

TEST_F(UnityGroups, FilesThatCouldAffectEachOtherStayApart) {
    EXPECT_EQ(groups_of(unnamed("int count = 0;"), unnamed("int total = 0;")), "0;0");
    EXPECT_EQ(groups_of(unnamed("int count = 0;"), unnamed("std::atomic<int> count;")), "0;1");
    EXPECT_EQ(groups_of(unnamed("void close(int) {}"), "void f() { close(1); }"), "0;1");
    EXPECT_EQ(groups_of(unnamed("struct Entry {};"), "Entry entry;"), "0;1");
    EXPECT_EQ(groups_of("using namespace llvm;\n", "int total;"), "0;1");
    EXPECT_EQ(groups_of("#define WRAP 1\n", "int total = WRAP;"), "0;1");
    EXPECT_EQ(groups_of("#define WRAP 1\n#undef WRAP\n", "#define WRAP 2\n"), "0;0");
}

TEST_F(UnityGroups, APrivateNameMattersOnlyInsideItsNamespace) {
    const auto in = [](const std::string& name, const std::string& code) {
        return "namespace " + name + " {\n" + code + "} // namespace " + name + "\n";
    };
    const std::string defines = unnamed("struct Entry {};");
    const std::string uses = "Entry entry;\n";
    EXPECT_EQ(groups_of(in("a", defines), in("a", defines)), "0;1");
    EXPECT_EQ(groups_of(in("a", defines), in("a::b", uses)), "0;1");
    EXPECT_EQ(groups_of(in("a", defines), in("a::b", defines + uses)), "0;0");
    EXPECT_EQ(groups_of(in("a", defines), in("ab", uses)), "0;0");
    EXPECT_EQ(groups_of(in("a::b", defines), in("a", uses)), "0;0");

    const std::string alias = in("a", unnamed("using Json = json;"));
    EXPECT_EQ(groups_of(alias, alias), "0;0");
    EXPECT_EQ(groups_of(alias, in("a", unnamed("using Json = ordered_json;"))), "0;1");
}

} // namespace
} // namespace offload::test
