// The kinds of memory that a GPU program uses. The first argument names a fault, if there is one.
#include <sycl/sycl.hpp>

#include <cstdio>
#include <string>

struct Table {
    int* values;
    int count;
};

static int recurse(int depth) {
    volatile char frame[4096] = {};
    return depth < 0 ? 0 : recurse(depth + 1) + frame[0]; // @recurse
}

int main(int argc, char** argv) {
    const std::string fault = argc > 1 ? argv[1] : "";
    constexpr int count = 32;
    sycl::queue queue(sycl::gpu_selector_v, sycl::property::queue::in_order());
    int* values = sycl::malloc_device<int>(count, queue);
    Table* table = sycl::malloc_device<Table>(1, queue);
    int* total = sycl::malloc_device<int>(1, queue);
    int* shared = sycl::malloc_shared<int>(count, queue);
    std::printf("device pointer: %d\n",
                sycl::get_pointer_type(values, queue.get_context()) == sycl::usm::alloc::device);
    for (int index = 0; index < count; ++index) {
        shared[index] = 5 * index;
    }
    const Table original{values, fault == "overrun" ? count + 1 : count};
    queue.copy(shared, values, count);
    queue.copy(&original, table, 1);
    queue.fill(total, 100, 1).wait();
    // The driver has taken this memory to the GPU, and brings it back when it faults.
    std::printf("shared: %d\n", shared[3]);
    if (fault == "device-pointer") {
        std::printf("%d\n", values[1]); // @device_pointer
    } else if (fault == "null") {
        std::printf("%d\n", *static_cast<volatile int*>(nullptr)); // @null
    } else if (fault == "stack") {
        recurse(0);
    }

    queue.parallel_for(sycl::range<1>(count), sycl::reduction(total, sycl::plus<>()),
                       [=](sycl::id<1> id, auto& sum) {
                           const int i = static_cast<int>(id[0]);
                           const int value = table->values[table->count - 1 - i]; // @load
                           sum += value + shared[i];                              // @add
                       });
    int result = 0;
    queue.copy(total, &result, 1).wait();
    std::printf("total %d\n", result);
    for (void* block : std::initializer_list<void*>{values, table, total, shared}) {
        sycl::free(block, queue);
    }
}
