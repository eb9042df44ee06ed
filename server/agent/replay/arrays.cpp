#include "server/agent/replay/arrays.h"

#include "server/engine/executor/pixel.h"

#include <CL/cl.h>

#include <algorithm>

namespace offload::agent::replay {

namespace {

void shape_as_image(Array& array, const ImageShape& image) {
    const engine::PixelFormat format(image.channel_order, image.channel_type);
    const auto integer =
        format.is_signed() ? Scalar::Kind::signed_integer : Scalar::Kind::unsigned_integer;
    switch (image.channel_type) {
    case CL_FLOAT:
        array.number = {Scalar::Kind::floating, 4};
        break;
    case CL_HALF_FLOAT:
        array.number = {Scalar::Kind::floating, 2};
        break;
    case CL_SIGNED_INT32:
    case CL_UNSIGNED_INT32:
    case CL_UNORM_INT_101010:
        array.number = {integer, 4};
        break;
    case CL_SIGNED_INT8:
    case CL_UNSIGNED_INT8:
    case CL_SNORM_INT8:
    case CL_UNORM_INT8:
        array.number = {integer, 1};
        break;
    default:
        array.number = {integer, 2};
    }
    array.is_typed = true;
    array.element_bytes = format.bytes();
    array.shape.assign(image.size.rend() - image.dimensions, image.size.rend());
    if (image.layers > 0) {
        array.shape.insert(array.shape.begin(), image.layers);
    }
}

void shape_as_buffer(Array& array, const Parameter& parameter) {
    const std::optional<Scalar>& number = parameter.element_number;
    if (number && std::has_single_bit(number->bytes) && array.offset % number->bytes == 0 &&
        array.size % number->bytes == 0) {
        array.number = *number;
        array.is_typed = true;
    }
    // A buffer need not hold a whole number of vectors or structs.
    const bool holds_elements =
        parameter.element_bytes != 0 && array.size % parameter.element_bytes == 0;
    array.element_bytes = holds_elements ? parameter.element_bytes : array.number.bytes;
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
    const char* kind = array.number.kind == Scalar::Kind::floating         ? "f"
                       : array.number.kind == Scalar::Kind::signed_integer ? "i"
                                                                           : "u";
    std::string shape;
    for (const uint64_t length : array.shape) {
        shape += std::to_string(length) + ", ";
    }
    shape += array.lanes() > 1 ? std::to_string(array.lanes()) : "";
    std::string fields = std::string("{'descr': '") + (array.number.bytes == 1 ? "|" : "<") + kind +
                         std::to_string(array.number.bytes) +
                         "', 'fortran_order': False, 'shape': (" + std::string(trim(shape)) +
                         "), }";
    fields.append(alignment - 1 - ((start.size() + 2 + fields.size()) % alignment), ' ') += '\n';
    return std::string(start) + static_cast<char>(fields.size() % 256) +
           static_cast<char>(fields.size() / 256) + fields;
}

} // namespace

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
        is_covered[argument.block] = is_covered[argument.block] || array.size == block.size;
        add_array(arrays, std::move(array));
    }
    int number = 0;
    for (uint32_t index = 0; index < capture.blocks.size(); ++index) {
        const capture::CapturedBlock& captured = capture.blocks[index];
        if (captured.allocation && captured.has_contents() && !is_covered[index]) {
            arrays.push_back({.name = "allocation-" + std::to_string(++number),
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
