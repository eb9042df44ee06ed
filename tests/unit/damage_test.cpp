// Inputs that once broke a parser. scripts/fuzz looks for more.
#include "client/results/results.h"
#include "server/base/error.h"
#include "server/engine/executor/printf.h"

#include <gmock/gmock.h>

namespace offload {
namespace {

using testing::Contains;
using testing::HasSubstr;

TEST(Damage, DeepNestingInAMessageIsRefused) {
    // Arrays, maps, and arrays and strings of indefinite length.
    for (const char opener : {'\x81', '\xa1', '\x9f', '\x7f'}) {
        EXPECT_THROW(decode<Request>(std::string(1 << 20, opener)), Error);
    }
}

TEST(Damage, AFloatInAMessageIsRefused) {
    // The id becomes 1e300.
    const std::string bytes = replace_all(encode(Notice(ProgramBuilt{.id = 7})), "id\x07",
                                          "id\xfb\x7e\x37\xe4\x3c\x88\x01\x75\x9c");
    EXPECT_THROW(decode<Notice>(bytes), Error);
}

TEST(Damage, AHugeWidthInPrintfIsCopiedAndTakesItsArgument) {
    const std::array numbers{1, 2};
    const std::array<PrintArgument, 2> arguments{{{numbers.data(), 4, 1}, {&numbers[1], 4, 1}}};
    for (const std::string huge : {"%333333335d", "%333333333333331hld", "%.333333335f"}) {
        EXPECT_EQ(engine::format_print(huge + " %3d", arguments), huge + "   2");
    }
}

class DamagedRun : public testing::Test {
protected:
    /// The report's notes, once this field of run.json has that value.
    [[nodiscard]] Strings notes_with(const std::string& field, const std::string& value) const {
        client::write_run(run_.path(), {.command = {"app"}}, {});
        const Path file = run_.path() / "run.json";
        const std::string text = read_file(file);
        // Of two fields with one name, the later counts.
        write_file(file, text.substr(0, text.rfind('}')) + ",\"" + field + "\":" + value + "}");
        return client::read_results(run_.path()).notes;
    }

    // That word in a path is no sign of a later format.
    TemporaryDirectory run_{"/tmp", "offload-test-newer-"};
};

TEST_F(DamagedRun, OddValuesAreCalledDamage) {
    const auto says_damaged = Contains(HasSubstr("run.json is damaged"));
    EXPECT_THAT(notes_with("sample_groups", "3"), Not(says_damaged));
    EXPECT_THAT(notes_with("sample_groups", "-1e300"), says_damaged);
    EXPECT_THAT(notes_with("command", "null"), says_damaged);
    EXPECT_THAT(notes_with("schema", "\"\""), says_damaged);
}

TEST_F(DamagedRun, ALogsOddVersionIsNoLaterFormat) {
    write_file(run_.path() / "process-1.jsonl", "{\"schema\":\"\"}\n{\"note\":\"kept\"}\n");
    EXPECT_THAT(client::read_results(run_.path()).notes, Contains("kept"));
}

} // namespace
} // namespace offload
