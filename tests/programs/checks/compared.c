// usage: compared [gpu] [late] [svm] KERNEL...
// Launches each kernel of compared.cl, and prints element 37 of its output as an integer.
#include "../opencl/harness.h"

enum { items = 1024, bytes = items * 16 };

static void launch(cl_command_queue queue, cl_kernel kernel, size_t count, int is_late) {
    cl_event start = is_late ? clCreateUserEvent(context, NULL) : NULL;
    cl_event done = NULL;
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, is_late, is_late ? &start : NULL, &done));
    if (is_late) {
        CHECK(clSetUserEventStatus(start, CL_COMPLETE));
    }
    CHECK(clWaitForEvents(1, &done));
}

int main(int argc, char** argv) {
    static float numbers[items];
    static int zeroes[bytes / sizeof(int)];
    for (unsigned index = 0; index < items; ++index) {
        numbers[index] = (float)((index + 1) * 2654435761U) * 0x1p-32F;
    }
    open_device(argv);
    cl_command_queue queue = make_queue(0);
    cl_program program = build_source(read_file("compared.cl", NULL), "");
    cl_mem in = make_buffer(CL_MEM_READ_ONLY, sizeof numbers, numbers);
    const cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 32, 32};
    cl_mem image = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &shape, zeroes, NULL);
    for (int word = 1; word < argc; ++word) {
        cl_kernel kernel = clCreateKernel(program, argv[word], NULL);
        if (kernel == NULL) {
            continue;
        }
        cl_mem out = make_buffer(0, bytes, zeroes);
        int* shared = NULL;
        SET_ARGUMENT(kernel, 0, cl_mem, in);
        SET_ARGUMENT(kernel, 1, cl_mem, out);
        if (has_argument(argv, "svm")) {
            shared = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, bytes, 0);
            CHECK(clSetKernelArgSVMPointer(kernel, 1, memset(shared, 0, bytes)));
        }
        if (strcmp(argv[word], "pixel") == 0) {
            SET_ARGUMENT(kernel, 2, cl_mem, image);
        }
        launch(queue, kernel, strcmp(argv[word], "alone") == 0 ? 1 : items, has_argument(argv, "late"));
        int value = 0;
        CHECK(clEnqueueReadBuffer(queue, out, CL_TRUE, 37 * sizeof value, sizeof value, &value, 0, NULL, NULL));
        printf("%s: %d\n", argv[word], shared != NULL ? shared[37] : value);
        clSVMFree(context, shared);
        clReleaseMemObject(out);
    }
    clReleaseMemObject(image);
    clReleaseMemObject(in);
    return 0;
}
