// The part of the plugin that needs no gdb.
#include "gdb-plugin/logic/condition.h"
#include "gdb-plugin/logic/gate_index.h"
#include "gdb-plugin/logic/location.h"
#include "gdb-plugin/logic/numbers.h"
#include "gdb-plugin/logic/work_item.h"
#include "server/base/error.h"

#include <bit>
#include <cmath>
#include <gmock/gmock.h>

namespace offload::plugin {
namespace {

using Kind = Scalar::Kind;
using Operation = GateStep::Operation;
using testing::HasSubstr;

/// A kernel's variables, which a gate reads at their offsets from the frame pointer.
struct Frame {
    int32_t i = 0;
    uint32_t u = 0;
    int64_t l = 0;
    float f = 0;
    int8_t c = 0;
};

/// Stands in for gdb. It knows the members of Frame, and decimal literals.
std::optional<Code> resolve(const std::string& operand) {
    const std::map<std::string, std::pair<Scalar, size_t>> variables{
        {"i", {{Kind::signed_integer, 4}, offsetof(Frame, i)}},
        {"u", {{Kind::unsigned_integer, 4}, offsetof(Frame, u)}},
        {"l", {{Kind::signed_integer, 8}, offsetof(Frame, l)}},
        {"f", {{Kind::floating, 4}, offsetof(Frame, f)}},
        {"c", {{Kind::signed_integer, 1}, offsetof(Frame, c)}}};
    if (const auto found = variables.find(operand); found != variables.end()) {
        const auto [type, offset] = found->second;
        return Code{type, {{Operation::frame_address, {}, offset}, {Operation::load, type}}};
    }
    if (contains(operand, ".")) {
        const Scalar type{Kind::floating, 8};
        return Code{type,
                    {{Operation::constant, type, std::bit_cast<uint64_t>(std::stod(operand))}}};
    }
    const Scalar type{Kind::signed_integer, 4};
    const auto number = parse_number(operand);
    return number ? std::optional(Code{type, {{Operation::constant, type, *number}}})
                  : std::nullopt;
}

/// Nothing if the condition is left to gdb.
std::optional<bool> gate_says(const std::string& condition, const Frame& frame) {
    const std::optional<Gate> gate = compile_condition(condition, resolve);
    return gate ? std::optional(evaluate(*gate, reinterpret_cast<uint64_t>(&frame), 0))
                : std::nullopt;
}

// The conditions leave out parentheses and mix signs on purpose.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wparentheses"
#pragma GCC diagnostic ignored "-Wsign-compare"
#define EXPECT_AS_IN_C(condition)                                                                  \
    EXPECT_EQ(gate_says(#condition, frame), static_cast<bool>(condition))

// NOLINTBEGIN
void compare_with_c(const Frame& frame) {
    const auto [i, u, l, f, c] = frame;
    EXPECT_AS_IN_C(i + 2 * 3 == 13);
    EXPECT_AS_IN_C(i - 4 - 3 == 0);
    EXPECT_AS_IN_C(i / 2 * 2 != i);
    EXPECT_AS_IN_C(i % 4 == -3);
    EXPECT_AS_IN_C(i > 0 || u > 0 && l > 0);
    EXPECT_AS_IN_C(i & 2 == 2);
    EXPECT_AS_IN_C((i ^ 5 | 8) >= 10);
    EXPECT_AS_IN_C(u << 1 + 1 == 28);
    EXPECT_AS_IN_C(i >> 1 <= -4);
    EXPECT_AS_IN_C(i < u);
    EXPECT_AS_IN_C(l < u);
    EXPECT_AS_IN_C(u + 1 == 0);
    EXPECT_AS_IN_C(c + c > 127);
    EXPECT_AS_IN_C(!i || ~i == 6 && -i == 7);
    EXPECT_AS_IN_C(f == 0.1);
    EXPECT_AS_IN_C(f * 2 > i);
    EXPECT_AS_IN_C((int)f == -2);
    EXPECT_AS_IN_C((float)i / 2 == 3.5);
    EXPECT_AS_IN_C(f);
}
// NOLINTEND
#pragma GCC diagnostic pop

TEST(CompiledConditions, AgreeWithC) {
    for (const int32_t i : {-7, 0, 6, 7}) {
        for (const uint32_t u : {0U, 7U, UINT32_MAX}) {
            for (const float f : {-2.5F, 0.0F, 0.1F, 4.0F}) {
                SCOPED_TRACE(testing::Message() << "i " << i << ", u " << u << ", f " << f);
                compare_with_c({i, u, i * (int64_t{1} << 33), f, static_cast<int8_t>(i * 18)});
            }
        }
    }
}

TEST(CompiledConditions, LeaveTheRestToGdb) {
    for (const char* condition : {"", "i = 1", "i++ > 0", "--i", "unknown == 1", "(i == 1",
                                  "i == 1)", "f % 2", "i ? 1 : f"}) {
        EXPECT_EQ(gate_says(condition, {}), std::nullopt) << condition;
    }
    EXPECT_EQ(gate_says(join(Strings(Gate::max_steps, "i"), "+"), {}), std::nullopt);
}

TEST(CompiledConditions, AreTrueWhereCHasNoAnswer) {
    EXPECT_EQ(gate_says("1 / i == 5", {.i = 0}), true);
    EXPECT_EQ(gate_says("1 << i == 5", {.i = 32}), true);
    EXPECT_EQ(gate_says("1 << i == 5", {.i = 2}), false);
}

class IndexedGates : public testing::Test {
protected:
    [[nodiscard]] bool skips(uint64_t address, const Frame& frame) const {
        return are_all_false(*index_, address, reinterpret_cast<uint64_t>(&frame), 0);
    }

    std::unique_ptr<GateIndex> index_ = std::make_unique<GateIndex>();
    GateIndexWriter writer_{[this](size_t offset, std::span<const std::byte> bytes) {
        std::ranges::copy(bytes, reinterpret_cast<std::byte*>(index_.get()) + offset);
    }};
};

TEST_F(IndexedGates, SayWhatTheGatesSayOneByOne) {
    std::vector<Gate> gates;
    for (const char* condition :
         {"i == 3", "-2 == i", "i < -1", "i <= -2", "2 < i", "i >= 3 && c", "i != 1", "u > 2",
          "u < 0", "i == 1 || c", "f == 0.0", "f < 0.0", "f >= -0.5", "f > 0.0", "6 / i == 2",
          "(i < 0) == 0", "!(i < 2)", "i < c", "i > 0 ? c == 1 : c == 0"}) {
        gates.push_back(compile_condition(condition, resolve).value());
    }
    uint64_t address = 0;
    for (const Gate& first : gates) {
        for (const Gate& second : gates) {
            ASSERT_TRUE(writer_.add(++address, std::array{first, second}));
            for (int value = -3; value <= 4; ++value) {
                for (const float number : {-1.F, -.5F, -0.F, 0.F, 1.F, NAN, -NAN}) {
                    const Frame frame{value, static_cast<uint32_t>(value), 0, number,
                                      static_cast<int8_t>(number > 0)};
                    const auto at = reinterpret_cast<uint64_t>(&frame);
                    ASSERT_EQ(skips(address, frame),
                              !evaluate(first, at, 0) && !evaluate(second, at, 0))
                        << "pair " << address << " with " << value << " and " << number;
                }
            }
        }
    }
}

TEST_F(IndexedGates, LeaveOtherAddressesToGdb) {
    const std::vector gates(GateIndex::max_tests / 4, compile_condition("i == 1", resolve).value());
    uint64_t address = 1;
    while (writer_.add(address, gates)) {
        EXPECT_TRUE(skips(address++, {}));
    }
    EXPECT_EQ(address, 5U);
    EXPECT_FALSE(skips(address, {}));
    writer_.clear();
    EXPECT_FALSE(skips(1, {}));
}

TEST(WorkItems, OnlyAConditionOnOneWorkItemNamesIt) {
    const Size3 id{5, 0, uint64_t{1} << 40};
    EXPECT_EQ(item_in_condition(condition_for_item(id)), id);
    EXPECT_EQ(item_in_condition(condition_for_item(id) + " || i == 1"), std::nullopt);
    EXPECT_EQ(item_in_condition("$_workitem_global_id[0] == 5"), std::nullopt);
}

TEST(WorkItems, AnIdHasOneToThreeNumbers) {
    EXPECT_EQ(parse_id("5"), (Triple{5, 0, 0}));
    EXPECT_EQ(parse_id("5,2"), (Triple{5, 2, 0}));
    EXPECT_EQ(parse_id("(5, 2, 1)"), (Triple{5, 2, 1}));
    for (const char* text : {"", "x", "-1", "1,2,3,4", "1.5"}) {
        EXPECT_THROW(parse_id(text), Error) << text;
    }
}

TEST(BreakpointLocations, GiveTheirFileAndLine) {
    for (const char* spec : {"a/k.cl:12", "a/k.cl:12 if x::y == 3", "'a/k.cl':12",
                             "-source a/k.cl -line 12", "-source \"a/k.cl\" -line 12"}) {
        EXPECT_EQ(file_in_spec(spec), "a/k.cl") << spec;
        EXPECT_EQ(line_in_spec(spec), 12U) << spec;
    }
    EXPECT_EQ(file_in_spec("space::function"), "");
    EXPECT_EQ(line_in_spec("function if i == 3"), std::nullopt);
}

template <typename Number> Numbers numbers_of(Kind kind, const std::vector<Number>& values) {
    return {{reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Number)},
            {kind, sizeof(Number)}};
}

template <typename Number> std::string text_of(Kind kind, Number value) {
    const Numbers numbers = numbers_of<Number>(kind, {value});
    return numbers.text(numbers.at(0));
}

TEST(BufferNumbers, ArePrintedExactly) {
    EXPECT_EQ(text_of<int8_t>(Kind::signed_integer, -128), "-128");
    EXPECT_EQ(text_of<uint64_t>(Kind::unsigned_integer, UINT64_MAX), "18446744073709551615");
    EXPECT_EQ(text_of<uint16_t>(Kind::floating, 0xc100), "-2.5");
    EXPECT_EQ(text_of(Kind::floating, 0.1F), "0.1");
    EXPECT_EQ(text_of(Kind::floating, 0.1 + 0.2), "0.30000000000000004");
}

TEST(BufferNumbers, HaveARangeWithoutNansAndInfinities) {
    const Numbers::Statistics found =
        numbers_of<float>(Kind::floating, {NAN, 3, -INFINITY, 2, INFINITY, 5}).statistics();
    EXPECT_EQ(found.least, 2);
    EXPECT_EQ(found.most, 5);
    EXPECT_EQ(found.nans, 1U);
    EXPECT_EQ(found.infinities, 2U);
}

TEST(BufferNumbers, HaveRowsInNumPyOnlyIfTheWidthFits) {
    const Numbers numbers = numbers_of<int16_t>(Kind::signed_integer, {1, 2, 3, 4, 5, 6});
    EXPECT_THAT(numbers.npy(3), HasSubstr("'<i2', 'fortran_order': False, 'shape': (2, 3)"));
    EXPECT_THAT(numbers.npy(4), HasSubstr("'shape': (6,)"));
    EXPECT_EQ(numbers.npy(3).substr(128, 4), std::string("\1\0\2\0", 4));
}

} // namespace
} // namespace offload::plugin
