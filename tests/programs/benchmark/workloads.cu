// usage: workloads KERNEL SCALE ROUNDS
// Does in CUDA what workloads.c does in OpenCL, with the very same kernels.
#include "shapes.h"

#include <cstdlib>
#include <map>
#include <string>
#include <vector>

#define __kernel __global__
#define __global
#define __local __shared__
#define ALONG(triple, axis) static_cast<size_t>((axis) == 0 ? triple.x : triple.y)
#define get_local_id(axis) ALONG(threadIdx, axis)
#define get_group_id(axis) ALONG(blockIdx, axis)
#define get_global_id(axis) (get_group_id(axis) * ALONG(blockDim, axis) + get_local_id(axis))
#define barrier(flags) __syncthreads()
#define atomic_inc(counter) atomicAdd(counter, 1)
#include "workloads.cl"

static void check(cudaError_t status) {
    if (status != cudaSuccess) {
        puts(cudaGetErrorString(status));
        exit(2);
    }
}

template <typename Value> static Value* upload(const std::vector<Value>& values) {
    Value* copy = nullptr;
    check(cudaMalloc(&copy, values.size() * sizeof(Value)));
    check(cudaMemcpy(copy, values.data(), values.size() * sizeof(Value), cudaMemcpyDefault));
    return copy;
}

int main(int argc, char** argv) {
    const std::map<std::string, decltype(&product)> kernels{
        {"product", product},     {"reduction", reduction}, {"stencil", stencil},
        {"histogram", histogram}, {"sparse", sparse},       {"bodies", bodies}};
    if (argc < 4) {
        return 2;
    }
    const auto kernel = kernels.at(argv[1]);
    const Shape shape = shape_of(argv[1], strtod(argv[2], nullptr));
    std::vector<float> values(shape.elements);
    std::vector<int> indices(shape.elements);
    make_data(shape, values.data(), indices.data());
    const float* in = upload(values);
    const int* in_indices = upload(indices);
    float* out = upload(values);
    const size_t bytes = shape.elements * sizeof(float);

    const bool square = shape.items != static_cast<size_t>(shape.n);
    const dim3 block = square ? dim3(16, 16) : dim3(group);
    const dim3 grid(shape.n / block.x, square ? shape.n / block.y : 1);
    Times least = {INFINITY, INFINITY};
    for (long round = strtol(argv[3], nullptr, 10), first = round; round >= 0; --round) {
        check(cudaMemset(out, 0, bytes));
        check(cudaDeviceSynchronize());
        const Times start = now();
        kernel<<<grid, block>>>(in, in_indices, out, shape.n);
        check(cudaDeviceSynchronize());
        if (round != first || first == 0) {
            least = least_since(start, least);
        }
    }
    check(cudaMemcpy(values.data(), out, bytes, cudaMemcpyDefault));
    print_result(argv[1], shape, values.data(), least);
    return 0;
}
