#include "server/base/error.h"
#include "server/contracts/channel.h"
#include "server/contracts/size_limits.h"
#include "server/results/process_log.h"

#include <gmock/gmock.h>
#include <sys/resource.h>

namespace offload {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Limits, AllOfAProgramsSourceCounts) {
    Recipe recipe{.units = {{.text = "x"}, {}}};
    recipe.units[1].headers["a.h"].resize(max_source_bytes - 1);
    EXPECT_NO_THROW(check_size(recipe));
    recipe.units[1].text = "x";
    EXPECT_THAT([&] { check_size(recipe); },
                ThrowsMessage<Error>("its source is over the limit of 64 MiB"));
}

TEST(Limits, SpirvHasItsOwn) {
    Recipe recipe{.units = {{.language = Language::spirv}}};
    recipe.units[0].text.resize(max_spirv_bytes);
    EXPECT_NO_THROW(check_size(recipe));
    recipe.units.push_back({.language = Language::spirv, .text = "x"});
    EXPECT_THAT([&] { check_size(recipe); },
                ThrowsMessage<Error>("its SPIR-V is over the limit of 128 MiB"));
}

TEST(Limits, ALargeMessageIsRefusedBeforeItIsSent) {
    EXPECT_THAT([] { Exchange("/no/socket", std::string(max_message_bytes + 1, '\0')); },
                ThrowsMessage<Error>(HasSubstr("over the limit of 256 MiB")));
}

class FileSizeLimit {
public:
    explicit FileSizeLimit(rlim_t bytes) {
        getrlimit(RLIMIT_FSIZE, &before_);
        const rlimit limit{bytes, before_.rlim_max};
        setrlimit(RLIMIT_FSIZE, &limit);
    }
    FileSizeLimit(const FileSizeLimit&) = delete;
    FileSizeLimit& operator=(const FileSizeLimit&) = delete;
    ~FileSizeLimit() { setrlimit(RLIMIT_FSIZE, &before_); }

private:
    rlimit before_{};
};

TEST(Limits, ARecordThatDoesNotFitIsCountedAndSpoilsNoOther) {
    const TemporaryDirectory run("/tmp", "offload-test-");
    ProcessLogWriter writer(run.path(), "app", true);
    const Path file = find_process_logs(run.path()).at(0);
    writer.add_note("before");
    {
        const FileSizeLimit limit(std::filesystem::file_size(file) + 5);
        writer.add_note("lost");
    }
    writer.add_note("after");
    const ProcessLog log = read_process_log(file);
    EXPECT_THAT(log.notes, ElementsAre("before", "after"));
    EXPECT_EQ(log.counters.lost, 1U);
}

} // namespace
} // namespace offload
