// usage: faults [bug] [SCENARIO...]
// Each scenario is faulty if `bug` is given. A comment of the form "KIND in SCENARIO" marks each
// line that its finding must name.
#include <sycl/sycl.hpp>

#include <algorithm>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

namespace {

using sycl::access::address_space;
using Item = sycl::nd_item<1>;
template <sycl::memory_order Order> using Atomic = sycl::atomic_ref<int, Order, sycl::memory_scope::device, address_space::global_space>;

constexpr size_t items = 64;
constexpr size_t group = 16;
const sycl::nd_range<1> groups(items, group);

/// Shared memory that starts as zeroes.
struct Ints {
    explicit Ints(sycl::queue& queue) : queue(queue), data(sycl::malloc_shared<int>(items, queue)) { std::fill_n(data, items, 0); }
    ~Ints() {
        queue.wait();
        sycl::free(data, queue);
    }
    sycl::queue& queue;
    int* data;
};

void accessor(sycl::queue& queue, int bug) {
    std::vector<int> values(items, 1);
    sycl::buffer<int, 2> grid(values.data(), {8, 8});
    queue.submit([&](sycl::handler& handler) {
        sycl::accessor cells(grid, handler);
        handler.parallel_for(sycl::range<1>(8), [=](sycl::id<1> column) {
            cells[7 + bug][column] += 1; // out-of-bounds in accessor
        });
    });
}

void local_accessor(sycl::queue& queue, int bug) {
    queue.submit([&](sycl::handler& handler) {
        sycl::local_accessor<int> tile(group, handler);
        handler.parallel_for(groups, [=](Item item) {
            tile[item.get_local_id(0) + bug] = 1; // out-of-bounds in local_accessor
        });
    });
    queue.wait();
}

void atomic_in_header(sycl::queue& queue, int bug) {
    const Ints counts(queue);
    queue.parallel_for(items, [=, data = counts.data](sycl::id<1> id) {
        Atomic<sycl::memory_order::relaxed>(data[id + bug]) += 1; // out-of-bounds in atomic_in_header
    });
}

struct Span {
    int* data;
    size_t size;
    int& at(size_t index) const { return data[index]; }
};

void pointer_in_capture(sycl::queue& queue, int bug) {
    const Ints first(queue);
    const Ints second(queue);
    const std::array<Span, 2> spans{{{first.data, items}, {second.data, items}}};
    queue.parallel_for(items, [=](sycl::id<1> id) {
        spans[id % 2].at(id + bug) = 1; // out-of-bounds in pointer_in_capture
    });
}

void copy_too_long(sycl::queue& queue, int bug) {
    const Ints target(queue);
    const std::vector<int> source(2 * items);
    queue.copy(source.data(), target.data, items + bug).wait(); // out-of-bounds in copy_too_long
}

void device_memory_on_host(sycl::queue& queue, int bug) {
    int* data = bug ? sycl::malloc_device<int>(items, queue) : sycl::malloc_host<int>(items, queue);
    queue.fill(data, 3, items).wait();
    std::printf("%d\n", data[5]); // device-pointer-on-host in device_memory_on_host
    sycl::free(data, queue);
}

void other_context(sycl::queue& queue, int bug) {
    sycl::queue owner = bug ? sycl::queue(sycl::context(queue.get_device()), queue.get_device()) : queue;
    int* data = sycl::malloc_device<int>(items, owner);
    queue.parallel_for(items, [=](sycl::id<1> id) {
        data[id] = 1; // wrong-device-pointer in other_context
    });
    queue.wait();
    sycl::free(data, owner);
}

void stack_pointer(sycl::queue& queue, int bug) {
    const Ints out(queue);
    const int on_stack = 4;
    const int* source = bug ? &on_stack : out.data;
    queue.single_task([=, data = out.data] {
        data[1] = *source; // host-pointer-on-device in stack_pointer
    });
}

void freed_twice(sycl::queue& queue, int bug) {
    int* data = sycl::malloc_device<int>(items, queue);
    for (int count = 0; count <= bug; ++count) {
        sycl::free(data, queue); // invalid-free in freed_twice
    }
}

void leaked(sycl::queue& queue, int bug) {
    int* data = sycl::aligned_alloc_shared<int>(256, items, queue); // leak in leaked
    if (!bug) {
        sycl::free(data, queue);
    }
}

void unwritten_buffer(sycl::queue& queue, int bug) {
    sycl::buffer<int> sums{sycl::range<1>(items)};
    queue.submit([&](sycl::handler& handler) {
        sycl::accessor cells(sums, handler);
        handler.parallel_for(items, [=](sycl::id<1> id) {
            cells[id] = bug ? cells[id] + 1 : 1; // uninitialized-read in unwritten_buffer
        });
    });
}

struct Flags {
    unsigned low : 3;
    unsigned high : 5;
    sycl::float3 position;
};

void fields(sycl::queue& queue, int bug) {
    auto* all = sycl::malloc_device<Flags>(items, queue);
    const Ints out(queue);
    queue.parallel_for(items, [=, data = out.data](sycl::id<1> id) {
        Flags mine;
        mine.low = 1;
        mine.high = 2;
        if (!bug) {
            mine.position = {1, 2, 3};
        }
        all[id] = mine;
        data[id] = all[id].high + static_cast<int>(all[id].position.y()); // uninitialized-read in fields
    });
    queue.wait();
    sycl::free(all, queue);
}

void message(sycl::queue& queue, int bug) {
    const Ints cells(queue);
    queue.parallel_for(groups, [=, data = cells.data](Item item) {
        Atomic<sycl::memory_order::relaxed> flag(data[0]);
        if (item.get_global_id(0) == 0) {
            data[1] = 42; // data-race in message
            flag.store(1, bug ? sycl::memory_order::relaxed : sycl::memory_order::release);
        } else if (item.get_global_id(0) == items - 1 && flag.load(sycl::memory_order::acquire) == 1) {
            data[2] = data[1]; // data-race in message
        }
    });
}

void sub_group_only(sycl::queue& queue, int bug) {
    const Ints out(queue);
    queue.submit([&](sycl::handler& handler) {
        sycl::local_accessor<int> tile(group, handler);
        handler.parallel_for(groups, [=, data = out.data](Item item) [[sycl::reqd_sub_group_size(8)]] {
            tile[item.get_local_id(0)] = 1; // data-race in sub_group_only
            sycl::group_barrier(item.get_sub_group());
            data[item.get_global_id(0)] = tile[item.get_local_id(0) ^ (bug ? 8 : 7)]; // data-race in sub_group_only
        });
    });
}

void local_fence_only(sycl::queue& queue, int bug) {
    const Ints cells(queue);
    const Ints out(queue);
    queue.parallel_for(groups, [=, data = cells.data, result = out.data](Item item) {
        data[item.get_global_id(0)] = 1; // data-race in local_fence_only
        item.barrier(bug ? sycl::access::fence_space::local_space : sycl::access::fence_space::global_space);
        result[item.get_global_id(0)] = data[item.get_global_id(0) ^ 1]; // data-race in local_fence_only
    });
}

void divergent(sycl::queue& queue, int bug) {
    queue.parallel_for(groups, [=](Item item) {
        if (item.get_local_id(0) >= static_cast<size_t>(bug)) {
            sycl::group_barrier(item.get_group()); // barrier-divergence in divergent
        }
    });
    queue.wait();
}

void missing_dependency(sycl::queue& queue, int bug) {
    const Ints cells(queue);
    const sycl::event filled = queue.fill(cells.data, 2, items); // kernel-race in missing_dependency
    queue.parallel_for(items, bug ? sycl::event() : filled, [=, data = cells.data](sycl::id<1> id) {
        data[id] += 1; // kernel-race in missing_dependency
    });
}

void copy_not_awaited(sycl::queue& queue, int bug) {
    const Ints cells(queue);
    std::vector<int> copy(items);
    sycl::event copied = queue.copy(cells.data, copy.data(), items); // host-race in copy_not_awaited
    if (!bug) {
        copied.wait();
    }
    std::printf("%d\n", copy[9]); // host-race in copy_not_awaited
    copied.wait();
}

void host_task(sycl::queue& queue, int bug) {
    const Ints cells(queue);
    const sycl::event first = queue.single_task([data = cells.data] {
        data[0] = 1; // host-race in host_task
    });
    queue.submit([&](sycl::handler& handler) {
        handler.depends_on(bug ? sycl::event() : first);
        handler.host_task([data = cells.data] { data[0] += 1; });
    });
    // The task's own thread makes the write, so it is found by comparing, at the next API call.
    queue.wait(); // host-race in host_task
}

void add_one(sycl::queue& queue, sycl::buffer<int>& counts) {
    queue.submit([&](sycl::handler& handler) {
        sycl::accessor count(counts, handler);
        handler.parallel_for(items, [=](sycl::id<1> id) { ++count[id]; });
    });
}

void before_write_back(sycl::queue& queue, int bug) {
    std::vector<int> values(items, 1);
    {
        sycl::buffer<int> counts(values);
        add_one(queue, counts);
        queue.wait();
        std::printf("%d\n", bug ? values[9] : sycl::host_accessor(counts)[9]); // host-race in before_write_back
        add_one(queue, counts);
        queue.wait();
    }
    std::printf("%d\n", values[9]);
}

void graph(sycl::queue& queue, int bug) {
    const Ints cells(queue);
    sycl::ext::oneapi::experimental::command_graph recorded(queue.get_context(), queue.get_device());
    recorded.begin_recording(queue);
    queue.parallel_for(items, [=, data = cells.data](sycl::id<1> id) {
        data[id + bug] += 1; // out-of-bounds in graph
    });
    recorded.end_recording();
    queue.ext_oneapi_graph(recorded.finalize()).wait();
}

/// The faulty twin never ends by itself, so this runs only when it is named.
void blocked_by_host_accessor(sycl::queue& queue, int bug) {
    std::vector<int> values(items, 1);
    sycl::buffer<int> counts(values);
    auto held = std::make_unique<sycl::host_accessor<int>>(counts); // @held
    add_one(queue, counts);
    std::thread releaser([&] {
        if (!bug) {
            std::this_thread::sleep_for(std::chrono::milliseconds(1500));
            held.reset();
        }
    });
    queue.wait(); // @blocked
    releaser.join();
}

} // namespace

