#include "server/base/error.h"
#include "server/engine/executor/image.h"

#include <CL/cl.h>
#include <gmock/gmock.h>

namespace offload::engine {
namespace {

using testing::ElementsAre;

uint32_t stored(uint32_t order, uint32_t type, const Colour& colour) {
    uint32_t bits = 0;
    PixelFormat(order, type).store(reinterpret_cast<std::byte*>(&bits), colour);
    return bits;
}

Colour loaded(uint32_t order, uint32_t type, uint32_t bits) {
    return PixelFormat(order, type).load(reinterpret_cast<const std::byte*>(&bits));
}

TEST(Pixels, AreStoredInOrderAndSaturated) {
    EXPECT_EQ(stored(CL_BGRA, CL_UNORM_INT8, {1, 0.2, -3, 7}), 0xffff3300U);
    EXPECT_EQ(stored(CL_RG, CL_SIGNED_INT16, {-70000, 5, 0, 0}), 0x00058000U);
    EXPECT_EQ(stored(CL_RGB, CL_UNORM_SHORT_565, {1, 0, 1, 0}), 0xf81fU);
    EXPECT_EQ(stored(CL_R, CL_HALF_FLOAT, {-2, 0, 0, 0}), 0xc000U);
}

TEST(Pixels, MissingChannelsGetTheirDefaults) {
    EXPECT_THAT(loaded(CL_A, CL_SNORM_INT8, 0x80), ElementsAre(0, 0, 0, -1));
    EXPECT_THAT(loaded(CL_LUMINANCE, CL_UNORM_INT8, 51), ElementsAre(0.2, 0.2, 0.2, 1));
    EXPECT_THAT(loaded(CL_R, CL_UNSIGNED_INT32, UINT32_MAX), ElementsAre(UINT32_MAX, 0, 0, 1));
    EXPECT_THROW(PixelFormat(CL_RGBA, 0x4242), Error);
}

TEST(Images, EachAddressingModeTreatsTheEdgeItsOwnWay) {
    std::array<float, 4> pixels{10, 20, 30, 40};
    const Image image{
        {CL_R, CL_FLOAT}, 1, {4, 1, 1}, 0, reinterpret_cast<std::byte*>(pixels.data())};
    const auto red = [&](uint32_t bits, float x) { return image.read(bits, Image::Point{x})[0]; };
    using namespace sampler;
    EXPECT_EQ(red(clamp | nearest, -1), 0);
    EXPECT_EQ(red(clamp_to_edge | nearest, 9), 40);
    EXPECT_EQ(red(clamp_to_edge | linear, 1.25F), 17.5);
    EXPECT_EQ(red(normalised | repeat | linear, 0), 25);
    EXPECT_EQ(red(normalised | mirrored_repeat | nearest, 1.3F), 30);
}

} // namespace
} // namespace offload::engine
