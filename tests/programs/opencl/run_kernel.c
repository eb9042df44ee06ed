// usage: run_kernel [OPTIONS] KERNEL FILE...
// Builds the files, launches KERNEL on one buffer of ints, and prints the buffer.
//   -o OPTIONS  build options          -p TEXT  a preamble, as a string of its own
//   -g X,Y,Z    global size            -l X,Y,Z local size        -f X,Y,Z offset
//   -n COUNT    ints to print          -r COUNT times to build and launch it anew
//   -L          compile each file and link them      -H FILE  an embedded header for -L
//   -I          the file is SPIR-V     -B FILE  cache the binary in FILE
//   -s TEXT     the source itself      -G       demand a GPU
//   -b KERNEL   launch this kernel before it
#include "harness.h"

#include <unistd.h>

enum { max_files = 4, buffer_ints = 4096 };

static const char* options = "";

static cl_uint parse_sizes(char* text, size_t* sizes) {
    cl_uint count = 0;
    for (; count < 3 && *text != '\0'; text += *text == ',') {
        sizes[count++] = strtoul(text, &text, 10);
    }
    return count;
}

static cl_program built(cl_program program) {
    CHECK(clBuildProgram(program, 1, &device, options, NULL, NULL));
    return program;
}

static cl_program compile_and_link(cl_uint count, const char** texts, const char* header_file) {
    const char* header_name = "embedded.h";
    const char* header_text = header_file != NULL ? read_file(header_file, NULL) : "\n";
    cl_program header = clCreateProgramWithSource(context, 1, &header_text, NULL, NULL);
    cl_program units[max_files];
    for (cl_uint index = 0; index < count; ++index) {
        units[index] = clCreateProgramWithSource(context, 1, &texts[index], NULL, NULL);
        CHECK(clCompileProgram(units[index], 1, &device, options, 1, &header, &header_name, NULL,
                               NULL));
    }
    cl_int status = CL_SUCCESS;
    cl_program program = clLinkProgram(context, 1, &device, "", count, units, NULL, NULL, &status);
    CHECK(status);
    return program;
}

static cl_program from_spirv(const char* il, size_t size) {
    cl_int status = CL_SUCCESS;
    cl_program program = clCreateProgramWithIL(context, il, size, &status);
    CHECK(status);
    return built(program);
}

static cl_program through_cache(const char* cache, const char* source) {
    size_t size = 0;
    if (access(cache, F_OK) == 0) {
        const unsigned char* binary = (const unsigned char*)read_file(cache, &size);
        cl_program loaded =
            clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, NULL);
        if (loaded != NULL) {
            printf("loaded the cached binary\n");
            return built(loaded);
        }
    }
    cl_program program = build_source(source, options);
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    unsigned char* binary = malloc(size);
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, (void*)&binary, NULL));
    FILE* file = fopen(cache, "wb");
    CHECK(file == NULL || fwrite(binary, 1, size, file) != size || fclose(file) != 0);
    free(binary);
    return program;
}

int main(int argc, char** argv) {
    const char* texts[max_files + 1];
    cl_uint text_count = 0;
    const char* value[128] = {0};
    size_t sizes[3][3] = {{4}, {0}, {0}};
    cl_uint dimensions = 1;
    for (int letter = 0; (letter = getopt(argc, argv, "o:p:g:l:f:n:r:LH:IB:s:Gb:")) != -1;) {
        value[letter] = optarg != NULL ? optarg : "";
        const char* which = strchr("glf", letter);
        if (which != NULL) {
            dimensions = parse_sizes(optarg, sizes[3 - strlen(which)]);
        } else if (letter == 'p' || letter == 's') {
            texts[text_count++] = optarg;
        }
    }
    options = value['o'] != NULL ? value['o'] : "";
    size_t size = 0;
    for (int index = optind + 1; index < argc && text_count < max_files; ++index) {
        texts[text_count++] = read_file(argv[index], &size);
    }
    CHECK(text_count == 0);
    open_device((char*[]){value['G'] != NULL ? "gpu" : "", NULL});
    cl_command_queue queue = make_queue(0);

    for (long round = value['r'] != NULL ? strtol(value['r'], NULL, 10) : 1; round > 0; --round) {
        cl_program program = NULL;
        if (value['L'] != NULL) {
            program = compile_and_link(text_count, texts, value['H']);
        } else if (value['I'] != NULL) {
            program = from_spirv(texts[0], size);
        } else if (value['B'] != NULL) {
            program = through_cache(value['B'], texts[0]);
        } else {
            program = built(clCreateProgramWithSource(context, text_count, texts, NULL, NULL));
        }
        static int zeroes[buffer_ints];
        cl_mem out = make_buffer(CL_MEM_READ_WRITE, sizeof zeroes, zeroes);
        if (value['b'] != NULL) {
            cl_kernel first = make_kernel(program, value['b']);
            SET_ARGUMENT(first, 0, cl_mem, out);
            CHECK(clEnqueueTask(queue, first, 0, NULL, NULL) | clReleaseKernel(first));
        }
        cl_kernel kernel = make_kernel(program, argv[optind]);
        SET_ARGUMENT(kernel, 0, cl_mem, out);
        CHECK(clEnqueueNDRangeKernel(queue, kernel, dimensions, sizes[2], sizes[0],
                                     sizes[1][0] != 0 ? sizes[1] : NULL, 0, NULL, NULL));
        CHECK(clFinish(queue));
        show(queue, "out", out, value['n'] != NULL ? strtoul(value['n'], NULL, 10) : 4);
        clReleaseMemObject(out);
        clReleaseKernel(kernel);
        clReleaseProgram(program);
    }
    return 0;
}
