#pragma once

#include "server/contracts/kernel_interface.h"

#include <span>
#include <string>
#include <vector>

namespace offload::engine {

struct Run;

/// Follows a launch as it runs, on the thread that runs it. A launch can have several observers.
class Observer {
public:
    Observer() = default;
    Observer(const Observer&) = delete;
    Observer& operator=(const Observer&) = delete;
    virtual ~Observer() = default;

    /// `arguments` points to the value of each parameter, as the kernel gets it.
    virtual void begin(const Run& /*run*/, const void* const* /*arguments*/) {}
    /// `sub_groups` gives each work-item's sub-group.
    virtual void start_group(const std::vector<uint32_t>& /*sub_groups*/) {}
    /// Called in place of start_group for a group that a sample leaves out.
    virtual void skip_group() {}
    /// A group or sub-group is about to go on from a barrier or another collective.
    virtual void meet(Scope /*scope*/, uint32_t /*sub_group*/, uint32_t /*fence*/) {}
    /// If no observer reports divergence, the executor leaves a note about it instead.
    [[nodiscard]] virtual bool reports_divergence() const { return false; }
    /// Only `present` work-items came to a collective. It is called in one of them.
    virtual void diverge(Scope /*scope*/, size_t /*present*/, size_t /*expected*/) {}
    virtual void finish_item() {}
    virtual void end_group() {}
    /// A work-item is about to do something that cannot be undone, such as printing.
    virtual void before_side_effect() {}
    /// A work-item reads or writes a pixel outside an image.
    virtual void leave_image(bool /*writes*/, std::span<const int32_t> /*position*/,
                             std::span<const int64_t> /*size*/) {}
    virtual void fail_assertion(const std::string& /*where*/, const std::string& /*expression*/) {}
};

using Observers = std::span<Observer* const>;

} // namespace offload::engine
