// Intel's runtime gives the address of `tickets` and `table`, but not of a static variable.
global int tickets = 100;
global int table[4] = {1, 2, 3, 4};
static global struct {
    char tag;
    global int* next;
} cursor = {'c', &table[1]};

kernel void advance(global int* out) { tickets += 20; }

kernel void issue(global int* out) {
    out[0] = tickets++; // @issue
}

int count_call(void) {
    static global int calls = 5;
    return ++calls; // @count
}

kernel void count_quietly(global int* out) { out[1] = 0 * count_call(); }
kernel void count(global int* out) {
    out[1] = count_call(); // @call
}

#ifndef ON_GPU
kernel void follow(global int* out) { out[2] = *cursor.next++ + cursor.tag; }
#endif

kernel void overrun(global int* out) { out[get_global_id(0)] = table[get_global_id(0)]; }

kernel void widths(global int* out) { out[3] = get_max_sub_group_size(); }

__attribute__((intel_reqd_sub_group_size(16))) kernel void required(global int* out) {
    out[3] = get_max_sub_group_size();
}
