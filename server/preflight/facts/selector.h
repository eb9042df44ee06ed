// Interprets the user's choice of SYCL devices in ONEAPI_DEVICE_SELECTOR or the older
// SYCL_DEVICE_FILTER.
#pragma once

#include "server/preflight/facts/facts.h"

namespace offload::preflight {

class DeviceSelector {
public:
    explicit DeviceSelector(const Facts& facts);

    /// The setting as NAME=VALUE; empty if the user has made no choice.
    [[nodiscard]] const std::string& setting() const { return setting_; }
    [[nodiscard]] bool is_valid() const { return valid_; }
    /// Whether the setting can select a GPU of this backend.
    [[nodiscard]] bool allows_gpus(const std::string& backend) const;
    /// Whether the setting can select any GPU.
    [[nodiscard]] bool allows_gpus() const;
    /// Whether the setting asks for Level Zero's GPUs, and does not merely allow them.
    [[nodiscard]] bool asks_for_level_zero() const;
    /// Whether the setting selects any of Level Zero's GPUs, if there are `count` of them.
    [[nodiscard]] bool selects_level_zero(size_t count) const;
    /// The probed devices that take SPIR-V and that the setting selects through any backend.
    [[nodiscard]] std::vector<OpenClProbe::Device> devices() const;

    // Values for ONEAPI_DEVICE_SELECTOR that select the same devices through one backend.
    [[nodiscard]] std::string through_opencl() const;
    [[nodiscard]] std::string through_level_zero() const;
    /// The value for the CPU route, where the program is shown only one device.
    [[nodiscard]] std::string for_sole_device() const;
    /// The value for our Level Zero driver, which has one device and no sub-devices.
    [[nodiscard]] std::string for_cpu_driver() const;
    /// The value for the vendor's Level Zero driver. It is empty if the user has made no choice.
    [[nodiscard]] std::string for_gpu_driver() const;

private:
    /// One backend and one device of a term such as "!opencl:0,1".
    struct Filter {
        bool discards = false;
        std::string backend;
        std::string device; ///< A type, a number or "*".
        std::string parts;  ///< Its sub-devices, as in ".*".

        [[nodiscard]] bool covers(const std::string& name) const {
            return backend == "*" || backend == name;
        }
        [[nodiscard]] bool is_for_all_gpus() const { return device == "*" || device == "gpu"; }
    };

    void add_term(const std::string& term);
    void add_old_term(const std::string& term);
    /// Returns the filter that selects device `number` of `backend`, or null if that device is not
    /// selected.
    [[nodiscard]] const Filter* find(const std::string& backend, size_t number, bool gpu) const;
    /// Returns the filter that selects `devices_[index]` through its vendor's own backend, or null.
    [[nodiscard]] const Filter* find_native(size_t index) const;
    /// Returns a setting with only the filters that apply to `backend`; empty if none of them
    /// selects anything.
    [[nodiscard]] std::string restricted_to(const std::string& backend) const;

    std::string setting_;
    std::string value_; ///< Of ONEAPI_DEVICE_SELECTOR.
    bool valid_ = true;
    std::vector<Filter> filters_;
    std::vector<OpenClProbe::Device> devices_; ///< In the order of their numbers in OpenCL.
};

} // namespace offload::preflight
