// `gdb-offload access`, on kernels whose answers follow from their indices.
#include "tests/support/checker.h"

#include <nlohmann/json.hpp>
#include <pugixml.hpp>

namespace offload::test {
namespace {

using Json = nlohmann::json;

class Access : public Checker {
protected:
    void analyse(const Strings& program, const Strings& options = {}) {
        Strings words{"access", "--format", "json", "--output", "report.json"};
        words.insert(words.end(), options.begin(), options.end());
        words.insert(words.end(), {"--", built(program[0])});
        words.insert(words.end(), program.begin() + 1, program.end());
        run_ = offload(words);
        report_ = Json::parse(read_file(path("report.json")));
    }

    void analyse_kernel(const std::string& kernel, const std::string& global,
                        const std::string& local, const Strings& options = {}) {
        analyse({"run_kernel", "-g", global, "-l", local, kernel, file_}, options);
    }

    /// The `index`th from the left, among the line's accesses of that kind.
    [[nodiscard]] Json site(const std::string& marker, const std::string& access,
                            size_t index = 0) const {
        std::map<int, Json> found;
        for (const Json& each : report_.at("sites")) {
            if (each.at("line") == line_of(file_, marker) && each.at("access") == access) {
                found[each.at("column")] = each;
            }
        }
        return index < found.size() ? std::next(found.begin(), static_cast<int>(index))->second
                                    : throw std::out_of_range("no " + access + " at " + marker);
    }

    /// As in "constant 32 / unit 1 / 4096": both strides, and the footprint.
    [[nodiscard]] static std::string outline(const Json& site) {
        std::string text;
        for (const Json& strides : {site.at("across_items"), site.at("across_iterations")}) {
            text += strides.is_null() ? "none / "
                                      : strides.at("class").get<std::string>() + " " +
                                            strides.at("stride").dump() + " / ";
        }
        return text + site.at("footprint_bytes").dump();
    }

