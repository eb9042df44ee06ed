// The JSON in a capture. Its names are released, and docs/capture-format.md explains each.
#pragma once

#include "server/capture/capture.h"

namespace offload::capture {

/// The kernels' texts are parts of their own, because SPIR-V is large and is not text.
using StoreText = std::function<Part(const std::string&)>;
using LoadText = std::function<std::string(Part)>;

/// Says what the launch changed. A block that it does not list is as it was before.
struct Result {
    struct Change {
        uint32_t block = 0;
        Part after = 0;
    };
    std::vector<Change> changes;
};

std::string to_description(Capture capture, const StoreText& store);
std::string to_description(Result result);
// These throw Damage.
Capture capture_from(std::string_view description, const LoadText& load);
Result result_from(std::string_view description);

} // namespace offload::capture
