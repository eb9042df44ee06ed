// The user's choice of SYCL devices: ONEAPI_DEVICE_SELECTOR, or its forerunner.
#pragma once

#include "server/preflight/facts/facts.h"

namespace offload::preflight {

class DeviceSelector {
public:
    explicit DeviceSelector(const Facts& facts);

    /// NAME=VALUE; empty if the user has made no choice.
    [[nodiscard]] const std::string& setting() const { return setting_; }
    [[nodiscard]] bool is_valid() const { return valid_; }
    /// Whether it may leave the program a GPU of that backend's.
    [[nodiscard]] bool allows_gpus(const std::string& backend) const;
    /// Whether it may leave the program any GPU.
    [[nodiscard]] bool allows_gpus() const;
    /// The probed devices that take SPIR-V and that it selects, through whichever backend.
    [[nodiscard]] std::vector<OpenClProbe::Device> devices() const;

    // Values for ONEAPI_DEVICE_SELECTOR that select the same devices through one backend.
    [[nodiscard]] std::string through_opencl() const;
    [[nodiscard]] std::string through_level_zero() const;
    /// For the CPU route, where the program is shown one device.
    [[nodiscard]] std::string for_sole_device() const;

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
    /// The filter by which `backend` offers its device of that number; null if it does not.
    [[nodiscard]] const Filter* find(const std::string& backend, size_t number, bool gpu) const;
    /// Likewise for one of `devices_`, through the backend of its GPU's vendor.
    [[nodiscard]] const Filter* find_native(size_t index) const;
    /// The filters that concern `backend`, spelt for it alone; empty if none selects anything.
    [[nodiscard]] std::string restricted_to(const std::string& backend) const;

    std::string setting_;
    bool valid_ = true;
    std::vector<Filter> filters_;
    std::vector<OpenClProbe::Device> devices_; ///< In the order of their numbers in OpenCL.
};

} // namespace offload::preflight