int main(int argc, char** argv) {
#define SCENARIO(name) std::pair(#name, &name)
    std::vector<std::string> chosen(argv + 1, argv + argc);
    const int bug = static_cast<int>(std::count(chosen.begin(), chosen.end(), "bug"));
    sycl::queue queue;
    for (const auto& [name, run] : {SCENARIO(accessor),
                                    SCENARIO(local_accessor),
                                    SCENARIO(atomic_in_header),
                                    SCENARIO(pointer_in_capture),
                                    SCENARIO(copy_too_long),
                                    SCENARIO(device_memory_on_host),
                                    SCENARIO(other_context),
                                    SCENARIO(stack_pointer),
                                    SCENARIO(freed_twice),
                                    SCENARIO(leaked),
                                    SCENARIO(unwritten_buffer),
                                    SCENARIO(fields),
                                    SCENARIO(message),
                                    SCENARIO(sub_group_only),
                                    SCENARIO(local_fence_only),
                                    SCENARIO(divergent),
                                    SCENARIO(missing_dependency),
                                    SCENARIO(copy_not_awaited),
                                    SCENARIO(host_task),
                                    SCENARIO(before_write_back),
                                    SCENARIO(graph)}) {
        if (argc == 1 + bug || std::count(chosen.begin(), chosen.end(), name) > 0) {
            run(queue, bug);
        }
    }
    if (std::count(chosen.begin(), chosen.end(), "blocked_by_host_accessor") > 0) {
        blocked_by_host_accessor(queue, bug);
    }
    std::puts("done");
}
