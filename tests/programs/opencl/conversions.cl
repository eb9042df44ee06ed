// Converts each input to every type of integer, in each way that does not saturate. conversions.c
// names the rows in the same order.
#define PUT(value) out[row++ * get_global_size(0) + get_global_id(0)] = (value);

// Without the volatile, NVIDIA's compiler lets a uchar that is widened again be larger than 255.
#define CAST(To, x) { volatile To narrow = (To)x; PUT(narrow) }

#define WAYS(To, x, vector)                                                                        \
    CAST(To, x)                                                                                    \
    PUT(convert_##To(x))                                                                           \
    PUT(convert_##To##_rte(x))                                                                     \
    PUT(convert_##To##4(vector).w)

#define SIGNS(To, x, vector) WAYS(To, x, vector) WAYS(u##To, x, vector)

#define FROM(T, in)                                                                                \
    {                                                                                              \
        const T x = in[get_global_id(0)].x;                                                        \
        const T##4 vector = in[get_global_id(0)];                                                  \
        SIGNS(char, x, vector)                                                                     \
        SIGNS(short, x, vector)                                                                    \
        SIGNS(int, x, vector)                                                                      \
        SIGNS(long, x, vector)                                                                     \
    }

__kernel void convert(__global const float4* floats, __global const double4* doubles,
                      __global long* out) {
    size_t row = 0;
    FROM(float, floats)
    FROM(double, doubles)
}
