#include "server/results/control.h"

#include "server/base/text.h"

#include <algorithm>
#include <array>
#include <thread>

namespace offload {

namespace {
constexpr const char* control_file = "control";
constexpr std::array<std::string_view, 4> names{"none", "pause", "resume", "stop"};
} // namespace

Control read_control(const Path& run) {
    const Strings words = split(try_read_file(run / control_file).value_or(""));
    const auto* name = words.size() == 2 ? std::ranges::find(names, words[0]) : names.end();
    return name == names.end() ? Control{}
                               : Control{static_cast<Directive>(name - names.begin()),
                                         parse_number(words[1]).value_or(0)};
}

void give_directive(const Path& run, Directive directive) {
    const Control before = read_control(run);
    if (before.directive != Directive::stop) {
        write_file(run / control_file, std::string(names.at(static_cast<size_t>(directive))) + " " +
                                           std::to_string(before.serial + 1) + "\n");
        std::this_thread::sleep_for(control_lifetime);
    }
}

} // namespace offload
