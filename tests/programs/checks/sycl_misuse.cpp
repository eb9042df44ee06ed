// usage: sycl_misuse [bug]
// Faults that SYCL's headers make on the user's behalf, or that only C++ has. Each is there only
// with `bug`. A comment of the form "KIND in NAME" marks each line that its finding must name.
#include <sycl/sycl.hpp>

struct Path {
    int steps[3];
    int cost;
};

static const int& larger(int first, const int& second, bool bug) {
    return bug ? first : second;
}

static int direction(int speed, bool bug) {
    if (speed != 0 || !bug) {
        return 1;
    }
} // missing-return in no_result

int main(int argc, char**) {
    const int bug = argc > 1 ? 1 : 0;
    sycl::queue queue;
    int* numbers = sycl::malloc_shared<int>(64, queue);
    int* out = sycl::malloc_shared<int>(64, queue);
    std::fill_n(numbers, 64, 1);
    queue
        .submit([&](sycl::handler& handler) {
            sycl::local_accessor<int, 1> tile(12, handler);
            handler.parallel_for(sycl::nd_range<1>(12, 12), [=](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(8)]] {
                const int id = item.get_global_id(0);
                const sycl::sub_group lanes = item.get_sub_group();
                const unsigned lane = lanes.get_local_linear_id();
                out[id] = 1u << (id + 20 + bug);                                               // invalid-shift in shift
                const sycl::float2 share = sycl::float2(1, 1) / sycl::float2(1, id + 1 - bug); // non-finite in vector
                const sycl::int4 four = *reinterpret_cast<sycl::int4*>(numbers + 4 + bug);     // misaligned-access in cast
                out[id] = four.x() + share.x();
                out[id] = reinterpret_cast<Path*>(numbers)[id].steps[id % (3 + bug)]; // out-of-bounds in member
                out[id] = larger(id, numbers[0], bug);                                // use-after-free in reference
                out[id] = direction(id, bug);

                const auto from =
                    sycl::address_space_cast<sycl::access::address_space::global_space, sycl::access::decorated::yes>(numbers);
                sycl::device_event copied =
                    item.async_work_group_copy(tile.get_multi_ptr<sycl::access::decorated::yes>(), from, 12); // unwaited-copy in copy
                if (!bug) {
                    item.wait_for(copied);
                }

                // The second sub-group has four lanes.
                int sum = id;
                for (unsigned distance = bug ? 4 : lanes.get_local_linear_range() / 2; distance > 0; distance /= 2) {
                    if (lanes.get_group_linear_id() == 0 || bug) {
                        sum += sycl::shift_group_left(lanes, sum, distance); // invalid-collective in short_sub_group
                    }
                }
                if (lane == 0) {
                    out[id] = sum;
                }
            });
        })
        .wait();
    sycl::free(numbers, queue);
    sycl::free(out, queue);
}
