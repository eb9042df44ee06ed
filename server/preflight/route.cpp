#include "server/preflight/route.h"

#include "server/preflight/facts/selector.h"
#include "server/preflight/rules/rules.h"

#include <algorithm>
#include <array>

namespace offload::preflight {

namespace {

using Device = OpenClProbe::Device;

class Chooser {
public:
    Chooser(const Facts& facts, const Checks& checks)
        : facts_(facts), request_(facts.request), checks_(checks), selector_(facts) {}

    [[nodiscard]] Decision choose() const {
        const bool checks = request_.purpose != Purpose::debug;
        if (checks && request_.stop_on == StopChoice::device) {
            return refuse("kernels are checked on the host, so --stop-on device cannot work");
        }
        if (facts_.program.needs_no_opencl()) {
            return for_regions();
        }
        const bool on_host_only = checks || request_.stop_on == StopChoice::host;
        if (request_.device == DeviceChoice::cpu) {
            return request_.stop_on == StopChoice::device
                       ? refuse("--stop-on device needs a GPU, and --device cpu rules one out")
                       : on_cpu("as --device cpu asks");
        }
        const Route vendor = facts_.program.cuda ? Route::nvidia : Route::intel;
        const std::string no_device = on_host_only ? "" : obstacle(vendor);
        if (!on_host_only && no_device.empty()) {
            return on_device(vendor);
        }
        if (request_.stop_on == StopChoice::device) {
            return refuse("kernels cannot stop on the device: " + no_device);
        }
        const bool gpu_required = request_.device == DeviceChoice::gpu;
        if (!gpu_required && facts_.program.sycl && !selector_.allows_gpus()) {
            return selector_.devices().empty() && find_device(false)
                       ? refuse(selector_.setting() +
                                " selects none of the devices that take "
                                "SPIR-V (fix: choose one that sycl-ls lists, or unset it)")
                       : on_cpu("as " + selector_.setting() + " asks");
        }
        // We explain why kernels cannot stop on the GPU only if that vendor's debugger could apply.
        const bool relevant = vendor == Route::nvidia || has_intel_gpu(facts_);
        const std::string why_not_device = relevant && !no_device.empty()
                                               ? " They cannot stop on the GPU itself: " + no_device
                                               : "";
        Decision decision = refuse("--device gpu cannot work: " + why_no_gpu());
        if (find_device(true) && facts_.program.openmp_build != OpenMpBuild::intel) {
            decision = on_host();
        } else if (!gpu_required) {
            decision = on_cpu("because " + why_no_gpu());
        }
        decision.explanation += why_not_device.empty() ? "" : why_not_device + ".";
        return decision;
    }

private:
    static Decision refuse(const std::string& why) { return {std::nullopt, why + ".", {}}; }

    /// Describes the first check that rules the route out, with its fix; empty if none does.
    [[nodiscard]] std::string obstacle(Route route) const {
        const Check* first = nullptr;
        for (const Check& check : checks_) {
            if (request_.purpose == Purpose::check && (check.id == "gdb" || check.id == "ptrace")) {
                continue;
            }
            // The backend check wins: if the program cannot use the route, fixing the machine would
            // not help.
            if (check.blocks.contains(route) && (first == nullptr || check.id == "backend")) {
                first = &check;
            }
        }
        if (first != nullptr) {
            return first->found + (first->fix.empty() ? "" : " (fix: " + first->fix + ")");
        }
        const Debugger& vendors = route == Route::intel ? facts_.gdb_oneapi : facts_.cuda_gdb;
        const bool other_gdb = (route == Route::intel || route == Route::nvidia) &&
                               !request_.gdb.empty() && request_.gdb != vendors.name;
        return other_gdb ? "that takes " + vendors.name + ", and --gdb names another debugger" : "";
    }

    [[nodiscard]] std::optional<Device> find_device(bool gpu) const {
        std::optional<Device> best;
        std::vector<Device> candidates =
            facts_.program.sycl ? selector_.devices() : std::vector<Device>();
        // The CPU may replace any device that the user selected, but a GPU that was not selected
        // may not.
        if (!facts_.program.sycl || !gpu) {
            std::ranges::copy(facts_.opencl.arranged.devices, std::back_inserter(candidates));
        }
        for (const Device& device : candidates) {
            if (device.gpu == gpu && (device.takes_spirv || !facts_.program.needs_spirv()) &&
                !best) {
                best = device;
            }
        }
        return best;
    }

