// The logic behind built-ins, SYCL's methods and gates that read memory.
#include "gdb-plugin/logic/built_ins.h"
#include "gdb-plugin/logic/condition.h"
#include "gdb-plugin/logic/elements.h"
#include "gdb-plugin/logic/sycl_types.h"
#include "server/base/error.h"
#include "server/contracts/expression_built_ins.h"

#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <sys/mman.h>

namespace offload::plugin {
namespace {

using testing::ElementsAre;

constexpr Scalar float_type{Scalar::Kind::floating, 4};

Code checked_read(const void* address, Scalar type) {
    return followed_by(constant(size_type, reinterpret_cast<uintptr_t>(address)),
                       GateStep::Operation::checked_load, type);
}

TEST(BuiltInsInExpressions, EachListedNameIsComputed) {
    const std::string names =
        std::string(expressions::on_numbers) + " " + std::string(expressions::on_bits);
    for (const std::string& name : split(names)) {
        int answers = 0;
        for (const Scalar type : {int_type, size_type, float_type}) {
            for (size_t count = 1; count <= 3; ++count) {
                try {
                    call_built_in(name, std::vector<Lanes>(count, {type, {1}}));
                    ++answers;
                } catch (const Error&) { // NOLINT(bugprone-empty-catch): another overload may fit.
                }
            }
        }
        EXPECT_GT(answers, 0) << name;
    }
}

TEST(BuiltInsInExpressions, ResultsHaveTheLanguagesTypes) {
    const Lanes vector{float_type, {1, NAN}, Lanes::Shape::vector};
    const Lanes lowest{int_type, {INT32_MIN}};
    EXPECT_THAT(call_built_in("isnan", {vector}).values, ElementsAre(0, -1));
    EXPECT_THAT(call_built_in("fmin", {vector, {int_type, {0}}}).values, ElementsAre(0, 0));
    EXPECT_TRUE(call_built_in("sycl::isnan", {{float_type, {NAN}}}).is_bool);
    EXPECT_THAT(call_built_in("abs", {lowest}).values, ElementsAre(2147483648));
    EXPECT_THAT(call_built_in("any", {{int_type, {1, 0}, Lanes::Shape::vector}}).values,
                ElementsAre(0));
    EXPECT_THAT(call_built_in("clz", {{{Scalar::Kind::unsigned_integer, 1}, {0}}}).values,
                ElementsAre(8));
    EXPECT_THAT(call_built_in("sqrt", {{float_type, {2}}}).values, ElementsAre(std::sqrt(2.0F)));
    EXPECT_THROW(call_built_in("dot", {vector, {float_type, {1, 2, 3}, Lanes::Shape::vector}}),
                 Error);
}

TEST(GateMemory, AnUnreadableAddressIsLeftToGdb) {
    auto* pages = static_cast<char*>(
        mmap(nullptr, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    mprotect(pages + 4096, 4096, PROT_NONE);
    pages[4092] = 7;
    const auto read = [](const void* address) {
        return compute(checked_read(address, int_type).steps, 0, 0);
    };
    forget_readable_pages();
    EXPECT_EQ(read(pages + 4092), 7U);
    EXPECT_EQ(read(pages + 4093), std::nullopt);
    EXPECT_EQ(read(nullptr), std::nullopt);
    EXPECT_EQ(read(reinterpret_cast<const void*>(~uintptr_t{1})), std::nullopt);
    EXPECT_EQ(
        compute(binary("&&", constant(int_type, 0), checked_read(nullptr, int_type)).steps, 0, 0),
        0U);
    munmap(pages, 8192);
    forget_readable_pages();
    EXPECT_EQ(read(pages + 4092), std::nullopt);
}

TEST(GateMemory, EveryHalfHasItsValue) {
    for (uint32_t bits = 0; bits <= UINT16_MAX; ++bits) {
        const auto got = std::bit_cast<double>(value_of(
            followed_by(constant(size_type, bits), GateStep::Operation::from_half, half_type)));
        const double wanted =
            static_cast<float>(std::bit_cast<_Float16>(static_cast<uint16_t>(bits)));
        ASSERT_TRUE(got == wanted || (std::isnan(got) && std::isnan(wanted))) << bits;
    }
}

TEST(GateParts, OnlyTheFirstPartsOfAConjunctionAreCompiled) {
    const auto says = [](const std::string& condition) -> std::optional<bool> {
        const auto gate = compile_first_parts(condition, [](const std::string& operand) {
            const std::optional<uint64_t> number = parse_number(operand);
            return number ? std::optional(constant(int_type, *number)) : std::nullopt;
        });
        return gate ? std::optional(evaluate(*gate, 0, 0)) : std::nullopt;
    };
    EXPECT_EQ(says("1 && 0 && f(1, 2)"), false);
    EXPECT_EQ(says("1 && (0 || 1) && f(1) && 0"), true);
    EXPECT_EQ(says("1 && 0 + f(1)"), true);
    for (const char* condition :
         {"f(1) && 0", "0 && f(1) || 1", "0 && f(1) ? 1 : 1", "0 && f(1), 1"}) {
        EXPECT_EQ(says(condition), std::nullopt) << condition;
    }
}

TEST(SyclTypes, AnItemsLinearIdLeavesOutItsOffset) {
    const std::array<uint64_t, 6> words{4, 6, 12, 25, 10, 20};
    const auto word = [&](size_t index) { return constant(size_type, words.at(index)); };
    const auto item = sycl_index(SyclName("sycl::_V1::item<2, true>"), sizeof words, word);
    ASSERT_TRUE(item);
    EXPECT_EQ(value_of(std::get<Code>(*call_sycl_method(*item, "get_linear_id", {}, {}))), 17U);
    EXPECT_EQ(value_of(std::get<Code>(*call_sycl_method(*item, "get_range", 1, {}))), 6U);
    EXPECT_THROW(call_sycl_method(*item, "get_id", 2, {}), Error);
    EXPECT_FALSE(sycl_index(SyclName("sycl::_V1::item<2, false>"), sizeof words, word));
    EXPECT_EQ(SyclName("sycl::_V1::item<2, true>::inner<int>").family, "");
}

TEST(SyclTypes, ComponentsNameTheirLanes) {
    EXPECT_THAT(lanes_named("bgr", 3), ElementsAre(2, 1, 0));
    EXPECT_THAT(lanes_named("sF0", 16), ElementsAre(15, 0));
    EXPECT_THAT(lanes_named("odd", 8), ElementsAre(1, 3, 5, 7));
    for (const char* name : {"w", "xg", "size", "hi"}) {
        EXPECT_TRUE(lanes_named(name, 3).empty()) << name;
    }
    EXPECT_EQ(Elements::named("half3")->bytes, 8U);
}

} // namespace
} // namespace offload::plugin
