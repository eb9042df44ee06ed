// Preloaded into a SYCL program that can ask for either a CPU or a GPU. SYCL fixes a device's type
// before the program chooses, so the CPU poses as a GPU from the start. These replacements keep
// it available as the CPU that it is.
#pragma GCC visibility push(default)

// NOLINTBEGIN: the names and signatures are SYCL's.
namespace sycl {
inline namespace _V1 {

class device {
public:
    bool is_gpu() const;
    bool is_cpu() const;
};

static bool cpu_chosen = false;

int cpu_selector_v(const device&) {
    cpu_chosen = true;
    return 1;
}

int gpu_selector_v(const device&) {
    cpu_chosen = false;
    return 1;
}

bool device::is_gpu() const {
    return !cpu_chosen;
}

bool device::is_cpu() const {
    return cpu_chosen;
}

} // namespace _V1
} // namespace sycl
// NOLINTEND
