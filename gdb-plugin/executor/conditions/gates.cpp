#include "gdb-plugin/executor/conditions/gates.h"

#include "gdb-plugin/executor/conditions/calls.h"
#include "gdb-plugin/executor/conditions/operands.h"
#include "gdb-plugin/executor/conditions/spelling.h"
#include "gdb-plugin/executor/stepping/focus.h"

#include <algorithm>
#include <fmt/core.h>
#include <ranges>
#include <utility>

namespace offload::plugin {

namespace {

/// gdb takes about a second to test a condition this many times.
constexpr uint64_t hits_before_hint = 2000;

std::string without_macros(const std::string& condition) {
    const std::string reply = gdb::capture("macro expand " + condition);
    const std::string_view prefix = "expands to: ";
    return reply.starts_with(prefix) ? std::string(trim(reply.substr(prefix.size()))) : condition;
}

std::optional<Gate> compile_in_frame(decltype(compile_condition) compile, const Agent& agent,
                                     const std::string& condition) try {
    return compile(without_macros(condition), [&](const std::string& operand) {
        return resolve_operand(operand, agent.ids_address());
    });
} catch (const Error&) {
    // gdb reports the mistake when it tests the condition.
    return std::nullopt;
}

} // namespace

std::optional<Gate> compile_gate(const Agent& agent, const std::string& condition) {
    return compile_in_frame(compile_condition, agent, condition);
}

Gates::Gates(const Agent& agent)
    : agent_(agent), index_([&agent](size_t offset, std::span<const std::byte> bytes) {
          gdb::write_memory(agent.state().gates + offsetof(GateTable, index) + offset, bytes.data(),
                            bytes.size());
      }) {
    allow_calls_in_conditions();
}

std::vector<gdb::Breakpoint> Gates::conditions_at(uint64_t address) const {
    std::vector<gdb::Breakpoint> here;
    const auto numbers = numbers_.find(address);
    for (const int number : numbers != numbers_.end() ? numbers->second : std::set<int>()) {
        std::optional<gdb::Breakpoint> breakpoint = gdb::find_breakpoint(number);
        if (breakpoint && breakpoint->enabled &&
            std::ranges::any_of(breakpoint->locations, [&](const auto& at) {
                return at.enabled && at.address == address;
            })) {
            here.push_back(std::move(*breakpoint));
        }
    }
    const bool conditional = std::ranges::none_of(here, [](const auto& breakpoint) {
        return breakpoint.condition.empty() || breakpoint.scripted;
    });
    return conditional ? here : std::vector<gdb::Breakpoint>();
}

void Gates::watch(const std::vector<gdb::Breakpoint>& breakpoints) {
    traps_.reset();
    numbers_.clear();
    for (const gdb::Breakpoint& breakpoint : breakpoints) {
        respell(breakpoint);
        for (const gdb::Location& location : breakpoint.locations) {
            if (agent_.is_kernel_code(location.address)) {
                numbers_[location.address].insert(breakpoint.number);
            }
        }
    }
    // The user may add or delete a breakpoint while the program runs, and the installed gates are
    // then out of date.
    if (std::ranges::any_of(installed_, [&](const auto& entry) {
            return conditions_at(entry.first).size() != entry.second;
        })) {
        uninstall();
    }
    for (const uint64_t address : std::views::keys(numbers_)) {
        if (!hit_hooks_.contains(address) && !conditions_at(address).empty()) {
            hit_hooks_.try_emplace(address, address, [this, address] {
                on_hit(address);
                return false;
            });
        }
    }
}

void Gates::respell(const gdb::Breakpoint& breakpoint) {
    const auto in_kernel = std::ranges::find_if(
        breakpoint.locations, [&](const auto& at) { return agent_.is_kernel_code(at.address); });
    if (breakpoint.condition.empty() || in_kernel == breakpoint.locations.end() ||
        spellings_[breakpoint.number] == breakpoint.condition) {
        return;
    }
    const std::string& spelt = spellings_[breakpoint.number] =
        spelt_for_gdb(breakpoint.condition, in_kernel->address);
    if (spelt != breakpoint.condition) {
        gdb::capture(fmt::format("condition -force {} {}", breakpoint.number, spelt));
    }
}

void Gates::on_hit(uint64_t address) {
    const uint64_t hits = ++slow_hits_[address];
    if (hits != 1 && hits != hits_before_hint) {
        return;
    }
    const std::vector<gdb::Breakpoint> here = conditions_at(address);
    const std::vector<gdb::Trap>& traps = traps_ ? *traps_ : traps_.emplace(gdb::traps());
    // A gate skips the trap at its address. So we install none during a step, which that trap may
    // have to end, or where a dprintf shares the trap.
    const bool shared = std::ranges::any_of(traps, [&](const gdb::Trap& trap) {
        return is_step_trap(trap) ||
               (trap.enabled && trap.address == address && trap.type == "dprintf");
    });
    if (here.empty() || shared || (hits == 1 && install(address, here))) {
        hit_hooks_.at(address).disable();
    } else if (hits == hits_before_hint) {
        hit_hooks_.at(address).disable();
        if (hinted_.insert(here[0].condition).second) {
            gdb::say(fmt::format(
                "gdb has to test `{}` itself, which is slow. A test of ids, variables and memory "
                "runs in the program, also as the first part of `TEST && REST`, and so does "
                "`offload break LOCATION item N`.",
                here[0].condition));
        }
    }
}

bool Gates::install(uint64_t address, const std::vector<gdb::Breakpoint>& breakpoints) {
    if (gdb::read<uint8_t>(address) != gate_nop ||
        gdb::read<uint8_t>(address - gate_bytes) != gate_idle) {
        return false;
    }
    std::vector<Gate> gates;
    bool are_whole = true;
    for (const gdb::Breakpoint& breakpoint : breakpoints) {
        std::optional<Gate> gate = compile_gate(agent_, breakpoint.condition);
        are_whole &= gate.has_value();
        gate = gate ? gate : compile_in_frame(compile_first_parts, agent_, breakpoint.condition);
        if (!gate) {
            return false;
        }
        gates.push_back(*gate);
    }
    if (!index_.add(address, gates)) {
        return false;
    }
    installed_[address] = gates.size();
    gdb::write(address - gate_bytes, gate_call);
    return are_whole;
}

void Gates::uninstall() {
    if (agent_.is_live() && !installed_.empty()) {
        for (const auto& [address, count] : installed_) {
            gdb::write(address - gate_bytes, gate_idle);
        }
        index_.clear();
    }
    index_.forget();
    installed_.clear();
}

void Gates::remove() {
    uninstall();
    hit_hooks_.clear();
    slow_hits_.clear();
    traps_.reset();
}

} // namespace offload::plugin
