// The services that any copy of a kernel may call.
#include "server/engine/context/services.h"

#include "server/engine/executor/image.h"
#include "server/engine/executor/printf.h"
#include "server/engine/executor/work_group.h"

#include <cstring>
#include <unistd.h>

namespace offload::engine {

namespace {

template <typename Number> std::array<Number, 4> load_four(const void* data) {
    std::array<Number, 4> numbers{};
    std::memcpy(numbers.data(), data, sizeof numbers);
    return numbers;
}

template <typename Number> Colour load_colour(const void* data) {
    Colour colour{};
    std::ranges::copy(load_four<Number>(data), colour.begin());
    return colour;
}

void check_position(const Image& image, const Image::Position& position, bool writes) {
    for (size_t axis = 0; axis < image.dimensions; ++axis) {
        if (position[axis] < 0 || position[axis] >= image.size[axis]) {
            return WorkGroup::running().tell(&Observer::leave_image, writes,
                                             std::span(position).first(image.dimensions),
                                             std::span(image.size).first(image.dimensions));
        }
    }
}

void announce_side_effect() {
    WorkGroup::running().tell(&Observer::before_side_effect);
}

std::string triple(const unsigned long* id) {
    return "[" + std::to_string(id[0]) + "," + std::to_string(id[1]) + "," + std::to_string(id[2]) +
           "]";
}

} // namespace

void gdb_offload_collective(const CollectiveCall* call, std::byte* data,
                            uint64_t operand) noexcept {
    WorkGroup::running().meet(*call, {data, operand},
                              reinterpret_cast<uintptr_t>(__builtin_frame_address(0)));
    // A tail call would give up this frame, through which the debugger finds the work-item.
    asm volatile("");
}

void gdb_offload_keep(const void* /*address*/, uint64_t /*size*/) noexcept {}

uint32_t gdb_offload_path_length() noexcept {
    return WorkGroup::running().path().length();
}

void gdb_offload_pass_point(uint32_t level, uint32_t point) noexcept {
    WorkGroup::running().path().pass(level, point);
}

void gdb_offload_body_ends(uint32_t kernel) noexcept {
    WorkGroup::running().leave_body(kernel);
}

uint32_t gdb_offload_memory_kind(const void* address) noexcept {
    return static_cast<uint32_t>(WorkGroup::running().memory_kind(address));
}

int gdb_offload_printf(const char* format, const PrintArgument* arguments,
                       uint32_t count) noexcept {
    if (!WorkGroup::running().context().prints) {
        return 0;
    }
    announce_side_effect();
    // The text bypasses the host's stdio buffer, as it does with the vendors. It is written at
    // once, for the sake of a user who is stepping.
    return write_all(STDOUT_FILENO, format_print(format, {arguments, count})) ? 0 : -1;
}

void gdb_offload_assert_fail(const char* expression, const char* file, uint32_t line,
                             const char* function) noexcept {
    announce_side_effect();
    // Varied rounding may fail an assertion that holds on the device.
    if (WorkGroup::running().context().variation != nullptr) {
        WorkGroup::running().abandon();
    }
    write_all(STDERR_FILENO, std::string(file) + ":" + std::to_string(line) + ": " + function +
                                 ": global id: " + triple(running_ids().global_id) +
                                 ", local id: " + triple(running_ids().local_id) + " Assertion `" +
                                 expression + "` failed.\n");
    WorkGroup::running().tell(&Observer::fail_assertion,
                              std::string(file) + ":" + std::to_string(line), expression);
    std::abort();
}

void gdb_offload_read_image(const void* handle, uint32_t sampler, const void* coordinate,
                            uint32_t coordinate_is_float, uint32_t* result) noexcept {
    const auto* image = static_cast<const Image*>(handle);
    if (coordinate_is_float == 0 && (sampler & sampler::addressing) == 0) {
        check_position(*image, load_four<int32_t>(coordinate), false);
    }
    const Colour colour = coordinate_is_float != 0
                              ? image->read(sampler, load_four<float>(coordinate))
                              : image->read(sampler, load_four<int32_t>(coordinate));
    std::ranges::transform(colour, result, [&](double value) {
        return image->format.holds_integers() ? static_cast<uint32_t>(static_cast<int64_t>(value))
                                              : std::bit_cast<uint32_t>(static_cast<float>(value));
    });
}

void gdb_offload_write_image(const void* handle, const void* coordinate,
                             const void* value) noexcept {
    const auto* image = static_cast<const Image*>(handle);
    announce_side_effect();
    Colour colour = load_colour<float>(value);
    if (image->format.holds_integers()) {
        colour =
            image->format.is_signed() ? load_colour<int32_t>(value) : load_colour<uint32_t>(value);
    }
    check_position(*image, load_four<int32_t>(coordinate), true);
    image->write(load_four<int32_t>(coordinate), colour);
}

void gdb_offload_move_image_bytes(const void* handle, uint32_t x, uint32_t y, std::byte* bytes,
                                  uint32_t size, uint32_t writes) noexcept {
    const auto* image = static_cast<const Image*>(handle);
    if (writes != 0) {
        announce_side_effect();
        image->write_bytes(static_cast<int32_t>(x), static_cast<int32_t>(y), {bytes, size});
    } else {
        image->read_bytes(static_cast<int32_t>(x), static_cast<int32_t>(y), {bytes, size});
    }
}

uint32_t gdb_offload_query_image(const void* handle, ImageQuery query) noexcept {
    const auto* image = static_cast<const Image*>(handle);
    switch (query) {
    case ImageQuery::layers:
        return static_cast<uint32_t>(image->layers);
    case ImageQuery::channel_type:
        return image->format.type();
    case ImageQuery::channel_order:
        return image->format.order();
    default:
        return static_cast<uint32_t>(image->size[static_cast<size_t>(query)]);
    }
}

} // namespace offload::engine
