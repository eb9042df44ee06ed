// Follows which of an image's pixels the host's commands have written. A pixel counts as written
// from the enqueue on, even if the command copies unwritten bytes to it.
#include "server/agent/host_model/model.h"
#include "server/agent/opencl/checked/calls.h"
#include "server/agent/session/track.h"

namespace offload::agent::opencl::checked {

namespace {

cl_icd_dispatch without_pixels;

/// Starts to follow a new image, unless it begins with data, shares its memory or has mipmaps.
cl_mem follow_image(cl_mem image) {
    const BufferPointer buffer = find_buffer(image);
    const auto number = [&](cl_image_info name) {
        return std::max<uint64_t>(1, info<size_t>(next.clGetImageInfo, image, name));
    };
    const auto about_image = [&](cl_mem_info name) {
        return info<uint64_t>(next.clGetMemObjectInfo, image, name);
    };
    if (!buffer || about_image(CL_MEM_ASSOCIATED_MEMOBJECT) != 0 ||
        (about_image(CL_MEM_FLAGS) & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0 ||
        info<cl_uint>(next.clGetImageInfo, image, CL_IMAGE_NUM_MIP_LEVELS) > 1) {
        return image;
    }
    const auto type = info<cl_mem_object_type>(next.clGetMemObjectInfo, image, CL_MEM_TYPE);
    Size3 size{number(CL_IMAGE_WIDTH), 1, 1};
    if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY) {
        size[1] = number(CL_IMAGE_ARRAY_SIZE);
    } else if (type != CL_MEM_OBJECT_IMAGE1D) {
        size[1] = number(CL_IMAGE_HEIGHT);
        size[2] =
            number(type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? CL_IMAGE_ARRAY_SIZE : CL_IMAGE_DEPTH);
    }
    track([&] {
        const auto model = lock_host_model();
        buffer->pixels = std::make_shared<engine::Pixels>(size);
    });
    return image;
}

void write_pixels(cl_mem image, const size_t* origin, const size_t* region) {
    const BufferPointer buffer = find_buffer(image);
    const auto model = lock_host_model();
    if (buffer && buffer->pixels && origin != nullptr && region != nullptr) {
        // Runtimes let a program give 0 for the dimensions that the image lacks.
        buffer->pixels->mark_written(
            {origin[0], origin[1], origin[2]},
            {region[0], std::max<size_t>(region[1], 1), std::max<size_t>(region[2], 1)});
    }
}

/// The numbers are the positions of the written image and its origin among the call's arguments.
/// The region follows the origin.
template <auto Call, size_t Image, size_t Origin>
constexpr auto writing_pixels = [](auto... arguments) {
    const std::tuple all(arguments...);
    write_pixels(std::get<Image>(all), std::get<Origin>(all), std::get<Origin + 1>(all));
    return (without_pixels.*Call)(arguments...);
};

template <auto Call>
constexpr auto creating_image =
    [](auto... arguments) { return follow_image((without_pixels.*Call)(arguments...)); };

} // namespace

void check_pixels(cl_icd_dispatch& table) {
    using Table = cl_icd_dispatch;
    without_pixels = table;
    table.clCreateImage = creating_image<&Table::clCreateImage>;
    table.clCreateImage2D = creating_image<&Table::clCreateImage2D>;
    table.clCreateImage3D = creating_image<&Table::clCreateImage3D>;
    // A property may give the image memory that another API writes.
    table.clCreateImageWithProperties = [](cl_context context, const cl_mem_properties* properties,
                                           auto... rest) {
        cl_mem image = without_pixels.clCreateImageWithProperties(context, properties, rest...);
        return properties == nullptr || *properties == 0 ? follow_image(image) : image;
    };
    table.clEnqueueWriteImage = writing_pixels<&Table::clEnqueueWriteImage, 1, 3>;
    table.clEnqueueFillImage = writing_pixels<&Table::clEnqueueFillImage, 1, 3>;
    table.clEnqueueCopyImage = writing_pixels<&Table::clEnqueueCopyImage, 2, 4>;
    table.clEnqueueCopyBufferToImage = writing_pixels<&Table::clEnqueueCopyBufferToImage, 2, 4>;
    table.clEnqueueMapImage = [](cl_command_queue queue, cl_mem image, cl_bool blocking,
                                 cl_map_flags flags, const size_t* origin, const size_t* region,
                                 auto... rest) {
        if (flags != CL_MAP_READ) {
            write_pixels(image, origin, region);
        }
        return without_pixels.clEnqueueMapImage(queue, image, blocking, flags, origin, region,
                                                rest...);
    };
}

} // namespace offload::agent::opencl::checked