    std::string file_ = "patterns.cl";
    Transcript run_;
    Json report_;
};

TEST_F(Access, ANaiveTranspose) {
    analyse_kernel("naive_transpose", "32,32", "32,4");
    const Json write = site("naive", "write");
    EXPECT_EQ(outline(write), "constant 32 / none / 4096");
    EXPECT_EQ(write.at("cache_line_use"), 4.0 / 64);
    EXPECT_EQ(write.at("wasted_bytes"), 1024 * 60);
    EXPECT_EQ(write.at("pattern"), "transposed");
    EXPECT_EQ(write.at("buffer"), "data");
    EXPECT_EQ(write.at("id"), "A1");
    const Json read = site("naive", "read");
    EXPECT_EQ(outline(read), "unit 1 / none / 4096");
    EXPECT_EQ(read.at("cache_line_use"), 1);
    EXPECT_EQ(read.at("advice"), "");
    EXPECT_EQ(read.at("count"), 1024);
    EXPECT_EQ(read.at("element_bytes"), 4);
    EXPECT_EQ(read.at("across_items").at("shares").at("unit"), 1);
    EXPECT_EQ(report_.at("launches").at("checked"), 1);
    EXPECT_EQ(run_.status, 0);
}

TEST_F(Access, ATiledTranspose) {
    analyse_kernel("tiled_transpose", "32,32", "32,32");
    EXPECT_EQ(site("tile_out", "write").at("wasted_bytes"), 0);
    EXPECT_EQ(site("tile_in", "write").at("bank_conflicts").at("worst_ways"), 1);
    const Json column = site("tile_out", "read");
    EXPECT_EQ(column.at("buffer"), "tile");
    EXPECT_EQ(column.at("memory"), "local");
    EXPECT_EQ(column.at("bank_conflicts").at("average_ways"), 32);
    EXPECT_EQ(column.at("pattern"), "bank-conflict");
}

TEST_F(Access, SyclAccessorsAndUsm) {
    REQUIRE_SYCL();
    use_intel_runtime();
    file_ = "transform.cpp";
    analyse({"transform"});
    EXPECT_THAT(run_.text, HasSubstr("results 155 60 30"));
    EXPECT_EQ(outline(site("load", "read")), "unit 1 / none / 32");
    EXPECT_EQ(site("load", "read").at("buffer"), "in");
    EXPECT_EQ(site("mine", "read").at("buffer"), "data");
    EXPECT_EQ(outline(site("mirror", "read")), "constant -1 / none / 16");
    EXPECT_EQ(site("mirror", "read").at("memory"), "local");
    EXPECT_EQ(report_.at("sites").size(), 8U);
}

TEST_F(Access, ALoopIsSelected) {
    analyse_kernel("product", "32,32", "32,2", {"--select", at(file_, "product_loop")});
    EXPECT_EQ(report_.at("sites").size(), 2U);
    EXPECT_EQ(outline(site("right", "read")), "unit 1 / constant 32 / 4096");
    analyse_kernel("loops", "64", "64", {"--select", at(file_, "nested")});
    EXPECT_EQ(report_.at("sites").size(), 1U);
    analyse_kernel("gather", "64", "64", {"--select", at(file_, "nested")});
    EXPECT_THAT(run_.text, HasSubstr("no launch matched"));
    EXPECT_EQ(run_.status, 16);
    EXPECT_EQ(offload({"access", "--select", "patterns.cl", "--", "true"}).status, 1);
}

TEST_F(Access, SampledFiguresAreMarkedAndScaled) {
    analyse_kernel("naive_transpose", "32,32", "32,1", {"--sample-groups", "4"});
    const Json write = site("naive", "write");
    EXPECT_EQ(outline(write), "constant 32 / none / 512");
    EXPECT_EQ(write.at("wasted_bytes"), 1024 * 60);
    EXPECT_EQ(write.at("sampled"), true);
    EXPECT_THAT(offload({"report"}).text, HasSubstr("footprint at least 512 bytes (sampled"));
}

TEST_F(Access, TheProgramsResultsAreTheSame) {
    const Strings program{"reduce", "twice"};
    for (const Strings& options : {Strings{}, Strings{"--sample-groups", "1"}}) {
        analyse(program, options);
        EXPECT_EQ(run_.count("sums: 2584 2784"), 2U);
    }
}

TEST_F(Access, EachFormatIsMadeFromTheResultsAlone) {
    analyse_kernel("naive_transpose", "32,32", "32,4");
    std::filesystem::remove(path(file_));
    EXPECT_THAT(offload({"report"}).text, HasSubstr("A1 write of data: " + at(file_, "naive")));
    EXPECT_THAT(offload({"report", "--format", "csv"}).text,
                HasSubstr(",4096,constant,32,,,0.0625,,65536,61440,false,transposed,"));
    ASSERT_EQ(offload({"report", "--format", "xml", "--output", "r.xml"}).status, 0);
    pugi::xml_document xml;
    ASSERT_TRUE(xml.load_file(path("r.xml").c_str()));
    EXPECT_EQ(xml.select_node("/access/sites/site/across_items/@stride").attribute().as_int(), 32);
    const std::string page = offload({"report", "--format", "html"}).text;
    EXPECT_THAT(page, HasSubstr("One request by 32 work-items: 32 cache lines"));
    EXPECT_THAT(page, HasSubstr("__kernel void naive_transpose"));
    EXPECT_THAT(offload({"report", "--format", "sarif"}).text, HasSubstr("SARIF is for findings"));
}

TEST_F(Access, DamagedMeasuresAreLeftOutAndSaid) {
    analyse_kernel("product", "32,32", "32,2");
    for (const Path& file : list_directory(path("gdb-offload-results/run-001"))) {
        if (file.extension() == ".measures") {
            write_file(file, "!" + read_file(file).substr(1));
        }
    }
    const Transcript run = offload({"report"});
    EXPECT_THAT(run.text, HasSubstr("2 sites"));
    EXPECT_THAT(run.text, HasSubstr("damaged"));
    EXPECT_EQ(run.status, 16);
}

} // namespace
} // namespace offload::test
