// usage: sycl_tiny_launches MEMORY SHAPE LAUNCHES
// tiny_launches.c in SYCL. The memory is device, shared or buffer, and the shape is nothing, finish
// or read.
#include <array>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <string>
#include <sycl/sycl.hpp>

namespace {

constexpr size_t items = 16;
using Values = std::array<int, items>;

/// `read` returns the last element, and so how many launches have run.
template <typename Launch, typename Read>
bool time_launches(sycl::queue& queue, const std::string& shape, int launches, Launch launch,
                   Read read) {
    // The first launch is not timed, since the vendor compiles the kernel then.
    launch();
    bool is_right = read() == 1;
    const auto wall = std::chrono::steady_clock::now();
    const std::clock_t cpu = std::clock();
    for (int count = 1; count <= launches; ++count) {
        launch();
        if (shape == "finish") {
            queue.wait();
        }
        if (shape == "read" || count == launches) {
            is_right &= read() == count + 1;
        }
    }
    std::printf("wall %f cpu %f\n",
                std::chrono::duration<double>(std::chrono::steady_clock::now() - wall).count(),
                static_cast<double>(std::clock() - cpu) / CLOCKS_PER_SEC);
    return is_right;
}

bool with_buffer(sycl::queue& queue, const std::string& shape, int launches) {
    Values values{};
    sycl::buffer<int> buffer(values.data(), items);
    const auto launch = [&] {
        queue.submit([&](sycl::handler& handler) {
            const sycl::accessor data(buffer, handler);
            handler.parallel_for(items, [=](sycl::id<1> at) { ++data[at]; });
        });
    };
    return time_launches(queue, shape, launches, launch,
                         [&] { return sycl::host_accessor(buffer, sycl::read_only)[items - 1]; });
}

bool with_pointer(sycl::queue& queue, const std::string& shape, int launches, bool is_shared) {
    int* data =
        is_shared ? sycl::malloc_shared<int>(items, queue) : sycl::malloc_device<int>(items, queue);
    queue.memset(data, 0, sizeof(Values)).wait();
    const auto launch = [&] { queue.parallel_for(items, [=](sycl::id<1> at) { ++data[at]; }); };
    const bool is_right = time_launches(queue, shape, launches, launch, [&] {
        Values values{};
        is_shared ? queue.wait() : queue.copy(data, values.data(), items).wait();
        return is_shared ? data[items - 1] : values.back();
    });
    sycl::free(data, queue);
    return is_right;
}

} // namespace

int main(int argc, char** argv) {
    if (argc != 4) {
        return 2;
    }
    const std::string memory = argv[1];
    const int launches = std::stoi(argv[3]);
    sycl::queue queue(sycl::property::queue::in_order{});
    const bool is_right = memory == "buffer"
                              ? with_buffer(queue, argv[2], launches)
                              : with_pointer(queue, argv[2], launches, memory == "shared");
    return is_right ? 0 : 1;
}
