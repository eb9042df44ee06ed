#include "client/options.h"
#include "server/base/error.h"

#include <gmock/gmock.h>

namespace offload::client {
namespace {

using testing::ElementsAre;

DebugOptions debug(const Strings& words) {
    return std::get<DebugOptions>(parse_options(words));
}

TEST(Options, AllAfterTheProgramIsTheProgramsOwn) {
    const DebugOptions options =
        debug({"--device=cpu", "./app", "gpu", "--device", "gpu", "-ex", "run"});
    EXPECT_EQ(options.launch.request.device, preflight::DeviceChoice::cpu);
    EXPECT_THAT(options.launch.arguments, ElementsAre("gpu", "--device", "gpu", "-ex", "run"));
}

TEST(Options, GdbsKeepTheirOrderAndValues) {
    const DebugOptions options = debug({"-ex", "-q", "--stop-on", "host", "--batch", "-x", "file",
                                        "--interpreter=mi2", "--args", "-odd"});
    EXPECT_THAT(options.gdb_options,
                ElementsAre("-ex", "-q", "--batch", "-x", "file", "--interpreter=mi2"));
    EXPECT_EQ(options.launch.request.stop_on, preflight::StopChoice::host);
    EXPECT_EQ(options.launch.request.program, "-odd");
}

TEST(Options, SourceDirectoriesAddUp) {
    EXPECT_THAT(
        debug({"--source-dir", "/usr", "--source-dir", "/etc", "app"}).launch.source_directories,
        ElementsAre("/usr", "/etc"));
}

TEST(Options, TheProgramMayBeLeftOutOnlyIfGdbHasOtherWork) {
    EXPECT_THROW(debug({"-q"}), Error);
    EXPECT_TRUE(debug({"--interpreter=mi2"}).launch.request.program.empty());
}

TEST(Options, EveryGdbOptionInTheHelpIsTaken) {
    const std::string help = std::get<Text>(parse_options({"--help"})).text;
    const Strings words = split(help.substr(help.find("usual meaning")));
    int tried = 0;
    for (const std::string& word : words) {
        if (word.starts_with('-')) {
            EXPECT_NO_THROW(debug({word, "value", "app"})) << word;
            ++tried;
        }
    }
    EXPECT_GT(tried, 10);
}

} // namespace
} // namespace offload::client
