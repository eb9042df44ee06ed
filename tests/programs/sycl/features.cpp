// One kernel for each family of SYCL built-ins. Prints every result, so that runs can be compared.
#include <sycl/sycl.hpp>

#include <cassert>
#include <cmath>
#include <complex>
#include <cstdio>
#include <numeric>
#include <string_view>

namespace {

constexpr size_t count = 64;
constexpr sycl::specialization_id<int> factor(1);
sycl::ext::oneapi::experimental::device_global<int> counter;

// Every kernel calls this, so one breakpoint sends all of them to the executor.
int touch(size_t index) {
    return static_cast<int>(index); // @touch
}

class Features {
public:
    Features() = default;
    Features(const Features&) = delete;
    Features& operator=(const Features&) = delete;
    ~Features() { sycl::free(out_, queue_); }

    void reduction() {
        auto sum = sycl::reduction(out_, sycl::plus<>());
        auto most = sycl::reduction(out_ + 1, sycl::maximum<>());
        queue_.parallel_for(sycl::range<1>(1000), sum, most, [](sycl::id<1> i, auto& s, auto& m) {
            s += touch(i);
            m.combine(touch(i) % 77);
        });
        show("reduction");
    }

    void groups() {
        in_groups("groups", [](sycl::nd_item<1> item, int i) {
            const auto group = item.get_group();
            return sycl::reduce_over_group(group, i, sycl::plus<>()) +
                   sycl::exclusive_scan_over_group(group, i, sycl::plus<>()) +
                   sycl::inclusive_scan_over_group(group, i % 5, sycl::maximum<>()) +
                   sycl::reduce_over_group(group, 1 + (i % 16 / 15), sycl::multiplies<>()) +
                   sycl::reduce_over_group(group, i * 7, sycl::bit_xor<>()) +
                   sycl::group_broadcast(group, i, 3) + sycl::any_of_group(group, i == 40) +
                   sycl::all_of_group(group, i < 32) +
                   static_cast<int>(sycl::reduce_over_group(group, 0.5F * i, sycl::minimum<>()));
        });
    }

    void sub_groups() {
        int* out = out_;
        queue_.parallel_for(range_, [=](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(8)]] {
            const auto lanes = item.get_sub_group();
            const int i = touch(item.get_global_id(0));
            const int lane = static_cast<int>(lanes.get_local_linear_id());
            const int left = sycl::shift_group_left(lanes, i, 1);
            const int right = sycl::shift_group_right(lanes, i, 2);
            sycl::group_barrier(lanes);
            out[i] = sycl::reduce_over_group(lanes, i, sycl::plus<>()) + (lane < 7 ? left : 0) +
                     (lane > 1 ? right : 0) + sycl::permute_group_by_xor(lanes, i, 3) +
                     sycl::select_from_group(lanes, i * 3, 7 - lane) +
                     sycl::group_broadcast(lanes, i, 2) +
                     static_cast<int>(lanes.get_group_linear_id() * lanes.get_group_range()[0]);
        });
        show("sub-groups");
    }

    void maths() {
        in_groups("maths", [](sycl::nd_item<1>, int i) {
            const float x = 0.1F * static_cast<float>(i);
            const sycl::float4 v(x, 1, 2, 3);
            const std::complex<float> z = std::complex<float>(x, 1) * std::complex<float>(2, x);
            const double sum = sycl::sin(x) + std::exp(x / 4) + sycl::pow(x + 1.0, 1.5) +
                               sycl::dot(v, v) + sycl::length(v) + sycl::fmax(x, 2.F) + z.imag() +
                               static_cast<float>(sycl::half(x) * sycl::half(2));
            return static_cast<int>(sum * 7) + sycl::clamp(i, 3, 9) + sycl::popcount(i) +
                   sycl::isnan(x) + v.convert<int, sycl::rounding_mode::rte>()[0] +
                   sycl::ctz(i + 1);
        });
    }

    void atomics() {
        int* out = out_;
        queue_.parallel_for(range_, [=](sycl::nd_item<1> item) {
            using sycl::memory_order, sycl::memory_scope;
            using Int = sycl::atomic_ref<int, memory_order::relaxed, memory_scope::device>;
            using Float = sycl::atomic_ref<float, memory_order::relaxed, memory_scope::device>;
            const int i = touch(item.get_global_id(0));
            Int(out[0]).fetch_add(i);
            Int(out[1]).fetch_max(i);
            Int(out[2]).fetch_or(1 << (i % 9));
            Float(*reinterpret_cast<float*>(out + 3)).fetch_add(1.F);
            int seen = Int(out[4]).load();
            while (!Int(out[4]).compare_exchange_strong(seen, seen + 2)) {
            }
            sycl::atomic_fence(memory_order::acq_rel, memory_scope::work_group);
        });
        show("atomics");
    }

