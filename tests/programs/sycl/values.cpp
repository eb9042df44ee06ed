// Holds a value of each of SYCL's own types, for gdb to print.
#include <sycl/ext/oneapi/bfloat16.hpp>
#include <sycl/sycl.hpp>

#include <cstdio>
#include <numeric>

using sycl::ext::oneapi::bfloat16;

struct Particle {
    sycl::float3 position;
    sycl::half mass;
};

struct Scale {
    float factor;

    // The host's copy of this method gives another result than the device's.
    [[nodiscard]] float of(sycl::half number) const {
#ifdef __SYCL_DEVICE_ONLY__
        return factor * static_cast<float>(number);
#else
        return -1;
#endif
    }
};

float twice(bfloat16 number) {
    return 2 * static_cast<float>(number);
}

bool is_odd(int number) {
    return number % 2 != 0;
}

void numbers(sycl::queue& queue, float* data) {
    queue
        .parallel_for(sycl::range<1>(8),
                      [=](sycl::id<1> i) {
                          sycl::float4 v(1.5F, 2.5F, 3.5F, data[i]);
                          sycl::uchar4 pixel(200, 132, 65, 0);
                          sycl::vec<sycl::half, 2> halves(0.5F, -3.0F);
                          sycl::vec<bfloat16, 2> brains(1.0F, 2.25F);
                          sycl::vec<bool, 2> flags(true, false);
                          sycl::int8 wide(0, 1, 2, 3, 4, 5, 6, 7);
                          sycl::marray<short, 3> list(-1, 2, 3);
                          sycl::half h = data[i];
                          bfloat16 b = data[i];
                          Particle particle{{1.0F, 2.0F, 3.0F}, 0.25F};
                          auto swapped = v.swizzle<3, 0>();
                          float root = sycl::sqrt(6.5F - data[i]);
                          const Scale scale{3};
                          const float sum = scale.of(h) + twice(b);
                          data[i] = is_odd(i) ? v.w() + swapped.x() : sum; // @numbers
                      })
        .wait();
}

void grids(sycl::queue& queue, sycl::buffer<int, 2>& cells) {
    queue.submit([&](sycl::handler& handler) {
        sycl::accessor all(cells, handler, sycl::read_write);
        sycl::accessor part(cells, handler, sycl::range<2>(2, 3), sycl::id<2>(1, 2));
        sycl::local_accessor<int, 2> tile(sycl::range<2>(2, 3), handler);
        sycl::local_accessor<int, 0> single(handler);
        handler.parallel_for(sycl::nd_range<2>({4, 6}, {2, 3}), [=](sycl::nd_item<2> item) {
            const sycl::group<2> group = item.get_group();
            const sycl::sub_group lanes = item.get_sub_group();
            const sycl::id<2> at = item.get_global_id();
            const size_t row = at[0], column = at[1];
            tile[item.get_local_id()] = all[at];
            single = 7;
            sycl::group_barrier(group);
            const int corner = static_cast<int>(part.size()) + single;
            all[row][column] = tile[item.get_local_id()] + (corner < 0); // @grids
        });
    });
    queue.submit([&](sycl::handler& handler) {
        sycl::accessor all(cells, handler, sycl::read_write);
        handler.parallel_for(sycl::range<2>(4, 6), [=](sycl::item<2> item) {
            all[item] += 1000; // @items
        });
    });
    queue.wait();
}

void hierarchy(sycl::queue& queue, float* data) {
    queue
        .submit([&](sycl::handler& handler) {
            handler.parallel_for_work_group(
                sycl::range<1>(2), sycl::range<1>(4), [=](sycl::group<1> group) {
                    group.parallel_for_work_item([&](sycl::h_item<1> item) {
                        const size_t i = item.get_global_id(0);
                        data[i] = 10 * i; // @hierarchy
                    });
                });
        })
        .wait();
}

int main() {
    sycl::queue queue;
    float* data = sycl::malloc_device<float>(8, queue);
    const std::array<float, 8> start{0, 1, 2, 3, 4, 5.5F, 6, 7};
    queue.copy(start.data(), data, start.size()).wait();
    std::array<int, 24> contents{};
    std::iota(contents.begin(), contents.end(), 100);
    sycl::buffer<int, 2> cells(contents.data(), sycl::range<2>(4, 6));

    numbers(queue, data);
    grids(queue, cells);
    hierarchy(queue, data);
    std::puts("launched"); // @host
    const sycl::host_accessor result(cells);
    std::printf("last %d\n", result[3][5]); // @result
    sycl::free(data, queue);
}
