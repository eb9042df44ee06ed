#include "server/engine/executor/collectives.h"

#include <gmock/gmock.h>

#include <cmath>

namespace offload::engine {
namespace {

using testing::ElementsAre;

/// Each member's spare value is its own plus 100.
template <typename Number>
std::vector<Number> resolve(CollectiveCall call, const std::vector<Number>& values,
                            uint64_t operand = 0) {
    call.element_bytes = call.bytes = sizeof(Number);
    std::vector<std::array<Number, 2>> slots(values.size());
    std::vector<Contribution> members;
    for (size_t at = 0; at < values.size(); ++at) {
        slots[at] = {values[at], static_cast<Number>(values[at] + 100)};
        members.push_back({reinterpret_cast<std::byte*>(slots[at].data()), operand});
    }
    resolve_collective(call, members, values.size());
    std::vector<Number> results;
    std::ranges::transform(slots, std::back_inserter(results),
                           [](const auto& slot) { return slot[0]; });
    return results;
}

TEST(Collectives, ExclusiveScansStartFromTheIdentity) {
    const CollectiveCall least{.operation = Collective::exclusive_scan, .combiner = Combiner::min};
    EXPECT_THAT(resolve<int32_t>(least, {5, -2, 7}), ElementsAre(INT32_MAX, 5, -2));
    const CollectiveCall most{.operation = Collective::exclusive_scan,
                              .combiner = Combiner::max,
                              .arithmetic = Arithmetic::floating};
    EXPECT_THAT(resolve<float>(most, {-5, -2, 7}), ElementsAre(-INFINITY, -5, -2));
}

TEST(Collectives, SignMattersAndSumsWrap) {
    CollectiveCall call{.operation = Collective::reduce, .combiner = Combiner::max};
    EXPECT_THAT(resolve<int8_t>(call, {-1, 3}), ElementsAre(3, 3));
    call.arithmetic = Arithmetic::unsigned_integer;
    EXPECT_THAT(resolve<uint8_t>(call, {255, 3}), ElementsAre(255, 255));
    EXPECT_THAT(resolve<int8_t>({.operation = Collective::inclusive_scan}, {100, 100}),
                ElementsAre(100, -56));
}

TEST(Collectives, ShufflesPastTheEdgeTakeTheSpareOrKeepTheirOwn) {
    EXPECT_THAT(
        resolve<int32_t>({.operation = Collective::shuffle_down, .has_spare = 1}, {1, 2, 3}, 1),
        ElementsAre(2, 3, 101));
    EXPECT_THAT(
        resolve<int32_t>({.operation = Collective::shuffle_up, .has_spare = 1}, {1, 2, 3}, 1),
        ElementsAre(103, 1, 2));
    EXPECT_THAT(resolve<int32_t>({.operation = Collective::shuffle_up}, {1, 2, 3}, 1),
                ElementsAre(1, 1, 2));
}

} // namespace
} // namespace offload::engine
