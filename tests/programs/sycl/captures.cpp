// Kernels whose braces stand on lines of their own, and which write through captures and members.
#include <sycl/sycl.hpp>

#include <cstdio>

// clang-format off
struct Tally
{
    int sum = 0;
    void add(int value)
    {
        sum += value; // @add
    }
};

struct Fill
{
    int* out;
    int base;
    void operator()(sycl::id<1> id) const
    {
        const int i = id[0]; // @fill
        out[i] = base + i;
    }
};

int main()
{
    sycl::queue queue;
    int* totals = sycl::malloc_shared<int>(4, queue);
    std::fill_n(totals, 4, 0);
    queue.parallel_for(sycl::range<1>(2), [=](sycl::id<1> id) // @lambda
    {
        int own = 40 + static_cast<int>(id[0]); // @first
        totals[id] = own;
        const auto raise = [&](int by)
        {
            own += by; // @raise
        };
        raise(2);
        Tally tally;
        tally.add(own);
    }).wait();
    queue.parallel_for(sycl::range<1>(2), Fill{totals + 2, 7}).wait(); // @functor
    std::printf("totals %d %d\n", totals[1], totals[3]);
    sycl::free(totals, queue);
}
