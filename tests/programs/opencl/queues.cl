// Every kernel calls this, so one breakpoint sends all of them to the executor.
size_t position(void) {
    return get_global_id(0); // @position
}

// This is not commutative, so the result shows the order of the launches.
__kernel void append(__global int* data, int digit) {
    data[position()] = data[position()] * 10 + digit; // @append
}

__kernel void add(__global const int* from, __global int* to) {
    to[position()] += from[position()];
}

// Reads back through one argument what it wrote through the other.
__kernel void alias(__global int* first, __global int* second) {
    first[position()] = 7;
    second[position()] += 1;
}

typedef struct {
    __global int* values;
} Table;

__kernel void follow(__global const Table* table, __global int* optional) {
    table->values[position()] += optional == 0 ? 5 : 1000;
}
