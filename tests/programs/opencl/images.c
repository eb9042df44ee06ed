// usage: images [gpu]    Writes images in one kernel of images.cl and samples them in another.
#include "harness.h"

enum { width = 4, height = 2, depth = 2, results = width * 6 * 4 };

static cl_mem make_image(cl_mem_object_type type, cl_channel_type channel, void* pixels) {
    const cl_image_format format = {CL_RGBA, channel};
    const cl_image_desc shape = {.image_type = type,
                                 .image_width = width,
                                 .image_height = height,
                                 .image_depth = type == CL_MEM_OBJECT_IMAGE3D ? depth : 0,
                                 .image_array_size =
                                     type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? depth : 0};
    cl_int status = CL_SUCCESS;
    cl_mem image = clCreateImage(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, &format, &shape,
                                 pixels, &status);
    CHECK(status);
    return image;
}

int main(int argc, char** argv) {
    (void)argc;
    open_device(argv);
    cl_command_queue queue = make_queue(0);
    cl_program program = build_source(read_file("images.cl", NULL), "");
    unsigned char bytes[width * height * depth * 4];
    float reals[sizeof bytes];
    for (size_t index = 0; index < sizeof bytes; ++index) {
        bytes[index] = (unsigned char)(index % 6 * 51);
        reals[index] = (float)index;
    }
    cl_mem flat = make_image(CL_MEM_OBJECT_IMAGE2D, CL_UNORM_INT8, bytes);
    cl_mem stack = make_image(CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_SIGNED_INT8, bytes);
    static int zeroes[results];
    cl_mem out = make_buffer(0, sizeof zeroes, zeroes);

    cl_kernel paint = make_kernel(program, "paint");
    SET_ARGUMENT(paint, 0, cl_mem, flat);
    SET_ARGUMENT(paint, 1, cl_mem, stack);
    CHECK(clEnqueueNDRangeKernel(queue, paint, 1, NULL, (size_t[]){width}, NULL, 0, NULL, NULL));

    cl_kernel sample = make_kernel(program, "sample");
    SET_ARGUMENT(sample, 0, cl_mem, flat);
    SET_ARGUMENT(sample, 1, cl_mem, make_image(CL_MEM_OBJECT_IMAGE3D, CL_FLOAT, reals));
    SET_ARGUMENT(sample, 2, cl_mem, stack);
    SET_ARGUMENT(sample, 3, cl_sampler,
                 clCreateSampler(context, CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR, NULL));
    SET_ARGUMENT(sample, 4, cl_mem, out);
    CHECK(clEnqueueNDRangeKernel(queue, sample, 1, NULL, (size_t[]){width}, NULL, 0, NULL, NULL));
    show(queue, "colours", out, results);
    return 0;
}
