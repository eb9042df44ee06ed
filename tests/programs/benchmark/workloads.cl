// Each kernel takes an input, an array of indices, an output and its size.
#define WORKLOAD(name) __kernel void name(__global const float* in, __global const int* indices, __global float* out, int n)

WORKLOAD(product) {
    const int column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int k = 0; k < n; ++k) {
        sum += in[row * n + k] * in[k * n + column];
    }
    out[row * n + column] = sum;
}

WORKLOAD(reduction) {
    __local float parts[256];
    const int slot = get_local_id(0);
    parts[slot] = in[get_global_id(0)];
    for (int width = 128; width > 0; width /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (slot < width) {
            parts[slot] += parts[slot + width];
        }
    }
    if (slot == 0) {
        out[get_group_id(0)] = parts[0];
    }
}

WORKLOAD(stencil) {
    const int column = get_global_id(0), row = get_global_id(1), at = row * n + column;
    const bool inside = column > 0 && column < n - 1 && row > 0 && row < n - 1;
    out[at] = inside ? in[at - 1] + in[at + 1] + in[at - n] + in[at + n] - 4 * in[at] : 0;
}

WORKLOAD(histogram) {
    atomic_inc((__global int*)out + indices[get_global_id(0)] % 256);
}

WORKLOAD(sparse) {
    const int row = get_global_id(0);
    float sum = 0;
    for (int at = 16 * row; at < 16 * row + 8 + row % 9; ++at) {
        sum += in[at] * in[indices[at] % n];
    }
    out[row] = sum;
}

// This uses scalars, since Oclgrind 21.10 crashes on the float3 form under --uninitialized.
WORKLOAD(bodies) {
    const int own = 3 * get_global_id(0);
    const float own_x = in[own], own_y = in[own + 1], own_z = in[own + 2];
    float pull_x = 0, pull_y = 0, pull_z = 0;
    for (int other = 0; other < 3 * n; other += 3) {
        const float x = in[other] - own_x, y = in[other + 1] - own_y, z = in[other + 2] - own_z;
        const float nearness = rsqrt(x * x + y * y + z * z + 1);
        const float force = nearness * nearness * nearness;
        pull_x += x * force;
        pull_y += y * force;
        pull_z += z * force;
    }
    out[own] = pull_x;
    out[own + 1] = pull_y;
    out[own + 2] = pull_z;
}
