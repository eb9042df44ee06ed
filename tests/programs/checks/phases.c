// usage: phases STEP...    Each step is a kernel of phases.cl, an annotation, or one of these:
//   await FILE   says so, and waits for the file      rank N STEP   only that rank takes the step
#include "../opencl/harness.h"

#include <gdb-offload.h>
#include <unistd.h>
#ifdef WITH_ITT
#include <advisor-annotate.h>
#include <ittnotify.h>
#endif

#define STEP(name, action)                                                                                                                 \
    if (strcmp(step, name) == 0) {                                                                                                         \
        action;                                                                                                                            \
        return 1;                                                                                                                          \
    }

// NOLINTNEXTLINE(readability-function-cognitive-complexity): Intel's macros.
static int annotate(const char* step) {
    STEP("pause", gdb_offload_pause())
    STEP("resume", gdb_offload_resume())
    STEP("begin", gdb_offload_site_begin("ours"))
    STEP("end", gdb_offload_site_end())
    STEP("fail", exit(3))
#ifdef WITH_ITT
    STEP("itt_pause", __itt_pause())
    STEP("itt_resume", __itt_resume())
    STEP("push", ANNOTATE_DISABLE_COLLECTION_PUSH)
    STEP("pop", ANNOTATE_DISABLE_COLLECTION_POP)
    STEP("site_begin", ANNOTATE_SITE_BEGIN(solve))
    STEP("site_end", ANNOTATE_SITE_END())
#endif
    return 0;
}

int main(int argc, char** argv) {
    open_device(argv + argc);
    cl_command_queue queue = make_queue(0);
    cl_program program = build_source(read_file("phases.cl", NULL), "");
    cl_mem data = clCreateBuffer(context, CL_MEM_READ_WRITE, 256 * sizeof(int), NULL, NULL);
    for (char** step = argv + 1; *step != NULL; ++step) {
        if (strcmp(*step, "rank") == 0) {
            const char* rank = getenv("OMPI_COMM_WORLD_RANK");
            step += rank != NULL && strcmp(rank, step[1]) == 0 ? 1 : 2;
        } else if (strcmp(*step, "await") == 0) {
            printf("awaiting %s\n", *++step);
            fflush(stdout);
            while (access(*step, F_OK) != 0) {
                usleep(10000);
            }
        } else if (!annotate(*step)) {
            const size_t items = 256;
            const size_t group = 32;
            cl_kernel kernel = make_kernel(program, *step);
            SET_ARGUMENT(kernel, 0, cl_mem, data);
            CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL));
            CHECK(clFinish(queue));
        }
    }
    clReleaseMemObject(data);
    puts("done");
    return 0;
}
