// The smallest SYCL program here, also built without debug info. It uses device USM.
#include <sycl/sycl.hpp>

#include <cstdio>

int main() {
    sycl::queue queue(sycl::gpu_selector_v);
    int* data = sycl::malloc_device<int>(4, queue);
    queue.parallel_for<class Square>(4, [=](sycl::id<1> i) { // @launch
        data[i] = static_cast<int>(i * i);                   // @square
    });
    queue.wait();
    int result = 0;
    queue.copy(data + 3, &result, 1).wait();
    if (result == 0) {
        queue.single_task([=] {
            data[0] = 1; // @never
        });
    }
    std::printf("result %d\n", result);
    sycl::free(data, queue);
}
