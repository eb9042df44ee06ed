// Faults whose findings need the right names when the program is optimised.
#include <sycl/sycl.hpp>

template <typename Value> sycl::event halve(sycl::queue& queue, Value* data, size_t count) {
    return queue.parallel_for(sycl::range<1>(count), [=](sycl::id<1> i) { data[i] = i / 2; });
}

static void subtract(sycl::queue& queue) {
    sycl::buffer<int> long_buffer(16), short_buffer(12), result_buffer(16);
    for (auto* buffer : {&long_buffer, &short_buffer}) {
        for (int& value : sycl::host_accessor(*buffer)) {
            value = 1;
        }
    }
    queue.submit([&](sycl::handler& handler) {
        sycl::accessor longer(long_buffer, handler, sycl::read_only);
        sycl::accessor shorter(short_buffer, handler, sycl::read_only);
        sycl::accessor result(result_buffer, handler, sycl::write_only, sycl::no_init);
        handler.parallel_for(sycl::range<1>(16),
                             [=](sycl::id<1> i) { result[i] = longer[i] - shorter[i]; });
    });
}

int main() {
    sycl::queue queue;
    int* data = sycl::malloc_shared<int>(4, queue);
    halve(queue, data, 5).wait(); // @launch
    subtract(queue);
    queue.memcpy(nullptr, data, 4).wait(); // @throws
}
