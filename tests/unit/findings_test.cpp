#include "server/base/files.h"
#include "server/contracts/finding.h"

#include <gmock/gmock.h>

namespace offload {
namespace {

constexpr std::array all_kinds{
#define OFFLOAD_FINDING_KIND(identifier, ...) FindingKind::identifier,
#include "server/contracts/finding_kinds.def"
#undef OFFLOAD_FINDING_KIND
};

TEST(FindingKinds, EachHasItsOwnNameAndIsInTheManual) {
    const std::string manual = read_file(Path(__FILE__).parent_path() / "../../docs/checking.md");
    for (const FindingKind kind : all_kinds) {
        const std::string name = about(kind).name;
        EXPECT_EQ(kind_named(name), kind) << name;
        EXPECT_TRUE(contains(manual, "| `" + name + "` |")) << name;
    }
}

} // namespace
} // namespace offload
