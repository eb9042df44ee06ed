#include "server/preflight/route.h"

#include "server/preflight/facts/selector.h"
#include "server/preflight/rules/rules.h"

#include <algorithm>
#include <array>

namespace offload::preflight {

namespace {

using Device = OpenClProbe::Device;

constexpr const char* cpu_driver_poses =
    "Level Zero can show the CPU only as a GPU, which --no-pose forbids";

class Chooser {
public:
    Chooser(const Facts& facts, const Checks& checks)
        : facts_(facts), request_(facts.request), checks_(checks), selector_(facts) {}

    [[nodiscard]] Decision choose() const {
        const bool checks = request_.purpose != Purpose::debug;
        if (checks && request_.stop_on == StopChoice::device) {
            return refuse("kernels are checked on the host, so --stop-on device cannot work");
        }
        if (facts_.program.replays) {
            return for_replay();
        }
        if (facts_.program.needs_no_opencl()) {
            return with_adapter(for_regions());
        }
        const bool on_host_only = checks || request_.stop_on == StopChoice::host;
        if (request_.device == DeviceChoice::cpu) {
            return request_.stop_on == StopChoice::device
                       ? refuse("--stop-on device needs a GPU, and --device cpu rules one out")
                       : in_engine();
        }
        const Route vendor = facts_.program.cuda ? Route::nvidia : Route::intel;
        const std::string no_device = on_host_only ? "" : obstacle(vendor);
        if (!on_host_only && no_device.empty()) {
            return on_device(vendor);
        }
        if (request_.stop_on == StopChoice::device) {
            return refuse("kernels cannot stop on the device: " + no_device);
        }
        Decision decision = in_engine();
        // We explain why kernels cannot stop on the GPU only if that vendor's debugger could apply.
        const bool relevant = vendor == Route::nvidia || !facts_.system.cards.empty() ||
                              (has_intel_gpu(facts_) && facts_.level_zero_debugging.ran);
        if (relevant && !no_device.empty() && !selector_bars_gpus()) {
            decision.explanation += " They cannot stop on the GPU itself: " + no_device + ".";
        }
        return decision;
    }

private:
    static Decision refuse(const std::string& why) { return {std::nullopt, why + ".", {}}; }

    [[nodiscard]] bool selector_bars_gpus() const {
        return request_.device != DeviceChoice::gpu && facts_.program.sycl &&
               !selector_.allows_gpus();
    }

    /// Chooses between the `cpu` and `host` routes, and between OpenCL and Level Zero.
    [[nodiscard]] Decision in_engine() const {
        const Program& program = facts_.program;
        if (program.uses_only_level_zero()) {
            return through_level_zero(has_level_zero_gpu());
        }
        const bool wanted =
            program.sycl && program.openmp_build != OpenMpBuild::intel && sycl_wants_level_zero();
        const std::string why_not = wanted ? why_not_sycl_on_level_zero() : "";
        if (wanted && why_not.empty()) {
            Decision decision = through_level_zero(sycl_has_level_zero_gpu());
            decision.sycl_on_level_zero = true;
            return decision;
        }
        Decision decision = with_adapter(through_opencl());
        if (wanted) {
            decision.explanation +=
                " SYCL cannot stay on Level Zero, and has to go through OpenCL: " + why_not + ".";
        }
        return decision;
    }

    [[nodiscard]] Decision through_opencl() const {
        if (request_.device == DeviceChoice::cpu) {
            return on_cpu("as --device cpu asks");
        }
        if (selector_bars_gpus()) {
            return selector_.devices().empty() && find_device(false)
                       ? refuse(selector_.setting() +
                                " selects none of the devices that take "
                                "SPIR-V (fix: choose one that sycl-ls lists, or unset it)")
                       : on_cpu("as " + selector_.setting() + " asks");
        }
        if (find_device(true) && facts_.program.openmp_build != OpenMpBuild::intel) {
            return on_host();
        }
        return request_.device == DeviceChoice::gpu
                   ? refuse("--device gpu cannot work: " + why_no_gpu())
                   : on_cpu("because " + why_no_gpu());
    }

    [[nodiscard]] bool has_level_zero_gpu() const {
        return request_.device != DeviceChoice::cpu && !facts_.level_zero.gpu_driver.empty();
    }

    [[nodiscard]] bool sycl_has_level_zero_gpu() const {
        return has_level_zero_gpu() &&
               selector_.selects_level_zero(facts_.level_zero.devices.size());
    }

    /// A SYCL program that also calls Level Zero itself passes handles between the two, so it needs
    /// that backend.
    [[nodiscard]] bool sycl_wants_level_zero() const {
        return sycl_has_level_zero_gpu() || selector_.asks_for_level_zero() ||
               (facts_.program.level_zero && selector_.allows_gpus("level_zero"));
    }

