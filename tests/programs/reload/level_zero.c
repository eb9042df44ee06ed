// Starts Level Zero as SYCL does, and carries on without it if that fails.
#include <level_zero/ze_api.h>

#include <stdio.h>

int main(void) {
    const ze_result_t result = zeInit(ZE_INIT_FLAG_GPU_ONLY);
    printf("using %s\n", result == ZE_RESULT_SUCCESS ? "Level Zero" : "the fallback"); // @backend
    return 0;
}
