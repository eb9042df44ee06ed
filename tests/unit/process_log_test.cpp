#include "server/results/process_log.h"

#include <gmock/gmock.h>

namespace offload {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;

TEST(ProcessLogs, ANoteKeepsItsKindWhateverItsText) {
    const TemporaryDirectory run("/tmp", "offload-test-");
    ProcessLogWriter writer(run.path(), "app", true);
    writer.add_note("the cause: only a remark");
    writer.add_note("certain", NoteKind::cause);
    writer.add_note("possible", NoteKind::likely_cause);
    writer.add_note("gap", NoteKind::incomplete);
    const ProcessLog log = read_process_log(find_process_logs(run.path()).at(0));
    EXPECT_THAT(log.notes, ElementsAre("the cause: only a remark", "certain", "possible"));
    EXPECT_THAT(log.causes, ElementsAre("certain"));
    EXPECT_THAT(log.likely_causes, ElementsAre("possible"));
    EXPECT_THAT(log.damage, ElementsAre("gap"));
}

TEST(ProcessLogs, NotesWithoutAKindAreStillRead) {
    const TemporaryDirectory run("/tmp", "offload-test-");
    const Path file = run.path() / "process-1.jsonl";
    write_file(file, "{\"note\":\"old\",\"incomplete\":false}\n"
                     "{\"note\":\"gap\",\"incomplete\":true}\n");
    const ProcessLog log = read_process_log(file);
    EXPECT_THAT(log.notes, ElementsAre("old"));
    EXPECT_THAT(log.causes, IsEmpty());
    EXPECT_THAT(log.damage, Contains("gap"));
}

} // namespace
} // namespace offload
