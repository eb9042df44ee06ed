#pragma once

#include "server/engine/executor/launch.h"

namespace offload::agent::checks {

/// Passes what happens in a work-group on to the running checks.
class GroupCheck : public Observer {
public:
    void start_group(const std::vector<uint32_t>& sub_groups) override;
    [[nodiscard]] bool judges_divergence() const override { return true; }
    void meet(Scope scope, uint32_t sub_group, uint32_t fence) override;
    void diverge(Scope scope, size_t present, size_t expected) override;
    void finish_item() override;
    void leave_image(bool writes, std::span<const int32_t> position,
                     std::span<const int64_t> size) override;
};

} // namespace offload::agent::checks
