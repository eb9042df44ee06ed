// What the Linux kernel must offer before an Intel GPU can be debugged.
#include "server/preflight/rules/rules.h"

#include <algorithm>

namespace offload::preflight {

namespace {

using Cards = std::vector<Card>;
constexpr const char* use_host = "gdb-offload --stop-on host PROGRAM";

template <typename Describe>
std::string each(const Cards& cards, Describe describe, const char* separator = "; ") {
    Strings parts;
    for (const Card& card : cards) {
        if (std::string part = describe(card); !part.empty()) {
            parts.push_back(std::move(part));
        }
    }
    return join(parts, separator);
}

bool has_switch(const Card& card) {
    return !card.switch_path.empty();
}

/// Passes if every card is good, warns if some are, and fails if none is.
template <typename Good> Check judge(Check check, const Cards& cards, Good good) {
    if (std::ranges::all_of(cards, good)) {
        return passed(check.id, check.found);
    }
    const bool some = std::ranges::any_of(cards, good);
    check.status = some ? Status::warn : Status::fail;
    check.blocks = some ? std::set<Route>() : std::set{Route::intel};
    return check;
}

Check check_family(const Cards& cards) {
    const std::string found = each(cards, [](const Card& card) {
        const Family family = family_of(card.device_id);
        return fmt::format("{} (8086:{:04x}) is {}{}", card.name, card.device_id,
                           family.name.empty() ? "of an unknown family" : family.name,
                           family.debuggable ? "" : ", which cannot be debugged");
    });
    Check check =
        judge({.id = "gpu-family",
               .found = found,
               .needed = "a discrete GPU from DG1 on, or an integrated one from Meteor Lake on",
               .fix = use_host},
              cards, [](const Card& card) { return family_of(card.device_id).debuggable; });
    const auto is_unknown = [](const Card& card) { return family_of(card.device_id).name.empty(); };
    if (check.status == Status::pass && std::ranges::any_of(cards, is_unknown)) {
        check.status = Status::warn;
        check.needed =
            "a family that Intel's driver can debug; ze-debug-attach asks the driver itself";
        check.fix = use_host;
    }
    return check;
}

Check check_virtual_function(const Cards& cards) {
    const std::string found = each(cards, [](const Card& card) {
        return card.name + (card.virtual_function ? " is an SR-IOV virtual function"
                                                  : " is a physical function");
    });
    return judge({.id = "gpu-physical-function",
                  .found = found,
                  .needed = "the physical function",
                  .fix = std::string("debug on the machine that owns the GPU, or: ") + use_host},
                 cards, [](const Card& card) { return !card.virtual_function; });
}

std::string driver_fix(const Cards& cards) {
    const bool xe = std::ranges::count(cards, "xe", &Card::driver) > 0;
    return xe ? "boot a kernel whose xe driver has Intel's eudebug patches"
              : "sudo apt install intel-i915-dkms && sudo reboot   (from Intel's GPU repository)";
}

Check check_driver(const Cards& cards) {
    const auto is_intels = [](const Card& card) {
        return has_switch(card) || card.has_prelim_interface;
    };
    const std::string found = each(cards, [&](const Card& card) {
        return fmt::format("{} uses {} {} driver{}", card.name,
                           is_intels(card) ? "Intel's" : "the mainline",
                           card.driver.empty() ? "kernel" : card.driver,
                           is_intels(card) ? "" : ", which a debugger cannot attach to");
    });
    return judge({.id = "kernel-driver",
                  .found = found,
                  .needed = "Intel's out-of-tree i915, or an xe with eudebug",
                  .fix = driver_fix(cards)},
                 cards, is_intels);
}

Check check_switch(const Cards& cards) {
    const std::string found = each(cards, [](const Card& card) {
        if (!has_switch(card)) {
            return card.name +
                   " has no debug switch (prelim_enable_eu_debug or device/enable_eudebug)";
        }
        return fmt::format("{} is {}", card.switch_path,
                           card.switch_value.empty() ? "unreadable" : card.switch_value);
    });
    const std::string commands = each(
        cards,
        [](const Card& card) {
            return has_switch(card) && card.switch_value != "1"
                       ? "echo 1 | sudo tee " + shell_quote(card.switch_path)
                       : "";
        },
        " && ");
    Check check{"kernel-debug-switch",
                Status::fail,
                found,
                "the debug switch at 1 on every card that has one",
                commands + "   # this resets the GPU",
                {Route::intel}};
    if (commands.empty()) {
        if (std::ranges::any_of(cards, has_switch)) {
            return passed(check.id, found);
        }
        check.fix = driver_fix(cards);
    }
    return check;
}

Check check_nodes(const Cards& cards) {
    const std::string found = each(cards, [](const Card& card) {
        if (!card.node_exists) {
            return card.node + " is missing";
        }
        return card.node + (card.node_accessible
                                ? " can be opened"
                                : " is closed to you; its group is " + card.node_group);
    });
    const auto closed = std::ranges::find(cards, false, &Card::node_accessible);
    const std::string fix = closed != cards.end() && closed->node_exists
                                ? fmt::format("sudo usermod -aG {} $USER   # then log in again",
                                              shell_quote(closed->node_group))
                                : "pass the node into the container: docker run --device /dev/dri";
    return judge({.id = "device-node",
                  .found = found,
                  .needed = "read and write access to the render node",
                  .fix = fix},
                 cards, [](const Card& card) { return card.node_accessible; });
}

Check check_ptrace(const System& system) {
    const uint64_t scope = system.ptrace_scope.value_or(0);
    const std::string found = system.ptrace_scope
                                  ? fmt::format("kernel.yama.ptrace_scope is {}", scope)
                                  : "Yama is not in use";
    const char* fix = "sudo sysctl kernel.yama.ptrace_scope=0";
    if (scope >= 3 || (scope == 2 && !system.may_trace_any)) {
        return {"ptrace",
                Status::fail,
                found + ", so gdb cannot trace any program",
                "0 or 1",
                scope >= 3 ? "set kernel.yama.ptrace_scope=0 in /etc/sysctl.d, and reboot" : fix,
                {Route::cpu, Route::host, Route::intel, Route::nvidia}};
    }
    if (scope > 0 && !system.may_trace_any && !system.cards.empty()) {
        return {"ptrace", Status::warn,
                found + ", which may keep gdbserver-ze from attaching under the xe driver",
                "0, or CAP_SYS_PTRACE", fix};
    }
    return passed("ptrace", found);
}

} // namespace

void check_intel_system(const Facts& facts, Checks& checks) {
    checks.push_back(check_ptrace(facts.system));
    const Cards& cards = facts.system.cards;
    for (const auto rule :
         {check_family, check_virtual_function, check_driver, check_switch, check_nodes}) {
        const Check check = rule(cards);
        checks.push_back(cards.empty() ? skipped(check.id, no_intel_gpu) : check);
    }
}

} // namespace offload::preflight
