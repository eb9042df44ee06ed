#include "gdb-plugin/logic/elements.h"

#include <CL/cl.h>

#include <algorithm>
#include <fmt/core.h>
#include <map>
#include <numeric>

namespace offload::plugin {

std::optional<Elements> Elements::named(const std::string& name) {
    using Kind = Scalar::Kind;
    static const std::map<std::string, Scalar> scalars{
        {"char", {Kind::signed_integer, 1}},  {"uchar", {Kind::unsigned_integer, 1}},
        {"short", {Kind::signed_integer, 2}}, {"ushort", {Kind::unsigned_integer, 2}},
        {"int", {Kind::signed_integer, 4}},   {"uint", {Kind::unsigned_integer, 4}},
        {"long", {Kind::signed_integer, 8}},  {"ulong", {Kind::unsigned_integer, 8}},
        {"half", {Kind::floating, 2}},        {"float", {Kind::floating, 4}},
        {"double", {Kind::floating, 8}}};
    // A vector of three takes the room of four.
    static const std::map<std::string, uint64_t> widths{{"", 1},  {"2", 2}, {"3", 4},
                                                        {"4", 4}, {"8", 8}, {"16", 16}};
    if (name == "bfloat16") {
        return Elements{name, 2, scalars.at("half"), true};
    }
    const size_t digits = std::min(name.find_first_of("0123456789"), name.size());
    const auto scalar = scalars.find(name.substr(0, digits));
    const auto width = widths.find(name.substr(digits));
    if (scalar == scalars.end() || width == widths.end()) {
        return std::nullopt;
    }
    return Elements{name, scalar->second.bytes * width->second, scalar->second};
}

Elements Elements::of_image(const ImageShape& shape, uint64_t bytes) {
    struct Format {
        const char* name;
        const char* meaning;
    };
#define CODE(name, meaning)                                                                        \
    {                                                                                              \
        name, {                                                                                    \
            #name, meaning                                                                         \
        }                                                                                          \
    }
    static const std::map<uint32_t, Format> orders{
        CODE(CL_R, "r"),       CODE(CL_A, "a"),         CODE(CL_RG, "rg"),
        CODE(CL_RA, "ra"),     CODE(CL_RGB, "rgb"),     CODE(CL_RGBx, "rgbx"),
        CODE(CL_RGBA, "rgba"), CODE(CL_BGRA, "bgra"),   CODE(CL_ARGB, "argb"),
        CODE(CL_ABGR, "abgr"), CODE(CL_INTENSITY, "i"), CODE(CL_LUMINANCE, "l"),
        CODE(CL_DEPTH, "d"),   CODE(CL_sRGBA, "rgba"),  CODE(CL_sBGRA, "bgra")};
    // A packed pixel is shown as one number.
    static const std::map<uint32_t, Format> types{
        CODE(CL_UNORM_INT8, "uchar"),       CODE(CL_UNORM_INT16, "ushort"),
        CODE(CL_SNORM_INT8, "char"),        CODE(CL_SNORM_INT16, "short"),
        CODE(CL_UNSIGNED_INT8, "uchar"),    CODE(CL_UNSIGNED_INT16, "ushort"),
        CODE(CL_UNSIGNED_INT32, "uint"),    CODE(CL_SIGNED_INT8, "char"),
        CODE(CL_SIGNED_INT16, "short"),     CODE(CL_SIGNED_INT32, "int"),
        CODE(CL_HALF_FLOAT, "half"),        CODE(CL_FLOAT, "float"),
        CODE(CL_UNORM_SHORT_565, "ushort"), CODE(CL_UNORM_SHORT_555, "ushort"),
        CODE(CL_UNORM_INT_101010, "uint")};
#undef CODE
    const std::vector<uint64_t> lengths = image_lengths(shape);
    const uint64_t pixels =
        std::accumulate(lengths.begin(), lengths.end(), uint64_t{1}, std::multiplies());
    const auto order = orders.find(shape.channel_order);
    const auto type = types.find(shape.channel_type);
    Elements elements{
        fmt::format("{} {}",
                    order != orders.end() ? order->second.name : hexadecimal(shape.channel_order),
                    type != types.end() ? type->second.name : hexadecimal(shape.channel_type)),
        std::max<uint64_t>(bytes / pixels, 1)};
    if (type != types.end()) {
        elements.number = named(type->second.meaning)->number;
        const std::string channels = order != orders.end() ? order->second.meaning : "";
        elements.channels =
            channels.size() * elements.number->bytes == elements.bytes ? channels : "";
    }
    return elements;
}

std::vector<uint64_t> image_lengths(const ImageShape& shape) {
    std::vector<uint64_t> lengths(shape.size.begin(), shape.size.begin() + shape.dimensions);
    if (shape.layers > 0) {
        lengths.push_back(shape.layers);
    }
    return lengths;
}

} // namespace offload::plugin
