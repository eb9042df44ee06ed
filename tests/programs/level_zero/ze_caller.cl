int triple(int value);

__kernel void call_library(__global int* to) {
    to[get_global_id(0)] = triple(get_global_id(0)); // @call
}
