#include "client/gdb_options.h"
#include "client/options.h"
#include "gdb-plugin/logic/location.h"
#include "server/base/error.h"

#include <elf.h>
#include <gmock/gmock.h>
#include <unistd.h>

namespace offload::client {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

DebugOptions parsed_for_gdb(const Strings& words) {
    return std::get<DebugOptions>(parse_options(words));
}

TEST(GdbOptions, EverySpellingOfAnOptionIsFound) {
    for (const char* word : {"-p", "--p", "-pid", "--pid=7", "-pi"}) {
        EXPECT_EQ(find_gdb_option(word).value_or(GdbOption{}).name, "pid") << word;
    }
    EXPECT_EQ(find_gdb_option("-c")->name, "core");
    EXPECT_EQ(find_gdb_option("--batch")->name, "batch");
    EXPECT_EQ(find_gdb_option("-int=mi")->name, "interpreter");
    EXPECT_FALSE(find_gdb_option("-read"));
    EXPECT_FALSE(find_gdb_option("pid"));
    EXPECT_FALSE(has_gdb_option({"-ex", "-p"}, "pid"));
    EXPECT_THAT(parsed_for_gdb({"--pid=7", "-readnow"}).gdb_options,
                ElementsAre("--pid=7", "-readnow"));
    EXPECT_THROW(parsed_for_gdb({"-p"}), Error);
}

TEST(GdbOptions, TheLastDirectoryWinsAndEarlyFilesAreReadBeforeIt) {
    Strings options{"--cd=one", "-ix", "early", "-x", "late", "-cd", "two"};
    EXPECT_EQ(take_gdb_directory(options), "two");
    EXPECT_THAT(options,
                ElementsAre("-init-command", (std::filesystem::current_path() / "early").string(),
                            "-x", "late"));
}

TEST(GdbOptions, OnlyACoreFileOrTheProgramsOwnProcessMayFollowIt) {
    const TemporaryDirectory folder(std::filesystem::temp_directory_path(), "cores-");
    const Elf64_Ehdr header{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3}, .e_type = ET_CORE};
    const std::string core = folder.path() / "dump";
    write_file(core, {reinterpret_cast<const char*>(&header), sizeof header});
    const std::string self = "/proc/self/exe";
    const std::string id = std::to_string(getpid());

    const DebugOptions with_core = parsed_for_gdb({"-q", "app", core, "-ex", "bt"});
    EXPECT_THAT(with_core.gdb_options, ElementsAre("-q", "-core", core, "-ex", "bt"));
    EXPECT_EQ(with_core.launch.request.program, "app");
    EXPECT_THAT(with_core.launch.arguments, IsEmpty());
    EXPECT_THAT(parsed_for_gdb({self, id}).gdb_options, ElementsAre("-pid", id));
    EXPECT_THAT(parsed_for_gdb({self, "-p", id}).gdb_options, ElementsAre("-p", id));

    EXPECT_THAT(parsed_for_gdb({"--args", "app", core}).launch.arguments, ElementsAre(core));
    EXPECT_THAT(parsed_for_gdb({"/bin/sh", id}).launch.arguments, ElementsAre(id));
    EXPECT_THAT(parsed_for_gdb({"app", self}).launch.arguments, ElementsAre(self));
    EXPECT_THAT(parsed_for_gdb({"app", "-c", "5"}).launch.arguments, ElementsAre("-c", "5"));
}

TEST(BreakpointLocations, AThreadIsNotTakenForTheLine) {
    EXPECT_EQ(plugin::line_in_spec("k.cl:12 thread 2 if x == 3"), 12U);
}

TEST(BreakpointLocations, LinesInsideRawStringsAreKnown) {
    const std::string source = "// R\"(\r\n"
                               "int n = 1'000; auto s = \"R\\\"(\";\r\n"
                               "auto k = R\"cl(\r\n"
                               "  puts(\")\");\r\n"
                               ")cl\";\r\n"
                               "int after;\r\n";
    std::vector<int> inside;
    for (int line = 1; line < 9; ++line) {
        if (plugin::begins_in_raw_string(source, line)) {
            inside.push_back(line);
        }
    }
    EXPECT_THAT(inside, ElementsAre(4, 5));
}

} // namespace
} // namespace offload::client