    [[nodiscard]] std::string why_no_gpu() const {
        if (facts_.program.sycl &&
            std::ranges::any_of(
                facts_.opencl.arranged.devices,
                [](const Device& device) { return device.gpu && device.takes_spirv; }) &&
            !find_device(true)) {
            return selector_.setting() + " selects no GPU that is here";
        }
        if (std::ranges::any_of(facts_.opencl.arranged.devices, &Device::gpu)) {
            return "the GPU's OpenCL runtime takes no SPIR-V";
        }
        return has_intel_gpu(facts_) || facts_.system.has_nvidia_gpu
                   ? "the GPU has no OpenCL runtime"
                   : "no GPU was found";
    }

    [[nodiscard]] Decision on_device(Route vendor) const {
        return {vendor,
                vendor == Route::nvidia
                    ? "kernels run and stop on the NVIDIA GPU, under cuda-gdb, because the program "
                      "uses CUDA."
                    : fmt::format("kernels run and stop on the GPU ({}), under gdb-oneapi, because "
                                  "preflight passed.",
                                  facts_.level_zero_debugging.devices.front().name),
                {}};
    }

    [[nodiscard]] Decision for_regions() const {
        if (request_.device == DeviceChoice::gpu || request_.stop_on == StopChoice::device) {
            return refuse(
                "clang's and GCC's target regions stop on the CPU only; use --device cpu");
        }
        if (const std::string why = obstacle(Route::cpu); !why.empty()) {
            return refuse(why);
        }
        const Check& device = *std::ranges::find(checks_, "openmp-device", &Check::id);
        return {Route::cpu,
                device.status == Status::pass
                    ? fmt::format("target regions run and {} on LLVM's CPU device, which has "
                                  "memory of its own.",
                                  request_.purpose == Purpose::check ? "are analysed" : "stop")
                    : device.found + ".",
                {}};
    }

    [[nodiscard]] Decision on_host() const {
        if (const std::string why = obstacle(Route::host); !why.empty()) {
            return refuse(why);
        }
        const Device device = find_device(true).value_or(Device{});
        return {Route::host,
                fmt::format(
                    "the program keeps its GPU ({}); launches {} on the host, on the GPU's data.",
                    device.name,
                    request_.purpose == Purpose::debug ? "with a breakpoint stop" : "are analysed"),
                device};
    }

    [[nodiscard]] Decision on_cpu(const std::string& reason) const {
        if (const std::string why = obstacle(Route::cpu); !why.empty()) {
            return refuse(why);
        }
        const std::optional<Device> device = find_device(false);
        if (!device) {
            return refuse(facts_.program.sycl ? "no OpenCL runtime for the CPU takes SPIR-V, which "
                                                "SYCL needs (fix: install Intel's, as "
                                                "scripts/setup in gdb-offload's sources does)"
                                              : "there is no OpenCL runtime for the CPU (fix: sudo "
                                                "apt install pocl-opencl-icd)");
        }
        return {Route::cpu,
                fmt::format("kernels run and {} on the CPU ({}), {}{}.",
                            request_.purpose == Purpose::check ? "are analysed" : "stop",
                            trim(device->name), reason,
                            request_.may_pose && (!facts_.program.sycl || selector_.allows_gpus())
                                ? "; it poses as a GPU if the program wants one"
                                : ""),
                *device};
    }

    const Facts& facts_;
    const Request& request_;
    const Checks& checks_;
    DeviceSelector selector_;
};

} // namespace

Decision choose_route(const Facts& facts, const Checks& checks) {
    Decision decision = Chooser(facts, checks).choose();
    if (facts.program.adaptive_cpp) {
        decision.explanation =
            adaptive_cpp_limit + std::string(". For OpenCL launches, ") + decision.explanation;
    }
    return decision;
}

std::string name_of(Route route) {
    constexpr std::array names{"cpu", "host", "intel", "nvidia"};
    return names.at(static_cast<size_t>(route));
}

} // namespace offload::preflight
