#include "server/agent/session/known_lines.h"

#include "server/base/shared.h"

namespace offload::agent {

namespace {

/// No process has an address this high. The made-up ones count down from it.
constexpr uintptr_t top_address = UINTPTR_MAX;

auto known_lines() {
    static auto& lines = lasting<Shared<std::vector<Location>>>();
    return lines.lock();
}

} // namespace

HostStack stack_for_line(Location location) {
    const auto lines = known_lines();
    lines->push_back(std::move(location));
    return HostStack::of(top_address - (lines->size() - 1));
}

std::optional<Location> known_line(const HostStack& stack, const std::string& role) {
    const auto lines = known_lines();
    if (stack.addresses().size() != 1 || top_address - stack.addresses()[0] >= lines->size()) {
        return std::nullopt;
    }
    Location location = lines->at(top_address - stack.addresses()[0]);
    location.role = role;
    return location;
}

} // namespace offload::agent
