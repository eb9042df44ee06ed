// The measures of accesses, in kernels whose answers follow from their indices.
#include "client/patterns/advice.h"
#include "tests/unit/kernel_files.h"

#include <fmt/core.h>

namespace offload::engine {
namespace {

using client::advise;
using client::line_use;
using testing::StartsWith;
using enum AccessKind;

/// As in "constant 32 / unit 1 / 4096": both strides, and the footprint.
std::string outline(const Pattern& pattern) {
    const Measures& measures = pattern.measures;
    std::string text;
    for (const Strides& strides : {measures.across_items, measures.across_iterations}) {
        const std::optional<double> stride = client::stride_of(strides, pattern);
        text += strides.total() == 0 ? "none" : name_of(strides.commonest());
        text += strides.total() != 0 && stride ? fmt::format(" {} / ", *stride) : " / ";
    }
    return text + std::to_string(measures.footprint);
}

class Patterns : public testing::Test {
protected:
    void trace(const std::string& kernel, const Size3& global, const Size3& local) {
        std::vector<Ints> buffers{Ints(4096)};
        Launch launch = launch_of(program_, kernel, 1, 1, buffers);
        launch.range = {global[1] > 1 ? 2U : 1U, global, local};
        bench_.run(launch, buffers);
    }

    /// The `index`th from the left, among the marked line's accesses of that kind.
    [[nodiscard]] Pattern site(const std::string& marker, AccessKind kind, size_t index = 0) const {
        const int line = test::line_of("patterns.cl", marker);
        std::vector<Pattern> found;
        std::ranges::copy_if(
            bench_.reports.patterns, std::back_inserter(found), [&](const Pattern& each) {
                return std::cmp_equal(each.location.place.line, line) && each.kind == kind;
            });
        std::ranges::sort(found, {}, &Pattern::column);
        return found.at(index);
    }

    std::shared_ptr<const Recipe> program_ = recipe_of_file("patterns.cl", "-DPADDING=1");
    Bench bench_{{.traces = true}};
};

TEST_F(Patterns, OfTransposes) {
    // Neighbours are those in dimension 0, whatever the shape of the work-group.
    for (const Size3& local : {Size3{4, 8, 1}, Size3{1, 16, 1}, Size3{1, 1, 1}}) {
        SCOPED_TRACE(format_id(local));
        trace("naive_transpose", {32, 32, 1}, local);
        EXPECT_EQ(outline(site("naive", write)), "constant 32 / none / 4096");
        EXPECT_EQ(site("naive", read).measures.across_items.share(StrideClass::unit), 1);
    }
    trace("tiled_transpose", {32, 32, 1}, {32, 32, 1});
    EXPECT_EQ(outline(site("tile_out", read)), "constant 33 / none / 4096");
    EXPECT_EQ(site("tile_out", read).measures.worst_ways, 1U);
}

TEST_F(Patterns, OfLoops) {
    trace("product", {32, 32, 1}, {32, 2, 1});
    EXPECT_EQ(outline(site("left", read)), "uniform 0 / unit 1 / 4096");
    EXPECT_EQ(site("left", read).measures.wasted, 0U);
    EXPECT_EQ(outline(site("right", read)), "unit 1 / constant 32 / 4096");
    EXPECT_EQ(site("right", read).measures.accesses, 32U * 32 * 32);
    EXPECT_EQ(bench_.reports.patterns.size(), 3U);

    trace("loops", {64, 1, 1}, {64, 1, 1});
    EXPECT_EQ(outline(site("reversed", read)), "constant 16 / constant -1 / 4096");
    const Pattern nested = site("nested", read);
    EXPECT_THAT(outline(nested), StartsWith("unit 1 / constant 192 /"));
    EXPECT_EQ(nested.measures.across_items.share(StrideClass::unit), 1);
    EXPECT_EQ(nested.measures.across_iterations.share(StrideClass::constant), 1);
    const Pattern lengthy = site("long", read);
    EXPECT_EQ(outline(lengthy), "uniform 0 / unit 1 / 16384");
    EXPECT_EQ(lengthy.measures.accesses, 640000U);
    EXPECT_EQ(lengthy.measures.across_iterations.share(StrideClass::constant), 2.0 / 9999);
    EXPECT_EQ(outline(site("backwards", write)), "constant -1 / none / 256");
    EXPECT_EQ(line_use(site("backwards", write).measures), 1);
    EXPECT_EQ(site("backwards", read).measures.across_items.share(StrideClass::unit), 14.0 / 62);
}

TEST_F(Patterns, OfStructsAndGathers) {
    trace("structs", {256, 1, 1}, {64, 1, 1});
    const Pattern member = site("member", read);
    EXPECT_EQ(outline(member), "constant 4 / none / 1024");
    EXPECT_EQ(line_use(member.measures), 0.25);
    EXPECT_EQ(advise(member).pattern, "array-of-structs");
    EXPECT_EQ(outline(site("whole", read)), "unit 1 / none / 4096");
    for (const AccessKind kind : {read, write}) {
        EXPECT_EQ(outline(site("vector", kind)), "unit 1 / none / 3072");
        EXPECT_EQ(site("vector", kind).bytes, 12U);
    }

    trace("gather", {1024, 1, 1}, {64, 1, 1});
    EXPECT_THAT(outline(site("gather", read, 0)), StartsWith("irregular /"));
    EXPECT_EQ(advise(site("gather", read, 0)).pattern, "gather");
    EXPECT_EQ(outline(site("gather", read, 1)), "unit 1 / none / 4096");
    EXPECT_EQ(site("gather", read, 2).buffer, "weights");
    EXPECT_EQ(site("gather", read, 2).space, MemorySpace::constant);
    EXPECT_EQ(advise(site("atomic", atomic)).pattern, "contention");
}

} // namespace
} // namespace offload::engine
