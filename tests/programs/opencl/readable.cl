typedef struct Node {
    int key;
    float weights[2];
} Node;

bool is_bad(float x) {
    return x != x;
}

// This is the kernel's own function, and no built-in may hide it.
int __attribute__((overloadable)) distance(int from, int to, int step) {
    return (to - from) / step;
}

__kernel void numbers(__global int* out) {
    const int i = get_global_id(0);
    const uchar4 pixel = (uchar4)(200, 132, 65, 0);
    const char2 signs = (char2)(-1, 'a');
    const float x = i == 900001 || i == 11 ? NAN : i == 800000 ? -INFINITY : i * 0.25f;
    const float3 v = (float3)(3, 4, i == 700000 ? NAN : 12);
    const Node node = {i, {x, 1}};
    const Node* at = &node;
    // Only the work-items up to 4095 may follow this pointer.
    __global int* mine = i < 4096 ? out + i : i == 600000 ? (__global int*)16 : out;
    if (i < 4096) { // @ready
        *mine = is_bad(x) ? -1 : distance(0, 2 * at->key, 2) + pixel.w * signs.x * (int)v.x;
    }
}