    void specialised() {
        int* out = out_;
        for (const int value : {3, 42}) {
            queue_.submit([&](sycl::handler& handler) {
                handler.set_specialization_constant<factor>(value);
                handler.parallel_for(count, [=](sycl::item<1> i, sycl::kernel_handler kernel) {
                    out[i] = touch(i) * kernel.get_specialization_constant<factor>();
                });
            });
            show("specialised");
        }
    }

    void hierarchical() {
        int* out = out_;
        queue_.submit([&](sycl::handler& handler) {
            const sycl::range<1> groups(4);
            const sycl::range<1> items(16);
            handler.parallel_for_work_group(groups, items, [=](sycl::group<1> group) {
                const int base = 100 * static_cast<int>(group.get_group_id(0));
                group.parallel_for_work_item([&](sycl::h_item<1> item) {
                    out[item.get_global_id(0)] = base + touch(item.get_local_id(0));
                });
            });
        });
        show("hierarchical");
    }

    void copies() {
        int* out = out_;
        std::iota(out, out + count, 0);
        queue_.submit([&](sycl::handler& handler) {
            const sycl::local_accessor<int> tile(32, handler);
            handler.parallel_for(range_, [=](sycl::nd_item<1> item) {
                using sycl::access::address_space, sycl::access::decorated;
                const auto from =
                    sycl::address_space_cast<address_space::global_space, decorated::yes>(out);
                const auto first = static_cast<std::ptrdiff_t>(32 * item.get_group(0));
                item.wait_for(item.async_work_group_copy(tile.get_multi_ptr<decorated::yes>(),
                                                         from + first, 32));
                sycl::group_barrier(item.get_group());
                out[item.get_global_id(0)] = tile[31 - touch(item.get_local_id(0))];
            });
        });
        show("copies");
    }

    void printing() {
        queue_.submit([&](sycl::handler& handler) {
            sycl::stream stream(1024, 128, handler);
            handler.single_task(
                [=] { stream << "stream " << touch(7) << ' ' << 1.5F << sycl::endl; });
        });
        queue_.wait();
        std::fflush(stdout);
        queue_.single_task(
            [] { sycl::ext::oneapi::experimental::printf("printf %d %.2f\n", touch(9), 2.5F); });
        queue_.wait();
    }

    void failing_assert() {
        in_groups("assert", [](sycl::nd_item<1>, int i) {
            assert(i != 37); // @assert
            return i;
        });
    }

    void device_variable() {
        int* out = out_;
        const int start = 5;
        queue_.copy(&start, counter).wait();
        queue_.single_task([=] { out[0] = counter + touch(1); });
        show("device_global");
    }

private:
    template <typename Body> void in_groups(const char* name, Body body) {
        int* out = out_;
        queue_.parallel_for(range_, [=](sycl::nd_item<1> item) {
            const int i = touch(item.get_global_id(0));
            out[i] = body(item, i);
        });
        show(name);
    }

    void show(const char* name) {
        queue_.wait();
        std::printf("%s:", name);
        for (size_t i = 0; i < count; ++i) {
            std::printf(" %d", out_[i]);
            out_[i] = 0;
        }
        std::printf("\n");
        std::fflush(stdout);
    }

    int* zeroed() {
        int* memory = sycl::malloc_shared<int>(count, queue_);
        queue_.fill(memory, 0, count).wait();
        return memory;
    }

    sycl::queue queue_;
    sycl::nd_range<1> range_{count, 32};
    int* out_ = zeroed();
};

} // namespace

int main(int argc, char** argv) {
    const std::string_view mode = argc > 1 ? argv[1] : "";
    Features features;
    if (mode == "assert") {
        features.failing_assert();
    } else if (mode == "device_global") {
        features.device_variable();
    } else {
        features.reduction();
        features.groups();
        features.sub_groups();
        features.maths();
        features.atomics();
        features.specialised();
        features.hierarchical();
        features.copies();
        features.printing();
    }
}
