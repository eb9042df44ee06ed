#include "server/agent/replay/arrays.h"

#include "server/engine/executor/pixel.h"

#include <CL/cl.h>

#include <algorithm>

namespace offload::agent::replay {

namespace {

/// The type of a channel, or of a whole pixel if its channels are packed.
Scalar channel_of(const engine::PixelFormat& format) {
    const auto integer =
        format.is_signed() ? Scalar::Kind::signed_integer : Scalar::Kind::unsigned_integer;
    switch (format.type()) {
    case CL_FLOAT:
        return {Scalar::Kind::floating, 4};
    case CL_HALF_FLOAT:
        return {Scalar::Kind::floating, 2};
    case CL_SIGNED_INT32:
    case CL_UNSIGNED_INT32:
    case CL_UNORM_INT_101010:
        return {integer, 4};
    case CL_SIGNED_INT8:
    case CL_UNSIGNED_INT8:
    case CL_SNORM_INT8:
    case CL_UNORM_INT8:
        return {integer, 1};
    default:
        return {integer, 2};
    }
}

void shape_as_image(Array& array, const ImageShape& image) {
    const engine::PixelFormat format(image.channel_order, image.channel_type);
    const Scalar channel = channel_of(format);
    array.element_bytes = format.bytes();
    for (uint32_t offset = 0; offset < array.element_bytes; offset += channel.bytes) {
        array.parts.push_back({offset, channel});
    }
    array.shape.assign(image.size.rend() - image.dimensions, image.size.rend());
    if (image.layers > 0) {
        array.shape.insert(array.shape.begin(), image.layers);
    }
}

void shape_as_buffer(Array& array, const Parameter& parameter) {
    array.element_bytes = std::max(1U, parameter.element_bytes);
    array.parts = parameter.element_parts;
    std::ranges::sort(array.parts, {}, &ElementPart::offset);
    // A buffer need not hold a whole number of vectors or structs.
    if (array.size % array.element_bytes != 0) {
        const std::optional<Scalar> number = array.number();
        const bool holds_numbers = number && array.size % number->bytes == 0;
        array.parts.resize(holds_numbers ? 1 : 0);
        array.element_bytes = holds_numbers ? number->bytes : 1;
    }
    array.shape = {array.size / array.element_bytes};
}

void add_array(std::vector<Array>& arrays, Array array) {
    const std::string plain = capture::harmless_name(array.name);
    array.name = plain;
    for (int number = 2; std::ranges::count(arrays, array.name, &Array::name) > 0; ++number) {
        array.name = plain + "-" + std::to_string(number);
    }
    arrays.push_back(std::move(array));
}

/// The header of version 1.0 of NumPy's format.
std::string numpy_header(const Array& array) {
    constexpr std::string_view start("\x93NUMPY\x01\x00", 8);
    constexpr size_t alignment = 64;
    const Scalar number = array.number().value_or(Scalar{Scalar::Kind::unsigned_integer, 1});
    const uint64_t lanes = array.element_bytes / number.bytes;
    const char* kind = number.kind == Scalar::Kind::floating         ? "f"
                       : number.kind == Scalar::Kind::signed_integer ? "i"
                                                                     : "u";
    std::string shape;
    for (const uint64_t length : array.shape) {
        shape += std::to_string(length) + ", ";
    }
    shape += lanes > 1 ? std::to_string(lanes) : "";
    std::string fields = std::string("{'descr': '") + (number.bytes == 1 ? "|" : "<") + kind +
                         std::to_string(number.bytes) + "', 'fortran_order': False, 'shape': (" +
                         std::string(trim(shape)) + "), }";
    fields.append(alignment - 1 - ((start.size() + 2 + fields.size()) % alignment), ' ') += '\n';
    return std::string(start) + static_cast<char>(fields.size() % 256) +
           static_cast<char>(fields.size() / 256) + fields;
}

} // namespace

std::optional<Scalar> Array::number() const {
    for (size_t index = 0; index < parts.size(); ++index) {
        const Scalar& first = parts[0].number;
        if (parts[index].number != first || parts[index].offset != index * first.bytes ||
            element_bytes % first.bytes != 0) {
            return std::nullopt;
        }
    }
    return parts.empty() ? std::nullopt : std::optional(parts[0].number);
}

std::vector<Array> arrays_of(const capture::Capture& capture, const Kernel& kernel) {
    std::vector<Array> arrays;
    std::vector<bool> is_covered(capture.blocks.size());
    for (size_t index = 0; index < capture.arguments.size(); ++index) {
        const Argument& argument = capture.arguments[index].argument;
        if (argument.kind != Argument::Kind::block ||
            !capture.blocks[argument.block].has_contents()) {
            continue;
        }
        const Parameter& parameter = kernel.parameters.at(index);
        const Block& block = capture.blocks[argument.block].block;
        Array array{parameter.name.empty() ? "argument-" + std::to_string(index) : parameter.name,
                    argument.block, block.image ? 0 : argument.offset,
                    block.image ? block.size : argument.size};
        block.image ? shape_as_image(array, *block.image) : shape_as_buffer(array, parameter);
        // A kernel may reach all of an allocation, but only its own part of a buffer.
        is_covered[argument.block] =
            is_covered[argument.block] || block.address == 0 || array.size == block.size;
        add_array(arrays, std::move(array));
    }
    int number = 0;
    for (uint32_t index = 0; index < capture.blocks.size(); ++index) {
        const capture::CapturedBlock& captured = capture.blocks[index];
        if (captured.has_contents() && !is_covered[index]) {
            arrays.push_back({.name = (captured.allocation ? "allocation-" : "variable-") +
                                      std::to_string(++number),
                              .block = index,
                              .size = captured.block.size,
                              .shape = {captured.block.size}});
        }
    }
    return arrays;
}

void save_array(const Array& array, const std::byte* block, const Path& directory) {
    capture::Draft file(directory / (array.name + ".npy"));
    file.append(numpy_header(array));
    file.append({reinterpret_cast<const char*>(block) + array.offset, array.size});
    file.publish();
}

} // namespace offload::agent::replay
