#include "server/preflight/facts/selector.h"

#include <algorithm>
#include <span>

namespace offload::preflight {

namespace {

using Device = OpenClProbe::Device;

const Strings gpu_backends{"level_zero", "cuda", "hip"};

std::string native_backend(const Device& device) {
    if (contains(device.platform, "NVIDIA")) {
        return "cuda";
    }
    return contains(device.platform, "AMD") ? "hip" : "level_zero";
}

} // namespace

DeviceSelector::DeviceSelector(const Facts& facts)
    : value_(facts.variable("ONEAPI_DEVICE_SELECTOR")) {
    std::ranges::copy_if(facts.opencl.arranged.devices, std::back_inserter(devices_),
                         &Device::takes_spirv);
    const bool old = value_.empty();
    const std::string name = old ? "SYCL_DEVICE_FILTER" : "ONEAPI_DEVICE_SELECTOR";
    std::string value = facts.variable(name);
    setting_ = value.empty() ? "" : name + "=" + value;
    std::ranges::transform(value, value.begin(),
                           [](unsigned char letter) { return std::tolower(letter); });
    for (const std::string& term : split(replace_all(value, "ext_oneapi_", ""), old ? "," : ";")) {
        old ? add_old_term(term) : add_term(term);
    }
    if (!valid_) {
        filters_.clear();
    }
    // If the filters only discard devices, all other devices are selected.
    if (std::ranges::all_of(filters_, &Filter::discards)) {
        filters_.insert(filters_.begin(), {false, "*", "*"});
    }
}

void DeviceSelector::add_term(const std::string& term) {
    const bool discards = term.starts_with('!');
    const Strings sides = split(term.substr(discards ? 1 : 0), ":");
    valid_ &= sides.size() == 2;
    for (const std::string& device : sides.size() == 2 ? split(sides[1], ",") : Strings()) {
        const size_t dot = std::min(device.find('.'), device.size());
        filters_.push_back({discards, sides[0], device.substr(0, dot), device.substr(dot)});
    }
}

/// Parses a term of SYCL_DEVICE_FILTER: BACKEND:TYPE:NUMBER, where each part is optional.
void DeviceSelector::add_old_term(const std::string& term) {
    Filter filter{false, "*", "*"};
    for (const std::string& part : split(term, ":")) {
        if (part == "cpu" || part == "gpu" || part == "acc" || parse_number(part)) {
            filter.device = part == "acc" ? "fpga" : part;
        } else if (part != "*") {
            filter.backend = part;
        }
    }
    filters_.push_back(filter);
}

const DeviceSelector::Filter* DeviceSelector::find(const std::string& backend, size_t number,
                                                   bool gpu) const {
    const Filter* found = nullptr;
    for (const Filter& filter : filters_) {
        if (!filter.covers(backend) ||
            !contains(Strings{"*", gpu ? "gpu" : "cpu", std::to_string(number)}, filter.device)) {
            continue;
        }
        if (filter.discards && filter.parts.empty()) {
            return nullptr;
        }
        found = found == nullptr && !filter.discards ? &filter : found;
    }
    return found;
}

const DeviceSelector::Filter* DeviceSelector::find_native(size_t index) const {
    const std::string backend = native_backend(devices_[index]);
    const size_t number =
        std::ranges::count_if(std::span(devices_).first(index), [&](const Device& other) {
            return other.gpu && native_backend(other) == backend;
        });
    return devices_[index].gpu ? find(backend, number, true) : nullptr;
}

bool DeviceSelector::allows_gpus(const std::string& backend) const {
    bool allowed = false;
    for (const Filter& filter : filters_) {
        if (!filter.covers(backend)) {
            continue;
        }
        if (filter.discards && filter.is_for_all_gpus() && filter.parts.empty()) {
            return false;
        }
        // OpenCL numbers its CPUs and GPUs together.
        const auto number = parse_number(filter.device);
        const bool numbers_gpu =
            number && (backend != "opencl" || (*number < devices_.size() && devices_[*number].gpu));
        allowed |= !filter.discards && (filter.is_for_all_gpus() || numbers_gpu);
    }
    return allowed;
}

bool DeviceSelector::allows_gpus() const {
    return allows_gpus("opencl") ||
           std::ranges::any_of(gpu_backends,
                               [&](const std::string& backend) { return allows_gpus(backend); });
}

bool DeviceSelector::asks_for_level_zero() const {
    const bool named = std::ranges::any_of(filters_, [](const Filter& filter) {
        return filter.backend == "level_zero" && !filter.discards;
    });
    const auto bars_opencl = [](const Filter& filter) {
        return filter.backend == "opencl" && filter.discards && filter.is_for_all_gpus();
    };
    return allows_gpus("level_zero") && (named || std::ranges::any_of(filters_, bars_opencl));
}

bool DeviceSelector::selects_level_zero(size_t count) const {
    for (size_t number = 0; number < count; ++number) {
        if (find("level_zero", number, true) != nullptr) {
            return true;
        }
    }
    return false;
}

std::vector<Device> DeviceSelector::devices() const {
    std::vector<Device> selected;
    for (size_t index = 0; index < devices_.size(); ++index) {
        if (find("opencl", index, devices_[index].gpu) != nullptr ||
            find_native(index) != nullptr) {
            selected.push_back(devices_[index]);
        }
    }
    return selected;
}

std::string DeviceSelector::restricted_to(const std::string& backend) const {
    Strings terms;
    bool selects = false;
    for (const Filter& filter : filters_) {
        if (filter.covers(backend)) {
            terms.push_back((filter.discards ? "!" : "") + backend + ":" + filter.device +
                            filter.parts);
            selects |= !filter.discards;
        }
    }
    return selects ? join(terms, ";") : "";
}

std::string DeviceSelector::through_opencl() const {
    Strings numbers;
    bool needs_numbers = false;
    for (size_t index = 0; index < devices_.size(); ++index) {
        const Filter* own = find("opencl", index, devices_[index].gpu);
        if (const Filter* filter = own != nullptr ? own : find_native(index)) {
            numbers.push_back(std::to_string(index) + filter->parts);
            needs_numbers |= own == nullptr;
        }
    }
    // Device numbers are the last resort, because a script may give its programs other devices than
    // the probe saw.
    const bool just_gpus = std::ranges::all_of(filters_, [](const Filter& filter) {
        return contains(gpu_backends, filter.backend) && filter.is_for_all_gpus() &&
               !filter.discards && filter.parts.empty();
    });
    if (needs_numbers && !just_gpus) {
        return "opencl:" + join(numbers, ",");
    }
    const std::string own = restricted_to("opencl");
    return own.empty() ? "opencl:gpu" : own;
}

std::string DeviceSelector::through_level_zero() const {
    const std::string own = restricted_to("level_zero");
    return own.empty() || setting_.empty() || !valid_ ? "level_zero:gpu" : own;
}

std::string DeviceSelector::for_sole_device() const {
    for (size_t index = 0; index < devices_.size(); ++index) {
        const Filter* filter = devices_[index].gpu ? nullptr : find("opencl", index, false);
        if (filter != nullptr && !filter->parts.empty()) {
            return "opencl:0" + filter->parts;
        }
    }
    return "opencl:*";
}

std::string DeviceSelector::for_cpu_driver() const {
    const Filter* filter = find("level_zero", 0, true);
    const bool works = valid_ && !value_.empty() && filter != nullptr && filter->parts.empty();
    return works ? value_ : "level_zero:*";
}

std::string DeviceSelector::for_gpu_driver() const {
    return setting_.empty() || (valid_ && !value_.empty()) ? value_ : through_level_zero();
}

} // namespace offload::preflight
