// usage: apply FILE OPTIONS ITEMS INPUT OUTPUT OUTPUT_BYTES
// Launches the kernel `apply` of a source or SPIR-V file on the bytes of INPUT, and saves what it
// writes as OUTPUT.
#include "harness.h"

int main(int argc, char** argv) {
    CHECK(argc != 7);
    open_device(argv);
    cl_command_queue queue = make_queue(0);
    size_t size = 0;
    const char* text = read_file(argv[1], &size);
    cl_program program = strstr(argv[1], ".spv") != NULL
                             ? clCreateProgramWithIL(context, text, size, NULL)
                             : clCreateProgramWithSource(context, 1, &text, NULL, NULL);
    if (clBuildProgram(program, 1, &device, argv[2], NULL, NULL) != CL_SUCCESS) {
        static char log[1 << 16];
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        puts(log);
        return 2;
    }

    const char* input = read_file(argv[4], &size);
    cl_mem in = make_buffer(CL_MEM_READ_ONLY, size, (void*)input);
    size = strtoul(argv[6], NULL, 10);
    char* output = calloc(size, 1);
    cl_mem out = make_buffer(CL_MEM_READ_WRITE, size, output);
    cl_kernel kernel = make_kernel(program, "apply");
    SET_ARGUMENT(kernel, 0, cl_mem, in);
    SET_ARGUMENT(kernel, 1, cl_mem, out);
    const size_t sizes[] = {strtoul(argv[3], NULL, 10), 1};
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &sizes[0], &sizes[1], 0, NULL, NULL));
    CHECK(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, size, output, 0, NULL, NULL));
    clReleaseMemObject(in);
    clReleaseMemObject(out);

    FILE* file = fopen(argv[5], "wb");
    CHECK(file == NULL || fwrite(output, 1, size, file) != size || fclose(file) != 0);
    free(output);
    return 0;
}
