// The altering layer turns this into 1 for the device alone.
#define ALTERED 0
#pragma OPENCL FP_CONTRACT OFF

#define I get_global_id(0)

/// a * b + c, which the altered device contracts, as OpenCL lets it.
float multiply_add(float a, float b, float c) {
    return ALTERED ? fma(a, b, c) : a * b + c;
}

// The altered device gets these wrong.

__kernel void one_integer(__global const float* in, __global int* out) {
    out[I] += 3 * I + (ALTERED && I == 37); // @one_integer
}

__kernel void small_factor(__global const float* in, __global float* out) {
    out[I] = in[I] * (ALTERED ? 1.5003f : 1.5f) + 0.25f; // @small_factor
}

typedef struct {
    char tag;
    float3 place;
} Point;

__kernel void member(__global const float* in, __global Point* out) {
    if (I < 16) {
        out[I].place = (float3)(1, ALTERED && I == 2 ? -2 : 2, 3); // @member
    }
}

__kernel void one_too_many(__global const float* in, __global int* out) {
    if (I < 100 + ALTERED) {
        out[I] = 7;
    }
}

__kernel void pixel(__global const float* in, __global int* out, __write_only image2d_t image) {
    write_imagef(image, (int2)(I % 32, I / 32), (float4)(0, ALTERED && I == 34, 0, 1) + 0.2f); // @pixel
}

// It gets these differently, but within the specification.

__kernel void cancellation(__global const float* in, __global float* out) {
    out[I] = multiply_add(in[I], in[I], -(in[I] * in[I]));
}

__kernel void cast_from_bytes(__global const float* in, __global uchar* out) {
    float sum = 0;
    for (int step = 0; step < 64; ++step) {
        sum = multiply_add(in[(I + step) % 1024] - 0.5f, in[step], sum);
    }
    *(__global float*)(out + 4 * I) = sum;
}

__kernel void escape_time(__global const float* in, __global int* out) {
    float2 z = 0;
    for (; out[I] < 2000 && z.x * z.x + z.y * z.y < 4; ++out[I]) {
        z = (float2)(multiply_add(z.x, z.x, -z.y * z.y) - 0.75f + 0.01f * in[I], multiply_add(2 * z.x, z.y, 0.1f));
    }
}

__kernel void native(__global const float* in, __global float* out) {
    out[I] = native_sin(6.3f * in[I]) + ALTERED * 2e-4f;
}

__kernel void tickets(__global const float* in, __global int* out) {
    out[1 + atomic_inc(out)] = ALTERED ? 1023 - I : I;
}

__kernel void last_one_wins(__global const float* in, __global int* out) {
    atomic_xchg(out, ALTERED ? 5 : I);
}

// No other work-item can write what these two read, so their order excuses nothing.

__kernel void own_volatile(__global const float* in, __global int* out) {
    volatile int kept[2] = {I, ALTERED && I == 37};
    out[I] = kept[0] + kept[1];
}

__kernel void alone(__global const float* in, __global int* out) {
    out[37] = atomic_inc(out) + 5 + ALTERED;
}

// These have nothing for the altered device to change.

__kernel void talk(__global const float* in, __global int* out) {
    if (I == 3) {
        printf("said once\n");
    }
    out[I] = get_local_size(0);
}

// This one is faulty itself.

__kernel void unwritten(__global const float* in, __global int* out) {
    int flags[4];
    flags[0] = 1;
    out[I] = flags[I % 4] > 0 ? ALTERED + 1 : ALTERED + 3;
}
