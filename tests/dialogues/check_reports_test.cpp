#include "tests/support/checker.h"

#include <nlohmann/json.hpp>
#include <pugixml.hpp>

namespace offload::test {
namespace {

using Json = nlohmann::json;

constexpr const char* hostile = "out[get_global_id(0) + 4096] = 1; // </script><img src=x "
                                "onerror=alert(1)> ]]> \"q\", \x1b[2J \xff";

class Reports : public Checker {
protected:
    [[nodiscard]] int check_hostile() const {
        write("a <b>.cl", std::string("kernel void k(global int* out) {\n") + hostile + "\n}\n");
        return check({"run_kernel", "k", "a <b>.cl"}).status;
    }
    [[nodiscard]] std::string report(const std::string& format) const {
        EXPECT_EQ(offload({"report", "--format", format, "--output", "out"}).status & 8, 8);
        return read_file(path("out"));
    }
    [[nodiscard]] Path log() const {
        const std::vector<Path> files = list_directory(path("gdb-offload-results/run-001"));
        return *std::ranges::find(files, ".jsonl", &Path::extension);
    }
};

TEST_F(Reports, SayTheSameInEveryFormatAndKeepTextAsText) {
    ASSERT_EQ(check_hostile(), 8);
    const std::string text = report("text");
    EXPECT_THAT(text, HasSubstr("P1 out-of-bounds: a <b>.cl:2, kernel k, launch 1\n  work-item "
                                "(0,0,0) wrote out[4096]"));
    EXPECT_THAT(text, HasSubstr("It happened 4 times."));
    EXPECT_THAT(text, Not(HasSubstr("\x1b")));

    const Json finding = Json::parse(report("json")).at("findings").at(0);
    EXPECT_EQ(finding.at("id"), "P1");
    EXPECT_EQ(finding.at("count"), 4);
    EXPECT_EQ(finding.at("locations").at(0).at("work_item"), Json::array({0, 0, 0}));
    EXPECT_EQ(finding.at("buffer"),
              (Json{{"name", "out"}, {"size", 16384}, {"offset", 16384}, {"index", 4096}}));

    const Json sarif = Json::parse(report("sarif"));
    EXPECT_EQ(sarif.at("version"), "2.1.0");
    const Json place =
        sarif.at("runs").at(0).at("results").at(0).at("locations").at(0).at("physicalLocation");
    EXPECT_EQ(place.at("artifactLocation").at("uri"), "a%20%3Cb%3E.cl");
    EXPECT_EQ(place.at("region").at("startLine"), 2);

    pugi::xml_document xml;
    ASSERT_TRUE(xml.load_string(report("xml").c_str()));
    EXPECT_THAT(xml.select_node("/check/findings/finding[@kind='out-of-bounds']/location[@line=2]")
                    .node()
                    .text()
                    .get(),
                HasSubstr("</script><img"));

    const Strings rows = split(report("csv"), "\r\n");
    ASSERT_EQ(rows.size(), 2U);
    EXPECT_THAT(rows[1], testing::StartsWith("P1,out-of-bounds,new,4,"));
    EXPECT_THAT(rows[1], HasSubstr("\"\"q\"\", "));

    const std::string html = report("html");
    EXPECT_THAT(html, HasSubstr("&lt;/script&gt;&lt;img"));
    EXPECT_THAT(html, Not(HasSubstr("<img")));
    EXPECT_THAT(html, Not(HasSubstr("http:")));
}

TEST_F(Reports, SuppressionsOutlastEditsThatMoveTheLine) {
    const Strings program = kernels("memory.cl", true, {"past_the_end", "zero_divisor"});
    ASSERT_EQ(check(program).status, 8);
    ASSERT_EQ(offload({"suppress", "--output", "quiet.txt", "P1"}).status, 0);
    write("memory.cl", "\n\n" + read_file(path("memory.cl")));
    const Report rest = report_on(program, {"--suppressions", "quiet.txt"});
    ASSERT_EQ(rest.findings.size(), 1U);
    EXPECT_EQ(rest.findings[0].kind, "division-by-zero");

    ASSERT_EQ(offload({"suppress", "--output", "quiet.txt"}).status, 0);
    const Transcript quiet = check(program, {"--suppressions", "quiet.txt"});
    EXPECT_THAT(quiet.text, HasSubstr("No findings, and 2 suppressed."));
    EXPECT_EQ(quiet.status, 0);
}

TEST_F(Reports, ABaselineLeavesOnlyNewFindings) {
    ASSERT_EQ(
        report_on(kernels("memory.cl", true, {"past_the_end"}), {"--result-dir", "before"}).status,
        8);
    std::filesystem::rename(path("report.json"), path("before.json"));
    write("memory.cl", "\n\n" + read_file(path("memory.cl")));
    for (const char* baseline : {"before", "before.json"}) {
        EXPECT_EQ(
            check(kernels("memory.cl", true, {"past_the_end"}), {"--baseline", baseline}).status,
            0);
        const Report more = report_on(kernels("memory.cl", true, {"past_the_end", "zero_lane"}),
                                      {"--baseline", baseline});
        ASSERT_EQ(more.findings.size(), 1U);
        EXPECT_EQ(more.findings[0].kernel, "zero_lane");
    }
}

TEST_F(Reports, ANewRunKeepsTheOldOne) {
    ASSERT_EQ(check(kernels("memory.cl", true, {"past_the_end"})).status, 8);
    ASSERT_EQ(check(kernels("memory.cl", false, {"past_the_end"})).status, 0);
    EXPECT_EQ(offload({"report"}).status, 0);
    EXPECT_EQ(offload({"report", "--result-dir", "gdb-offload-results/run-001"}).status, 8);
}

TEST_F(Reports, SurviveKillNine) {
    write("spin.cl", "kernel void k(global int* out) {\nout[-1] = 1;\nprintf(\"ready\\n\");\nfor "
                     "(;;) { out[0] += 1; }\n}\n");
    write("kill.sh", "\"$1\" check -- \"$2\" k spin.cl > said & until grep -q ready said; do sleep "
                     "0.1; done; kill -9 $!\n");
    ASSERT_EQ(execute({"sh", "kill.sh", built("gdb-offload"), built("run_kernel")}).status, 0);
    const Transcript run = execute({built("gdb-offload"), "report"});
    EXPECT_THAT(run.text, HasSubstr("P1 out-of-bounds: spin.cl:2"));
    EXPECT_THAT(run.text, HasSubstr("did not finish a launch of k"));
    EXPECT_EQ(run.status, 8 + 16);
}

TEST_F(Reports, ReadWhatIsLeftOfADamagedLog) {
    ASSERT_EQ(check(kernels("memory.cl", true, {"past_the_end", "zero_lane"})).status, 8);
    std::filesystem::resize_file(log(), std::filesystem::file_size(log()) - 20);
    const Transcript run = offload({"report"});
    EXPECT_THAT(run.text, HasSubstr("P1 out-of-bounds"));
    EXPECT_THAT(run.text, HasSubstr("has 1 damaged line"));
    EXPECT_EQ(run.status, 8 + 16);

    write_file(log(), "{\"schema\": 2}\n");
    EXPECT_THAT(offload({"report"}).text, HasSubstr("written by a newer gdb-offload"));
}

TEST_F(Reports, OpenAResultDirectoryOfFormatOne) {
    const Transcript run =
        offload({"report", "--result-dir", Path(OFFLOAD_SOURCE_DIR) / "tests/formats/results-1"});
    EXPECT_THAT(run.text, HasSubstr("P1 out-of-bounds: /src/sum.cl:2, kernel sum, launch 1"));
    EXPECT_THAT(run.text, HasSubstr("It happened 4 times."));
    EXPECT_THAT(run.text,
                HasSubstr("1 finding, and 1 suppressed. 1 launch was checked, 0 skipped."));
    EXPECT_EQ(run.status, 8);
}

TEST_F(Reports, BadRequestsCostNoRun) {
    write("wrong.txt", "# fine\nout-of-bound\n");
    const std::vector<std::pair<Strings, std::string>> requests{
        {{"--suppressions", "wrong.txt"}, "wrong.txt:2: \"out-of-bound\" is no kind of finding"},
        {{"--suppressions", "missing.txt"}, "missing.txt"},
        {{"--baseline", "nowhere"}, "there are no results in nowhere"},
        {{"--baseline", "wrong.txt"}, "neither a result directory nor a report"},
        {{"--output", "no/such/place"}, "cannot write no/such/place"},
        {{"--result-dir", "wrong.txt/below"}, "cannot keep results in"},
        {{"--format", "pdf"}, "--format"},
        {{"--launch-skip", "-1"}, "--launch-skip"},
        {{"-collect", "mi4"}, "-collect takes"},
        {{"--stop-on", "device"}, "checked on the host"}};
    for (const auto& [options, complaint] : requests) {
        const Transcript run = check({"/bin/echo", "ran"}, options);
        EXPECT_THAT(run.text, HasSubstr(complaint));
        EXPECT_THAT(run.text, Not(HasSubstr("ran\n")));
        EXPECT_EQ(run.status, 1);
    }
}

} // namespace
} // namespace offload::test
