#pragma once

#include "server/agent/session/host_frame.h"
#include "server/agent/session/program.h"

#include <array>
#include <bit>
#include <memory>

namespace offload::agent {

struct Range {
    uint32_t dimensions = 1;
    Size3 global{1, 1, 1};
    Size3 local{1, 1, 1};
    Size3 offset{};
    uint32_t sub_group_size = 0;    ///< 0 makes the whole group one sub-group.
    bool sub_groups_by_row = false; ///< Each row of the group starts a new sub-group.
};

/// Local memory is given by size. Everything else is bytes: a pointer's, for a buffer or an image.
struct Argument {
    std::string bytes;
    uint64_t local_bytes = 0;
    uint64_t buffer_bytes = 0; ///< From the pointer on; 0 if that is not known.

    template <typename Value> static Argument of(const Value& value, uint64_t buffer_bytes = 0) {
        const auto bytes = std::bit_cast<std::array<char, sizeof(std::array<Value, 1>)>>(value);
        return {std::string(bytes.data(), bytes.size()), 0, buffer_bytes};
    }
};

struct Launch;

/// Follows a launch as it runs, on the thread that runs it.
class Observer {
public:
    Observer() = default;
    Observer(const Observer&) = delete;
    Observer& operator=(const Observer&) = delete;
    virtual ~Observer() = default;

    /// Returns whether it has run the launch, in which case only `end` is called.
    virtual bool run_by_itself(const Launch& /*launch*/) { return false; }
    /// `arguments` is what the kernel's entry gets.
    virtual void begin(const Launch& launch, const void* const* arguments) = 0;
    /// `sub_groups` gives each work-item's sub-group.
    virtual void start_group(const std::vector<uint32_t>& sub_groups) = 0;
    /// In place of start_group, for a group that runs unobserved.
    virtual void skip_group() = 0;
    /// A group or sub-group is about to go on from a collective.
    virtual void meet(Scope scope, uint32_t sub_group, uint32_t fence) = 0;
    /// Whether it is told of a collective that only some reach.
    [[nodiscard]] virtual bool judges_divergence() const { return false; }
    /// In one of the `present` work-items, which the others did not join.
    virtual void diverge(Scope /*scope*/, size_t /*present*/, size_t /*expected*/) {}
    virtual void finish_item() {}
    virtual void end_group() {}
    /// While no other launch can run yet.
    virtual void end_groups() {}
    /// A work-item is about to do what cannot be undone.
    virtual void before_side_effect() {}
    virtual void leave_image(bool /*writes*/, std::span<const int32_t> /*position*/,
                             std::span<const int64_t> /*size*/) {}
    virtual void fail_assertion(const std::string& /*where*/, const std::string& /*expression*/) {}
    /// Also if the launch never began.
    virtual void end() {}
};

/// A launch in terms of no particular API, with all its memory reachable from the host.
struct Launch {
    Program::Slot* kernel = nullptr;
    Range range;
    std::vector<Argument> arguments;
    HostFrame host;
    bool deferred = false; ///< The host has moved on, so only `host.pc` still means anything.
    std::shared_ptr<Observer> observer;
};

} // namespace offload::agent
