// An OpenCL layer that stands for a faulty driver. It changes the text of kernels on their way to
// the real one, which the agent above it cannot see.
#include "layer.h"

#include <stdlib.h>
#include <string.h>

static cl_program create_program(cl_context context, cl_uint count, const char** strings,
                                 const size_t* lengths, cl_int* status) {
    if (count != 1 || lengths != NULL) {
        return next.clCreateProgramWithSource(context, count, strings, lengths, status);
    }
    char* text = strdup(strings[0]);
    char* flag = strstr(text, "ALTERED 0");
    if (flag != NULL) {
        flag[strlen("ALTERED ")] = '1';
    }
    cl_program program =
        next.clCreateProgramWithSource(context, 1, (const char**)&text, NULL, status);
    free(text);
    return program;
}

static void add_functions(void) {
    table.clCreateProgramWithSource = create_program;
}
