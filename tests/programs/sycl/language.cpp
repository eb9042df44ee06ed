// Kernels that use SYCL's less common features. Each prints its name and what its work-items found.
#include <sycl/sycl.hpp>

#include <cstdio>

namespace oneapi = sycl::ext::oneapi;
namespace experimental = oneapi::experimental;

experimental::device_global<int[4],
                            decltype(experimental::properties(experimental::device_image_scope))>
    table;

namespace {

constexpr size_t count = 16;
experimental::device_global<int> offset;

class Language {
public:
    ~Language() { sycl::free(out_, queue_); }

    void variables() {
        int* out = out_;
        int value = 50;
        queue_.copy(&value, offset).wait();
        queue_.single_task([=] { offset += table[3] = 4; }).wait();
        queue_.parallel_for(sycl::range<1>(count), [=](sycl::id<1> i) {
            out[i] = offset + table[i[0] % 4]; // @variables
        });
        show("variables");
        queue_.copy(offset, &value).wait();
        std::printf("host: %d\n", value);
    }

    void lanes() {
        in_sub_groups("mask", [](sycl::sub_group all, int i) {
            const auto mask = oneapi::group_ballot(all, i % 3 == 0);
            unsigned bits = 0;
            mask.extract_bits(bits);
            return 1000 * mask.count() + bits;
        });
        in_sub_groups("quads", [](sycl::sub_group all, int i) {
            return sycl::reduce_over_group(experimental::get_fixed_size_group<4>(all), i,
                                           sycl::plus<>());
        });
        in_sub_groups("sides", [](sycl::sub_group all, int i) {
            const auto side = experimental::get_ballot_group(all, i % 3 == 0);
            return 100 * sycl::inclusive_scan_over_group(side, i, sycl::plus<>()) +
                   sycl::group_broadcast(side, i, 1);
        });
        in_sub_groups("tangle", [](sycl::sub_group all, int i) {
            return i % 4 == 0 ? 0
                              : sycl::reduce_over_group(experimental::get_tangle_group(all), i,
                                                        sycl::maximum<>());
        });
        int* out = out_;
        in_sub_groups("barrier", [out](sycl::sub_group all, int i) {
            const auto pair = experimental::get_fixed_size_group<2>(all);
            out[i] = i;
            sycl::group_barrier(pair);
            const int other = out[i ^ 1];
            sycl::group_barrier(pair);
            return other;
        });
    }

    void numbers() {
        in_sub_groups("halves", [](sycl::sub_group, int i) {
            const sycl::float2 wide(2049.5F + 2 * i);
            return wide.convert<sycl::half, sycl::rounding_mode::rtz>()[0] +
                   static_cast<float>(oneapi::bfloat16(257.0F + i));
        });
    }

    void pixels() {
        int* out = out_;
        sycl::float4 colours[2] = {sycl::float4(0), sycl::float4(80)};
        sycl::image<2> image(colours, sycl::image_channel_order::rgba,
                             sycl::image_channel_type::fp32, sycl::range<2>(2, 1));
        sycl::sampler sampler(sycl::coordinate_normalization_mode::unnormalized,
                              sycl::addressing_mode::clamp_to_edge, sycl::filtering_mode::linear);
        queue_.submit([&](sycl::handler& handler) {
            auto texels = image.get_access<sycl::float4, sycl::access::mode::read>(handler);
            handler.parallel_for(sycl::range<1>(count), [=](sycl::id<1> i) {
                out[i] = texels.read(sycl::float2(i[0] / 8.0F, 0.5F), sampler)[0] +
                         texels.get_range()[0];
            });
        });
        show("pixels");
    }

private:
    template <typename Body> void in_sub_groups(const char* name, Body body) {
        int* out = out_;
        queue_.parallel_for(sycl::nd_range<1>(count, count),
                            [=](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(8)]] {
                                const int i = item.get_global_id(0);
                                out[i] = body(item.get_sub_group(), i);
                            });
        show(name);
    }

    void show(const char* name) {
        queue_.wait();
        std::printf("%s:", name);
        for (size_t i = 0; i < count; ++i) {
            std::printf(" %d", out_[i]);
        }
        std::printf("\n");
    }

    sycl::queue queue_;
    int* out_ = sycl::malloc_shared<int>(count, queue_);
};

} // namespace

int main(int argc, char** argv) {
    const std::string_view only = argc > 1 ? argv[1] : "";
    Language language;
    language.variables();
    if (only != "variables") {
        language.lanes();
        language.numbers();
        language.pixels();
    }
}
