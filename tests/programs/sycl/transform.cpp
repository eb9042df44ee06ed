// Buffers, USM and local memory, on the kind of device that the first argument names.
#include <sycl/sycl.hpp>

#include <cstdio>
#include <numeric>
#include <string_view>
#include <vector>

namespace {

constexpr size_t count = 8;

struct Pair {
    int whole;
    float half;
};

Pair split(int value) {
    return {value, static_cast<float>(value) / 2}; // @split
}

size_t coordinate(sycl::id<1> index, int dimension) {
    return index[dimension]; // @coordinate
}

int with_buffers(sycl::queue& queue) {
    std::vector<int> input(count);
    std::vector<int> output(count);
    std::iota(input.begin(), input.end(), 100);
    {
        sycl::buffer in_buffer(input);
        sycl::buffer out_buffer(output);
        queue.submit([&](sycl::handler& handler) { // @submit
            const sycl::accessor in(in_buffer, handler, sycl::read_only);
            const sycl::accessor out(out_buffer, handler, sycl::write_only);
            handler.parallel_for(sycl::range<1>(count), [=](sycl::id<1> index) { // @parallel_for
                const int element = in[index];                                   // @load
                const size_t at = coordinate(index, 0);                          // @call
                const Pair pair = split(element);                                // @pair
                out[at] = pair.whole + 50;                                       // @store
            });
        });
    }
    return output[5];
}

int with_local_memory(sycl::queue& queue) {
    int* data = sycl::malloc_shared<int>(count, queue);
    std::iota(data, data + count, 0);
    queue.submit([&](sycl::handler& handler) {
        const sycl::local_accessor<int> tile(4, handler);
        const sycl::nd_range<1> range(count, 4);
        handler.parallel_for<class Mirror>(range, [=](sycl::nd_item<1> item) {
            const size_t slot = item.get_local_id(0);          // @slot
            const int mine = data[item.get_global_id(0)] * 10; // @mine
            tile[slot] = mine;                                 // @publish
            sycl::group_barrier(item.get_group());             // @barrier
            data[item.get_global_id(0)] = tile[3 - slot];      // @mirror
        });
    });
    queue.wait();
    const int result = data[5];
    sycl::free(data, queue);
    return result;
}

int with_grid(sycl::queue& queue) {
    std::vector<int> cells(6);
    std::iota(cells.begin(), cells.end(), 10);
    sycl::buffer<int, 2> buffer(cells.data(), sycl::range<2>(2, 3));
    queue.submit([&](sycl::handler& handler) {
        const sycl::accessor grid(buffer, handler);
        handler.parallel_for(sycl::range<2>(2, 3), [=](sycl::item<2> cell) {
            grid[cell.get_id()] *= 2; // @cell
        });
    });
    return buffer.get_host_access()[1][2];
}

} // namespace

int main(int argc, char** argv) {
    const bool cpu = argc > 1 && std::string_view(argv[1]) == "cpu";
    sycl::queue queue(cpu ? sycl::cpu_selector_v : sycl::gpu_selector_v);
    std::printf("on a %s\n", queue.get_device().is_gpu() ? "GPU" : "CPU");
    const int buffers = with_buffers(queue);
    const int local = with_local_memory(queue);
    std::printf("results %d %d %d\n", buffers, local, with_grid(queue));
}
