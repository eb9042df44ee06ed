// Scales an array on an NVIDIA GPU. Build it with nvcc -g -G.
#include <cstdio>

__device__ int weigh(int value) {
    return value * 3; // @weigh
}

__global__ void scale(const int* in, int* out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int mine = weigh(in[i]); // @mine
    out[i] = mine + 1;       // @store
}

__global__ void unused(int* out) {
    out[0] = 1; // @unused
}

int main() {
    const int count = 256;
    int values[count];
    for (int i = 0; i < count; ++i) {
        values[i] = 100 + i;
    }
    int* in = nullptr;
    int* out = nullptr;
    cudaMalloc(&in, sizeof values);
    cudaMalloc(&out, sizeof values);
    cudaMemcpy(in, values, sizeof values, cudaMemcpyHostToDevice);
    scale<<<4, 64>>>(in, out); // @launch
    cudaMemcpy(values, out, sizeof values, cudaMemcpyDeviceToHost);
    std::printf("result %d\n", values[77]);
}
