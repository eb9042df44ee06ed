// usage: sycl_workloads KERNEL SCALE ROUNDS
// The kernels of workloads.cl in SYCL, with the same sizes, data and output as workloads.c. KERNEL
// may also be by_rows or flat.
#include "shapes.h"

#include <cstdio>
#include <string>
#include <sycl/sycl.hpp>
#include <vector>

namespace {

struct Data {
    const float* in;
    const int* indices;
    float* out;
    int n;
};

void product(const Data& data, sycl::nd_item<1> item) {
    const int n = data.n;
    const int at = item.get_global_id(0);
    float sum = 0;
    for (int k = 0; k < n; ++k) {
        sum += data.in[(at / n * n) + k] * data.in[(k * n) + (at % n)];
    }
    data.out[at] = sum;
}

void reduction(const Data& data, sycl::nd_item<1> item, float* parts) {
    const int slot = item.get_local_id(0);
    parts[slot] = data.in[item.get_global_id(0)];
    for (int width = group / 2; width > 0; width /= 2) {
        item.barrier(sycl::access::fence_space::local_space);
        if (slot < width) {
            parts[slot] += parts[slot + width];
        }
    }
    if (slot == 0) {
        data.out[item.get_group(0)] = parts[0];
    }
}

void stencil(const Data& data, sycl::nd_item<1> item) {
    const int n = data.n;
    const int at = item.get_global_id(0);
    const float* in = data.in;
    const bool inside = at % n > 0 && at % n < n - 1 && at / n > 0 && at / n < n - 1;
    data.out[at] = inside ? in[at - 1] + in[at + 1] + in[at - n] + in[at + n] - (4 * in[at]) : 0;
}

void histogram(const Data& data, sycl::nd_item<1> item) {
    int& count = reinterpret_cast<int*>(data.out)[data.indices[item.get_global_id(0)] % 256];
    ++sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device>(count);
}

void sparse(const Data& data, sycl::nd_item<1> item) {
    const int row = item.get_global_id(0);
    float sum = 0;
    for (int at = 16 * row; at < (16 * row) + 8 + (row % 9); ++at) {
        sum += data.in[at] * data.in[data.indices[at] % data.n];
    }
    data.out[row] = sum;
}

void bodies(const Data& data, sycl::nd_item<1> item) {
    const float* own = data.in + (3 * item.get_global_id(0));
    float pull[3] = {};
    for (int other = 0; other < data.n; ++other) {
        const float x = data.in[3 * other] - own[0];
        const float y = data.in[(3 * other) + 1] - own[1];
        const float z = data.in[(3 * other) + 2] - own[2];
        const float nearness = sycl::rsqrt((x * x) + (y * y) + (z * z) + 1);
        const float strength = nearness * nearness * nearness;
        pull[0] += x * strength;
        pull[1] += y * strength;
        pull[2] += z * strength;
    }
    for (int axis = 0; axis < 3; ++axis) {
        data.out[(3 * item.get_global_id(0)) + axis] = pull[axis];
    }
}

void launch(sycl::handler& handler, const std::string& kernel, sycl::nd_range<1> range, Data data) {
    using Item = sycl::nd_item<1>;
    if (kernel == "product") {
        handler.parallel_for(range, [=](Item item) { product(data, item); });
    } else if (kernel == "reduction") {
        const sycl::local_accessor<float> parts(group, handler);
        handler.parallel_for(range, [=](Item item) { reduction(data, item, &parts[0]); });
    } else if (kernel == "stencil") {
        handler.parallel_for(range, [=](Item item) { stencil(data, item); });
    } else if (kernel == "histogram") {
        handler.parallel_for(range, [=](Item item) { histogram(data, item); });
    } else if (kernel == "sparse") {
        handler.parallel_for(range, [=](Item item) { sparse(data, item); });
    } else {
        handler.parallel_for(range, [=](Item item) { bodies(data, item); });
    }
}

/// The product again, through accessors that are indexed as `in[row][k]` or as `in[row * n + k]`.
template <int Dimensions> void time_accessors(double scale, int rounds) {
    const Shape shape = shape_of("product", scale);
    std::vector<float> values(shape.elements);
    std::vector<int> unused(shape.elements);
    make_data(shape, values.data(), unused.data());
    const size_t n = shape.n;
    sycl::range<Dimensions> size;
    size[0] = n;
    size[Dimensions - 1] = Dimensions == 1 ? n * n : n;
    sycl::queue queue(sycl::cpu_selector_v);
    sycl::buffer<float, Dimensions> input(values.data(), size);
    sycl::buffer<float, Dimensions> output(size);
    const auto multiply = [&](sycl::handler& handler) {
        const sycl::accessor in(input, handler, sycl::read_only);
        const sycl::accessor out(output, handler, sycl::write_only, sycl::no_init);
        handler.parallel_for(sycl::nd_range<2>({n, n}, {16, 16}), [=](sycl::nd_item<2> item) {
            const size_t row = item.get_global_id(0);
            const size_t column = item.get_global_id(1);
            float sum = 0;
            if constexpr (Dimensions == 2) {
                for (size_t k = 0; k < n; ++k) {
                    sum += in[row][k] * in[k][column];
                }
                out[row][column] = sum;
            } else {
                for (size_t k = 0; k < n; ++k) {
                    sum += in[(row * n) + k] * in[(k * n) + column];
                }
                out[(row * n) + column] = sum;
            }
        });
    };
    Times least = {INFINITY, INFINITY};
    for (int round = 0; round <= rounds; ++round) {
        const Times start = now();
        queue.submit(multiply).wait();
        least = round == 0 ? least : least_since(start, least);
    }
    print_result("product", shape, sycl::host_accessor(output).get_pointer(), least);
}

} // namespace

int main(int argc, char** argv) {
    if (argc < 4) {
        return 2;
    }
    if (const std::string kernel = argv[1]; kernel == "by_rows" || kernel == "flat") {
        (kernel == "flat" ? time_accessors<1> : time_accessors<2>)(std::stod(argv[2]),
                                                                   std::stoi(argv[3]));
        return 0;
    }
    const Shape shape = shape_of(argv[1], std::stod(argv[2]));
    std::vector<float> values(shape.elements);
    std::vector<int> indices(shape.elements);
    make_data(shape, values.data(), indices.data());

    sycl::queue queue(sycl::cpu_selector_v);
    const size_t bytes = shape.elements * sizeof(float);
    auto* in = sycl::malloc_device<float>(shape.elements, queue);
    auto* table = sycl::malloc_device<int>(shape.elements, queue);
    auto* out = sycl::malloc_device<float>(shape.elements, queue);
    queue.memcpy(in, values.data(), bytes).wait();
    queue.memcpy(table, indices.data(), bytes).wait();

    Times least = {INFINITY, INFINITY};
    for (int round = 0; round <= std::stoi(argv[3]); ++round) {
        queue.memset(out, 0, bytes).wait();
        const Times start = now();
        queue
            .submit([&](sycl::handler& handler) {
                launch(handler, argv[1], {shape.items, group}, {in, table, out, shape.n});
            })
            .wait();
        least = round == 0 ? least : least_since(start, least);
    }
    queue.memcpy(values.data(), out, bytes).wait();
    print_result(argv[1], shape, values.data(), least);
    for (void* block :
         {static_cast<void*>(in), static_cast<void*>(table), static_cast<void*>(out)}) {
        sycl::free(block, queue);
    }
}