    /// Empty if nothing stands in the way.
    [[nodiscard]] std::string why_not_sycl_on_level_zero() const {
        if (const Check loader = check_loader_for_sycl(facts_); loader.status != Status::pass) {
            return loader.found + " (fix: " + loader.fix + ")";
        }
        if (sycl_has_level_zero_gpu()) {
            return "";
        }
        if (request_.device == DeviceChoice::gpu && find_device(true)) {
            return why_no_level_zero_gpu();
        }
        return request_.may_pose ? "" : cpu_driver_poses;
    }

    [[nodiscard]] std::string why_no_level_zero_gpu() const {
        if (has_level_zero_gpu()) {
            return selector_.setting() + " selects no GPU that is here";
        }
        return has_intel_gpu(facts_) ? "the GPU has no working Level Zero driver"
                                     : "no Level Zero GPU was found";
    }

    [[nodiscard]] Decision through_level_zero(bool on_gpu) const {
        if (!on_gpu && request_.device == DeviceChoice::gpu) {
            return refuse("--device gpu cannot work: " + why_no_level_zero_gpu());
        }
        if (!on_gpu && !request_.may_pose) {
            return refuse(cpu_driver_poses);
        }
        if (const std::string why = obstacle(on_gpu ? Route::host : Route::cpu, false);
            !why.empty()) {
            return refuse(why);
        }
        if (on_gpu) {
            return {.route = Route::host,
                    .explanation =
                        keeps_gpu(facts_.level_zero.devices.front().name + ", through Level Zero"),
                    .level_zero = LevelZeroDriver::vendor};
        }
        return {.route = Route::cpu,
                .explanation = fmt::format(
                    "kernels run and {} on the CPU (gdb-offload's Level Zero driver), {}; it poses "
                    "as a GPU.",
                    request_.purpose == Purpose::check ? "are analysed" : "stop",
                    request_.device == DeviceChoice::cpu ? "as --device cpu asks"
                                                         : "because " + why_no_level_zero_gpu()),
                .level_zero = LevelZeroDriver::cpu};
    }

    /// Adds the Level Zero adapter to a decision that was made for another API, if the program may
    /// call Level Zero too.
    [[nodiscard]] Decision with_adapter(Decision decision) const {
        const Program& program = facts_.program;
        const bool unknown = !program.offloads() && !program.adaptive_cpp;
        const bool on_gpu = has_level_zero_gpu();
        // Libraries such as MPI look for Level Zero devices, and must not find a GPU that is not
        // there.
        const bool on_cpu =
            request_.may_pose && (program.level_zero ? request_.device != DeviceChoice::gpu
                                                     : request_.device == DeviceChoice::cpu);
        if ((!unknown && !program.level_zero) || (!on_gpu && !on_cpu)) {
            return decision;
        }
        if (decision.route) {
            decision.level_zero = on_gpu ? LevelZeroDriver::vendor : LevelZeroDriver::cpu;
            decision.explanation += on_gpu ? " Level Zero keeps its GPU (" +
                                                 facts_.level_zero.devices.front().name + ")."
                                           : " Level Zero is shown the CPU as a GPU.";
        } else if (const Decision alone = through_level_zero(on_gpu); unknown && alone.route) {
            const std::string why = decision.explanation;
            decision = alone;
            decision.explanation += " OpenCL cannot be followed: " + why;
        }
        decision.sycl_on_level_zero = unknown && sycl_wants_level_zero() &&
                                      why_not_sycl_on_level_zero().empty() &&
                                      on_gpu == sycl_has_level_zero_gpu();
        return decision;
    }

    [[nodiscard]] std::string keeps_gpu(const std::string& name) const {
        if (request_.checks_on_gpu) {
            return fmt::format(
                "the program keeps its GPU ({}), which checks its own launches where it can.",
                name);
        }
        return fmt::format(
            "the program keeps its GPU ({}); launches {} on the host, on the GPU's data.", name,
            request_.purpose == Purpose::debug ? "with a breakpoint stop" : "are analysed");
    }

    /// Describes the first check that rules the route out, with its fix; empty if none does.
    [[nodiscard]] std::string obstacle(Route route, bool needs_opencl = true) const {
        const Check* first = nullptr;
        for (const Check& check : checks_) {
            if (request_.purpose == Purpose::check && (check.id == "gdb" || check.id == "ptrace")) {
                continue;
            }
            if (!needs_opencl && is_about_opencl(check)) {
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

    [[nodiscard]] Decision for_replay() const {
        if (request_.device == DeviceChoice::gpu || request_.stop_on == StopChoice::device) {
            return refuse("a capture is replayed on the CPU, so it cannot use a GPU");
        }
        const std::string why = obstacle(Route::cpu, false);
        return why.empty()
                   ? Decision{Route::cpu, "the captured launch runs on the CPU, with no driver."}
                   : refuse(why);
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
        return {Route::host, keeps_gpu(device.name), device};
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
