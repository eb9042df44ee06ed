#include "gdb-plugin/executor/host/launches.h"

#include "gdb-plugin/logic/numbers.h"
#include "server/contracts/opencl_calls.h"

#include <algorithm>
#include <fmt/core.h>
#include <utility>

namespace offload::plugin {

namespace {

const Strings& api_calls() {
#define NAME(name, parameters) #name,
    static const Strings names{
#include "level_zero_calls.inc"
        // An older header of Level Zero lacks these two calls.
        "zeInitDrivers", "zeCommandListHostSynchronize", OFFLOAD_OPENCL_CALLS(NAME)};
#undef NAME
    return names;
}

std::string size_text(const Size3& size, uint32_t dimensions) {
    Strings parts;
    std::transform(size.begin(), size.begin() + dimensions, std::back_inserter(parts),
                   [](uint64_t part) { return std::to_string(part); });
    return join(parts, "x");
}

std::string describe_value(const Parameter& parameter, const LaunchRecord::Argument& argument) {
    if (!parameter.number || argument.size > argument.bytes.size()) {
        return "(" + count_of(argument.size, "byte") + ")";
    }
    const Numbers numbers({argument.bytes.begin(), argument.bytes.begin() + argument.size},
                          *parameter.number);
    Strings lanes;
    for (size_t lane = 0; lane < numbers.size(); ++lane) {
        lanes.push_back(numbers.text(numbers.at(lane)));
    }
    return lanes.size() == 1 ? lanes[0] : "{" + join(lanes, ", ") + "}";
}

std::string describe_argument(const Parameter& parameter, const LaunchRecord::Argument& argument) {
    if (!argument.is_set) {
        return "(not set)";
    }
    switch (parameter.kind) {
    case ParameterKind::buffer:
        if (argument.size == 0) {
            return argument.bytes == decltype(argument.bytes){} ? "NULL"
                                                                : "(a pointer to no buffer)";
        }
        return "buffer of " + count_of(argument.size, "byte");
    case ParameterKind::local:
        return count_of(argument.size, "local byte");
    case ParameterKind::value:
        return describe_value(parameter, argument);
    default:
        return parameter.kind == ParameterKind::image ? "image" : "sampler";
    }
}

} // namespace

Launches::Launches(const Agent& agent) : agent_(agent) {
    gdb::add_command(
        {"info offload launches", "List the latest launches, with their ranges and arguments."},
        [this](const std::string&) { list(); });
    gdb::add_prefix(
        "offload catch",
        "Stop in the host's code at a launch, an API call or a failure.\nEach catchpoint has a "
        "breakpoint's number, for `delete`, `disable` and `commands`.");
    gdb::add_command({.name = "offload catch launch",
                      .help = "Stop before a kernel is launched.\nUsage: offload catch launch "
                              "[KERNEL]\nKERNEL may be a glob.",
                      .candidates =
                          [&agent] {
                              Strings names;
                              std::ranges::transform(
                                  agent.kernels(), std::back_inserter(names),
                                  [](auto* record) { return record->kernel->display_name; });
                              return names;
                          }},
                     [this](const std::string& kernel) {
                         add_catchpoint(Catch::launch, kernel.empty() ? "*" : kernel);
                     });
    gdb::add_command(
        {.name = "offload catch api",
         .help = "Stop before an OpenCL or Level Zero call, and show its arguments.\nUsage: "
                 "offload catch api "
                 "NAME\nNAME may be a glob.",
         .candidates = api_calls},
        [this](const std::string& name) {
            if (std::ranges::none_of(api_calls(), [&](const std::string& call) {
                    return matches_glob(name, call);
                })) {
                throw Error(name.empty()
                                ? "Usage: offload catch api NAME"
                                : "\"" + name +
                                      "\" is no function of OpenCL's or Level Zero's core API.");
            }
            add_catchpoint(Catch::api, name);
        });
    gdb::add_command({"offload catch error",
                      "Stop when an OpenCL or Level Zero call fails, and show the error "
                      "and the arguments.\nUsage: offload catch error"},
                     [this](const std::string& rest) {
                         rest.empty() ? add_catchpoint(Catch::error, "*")
                                      : throw Error("Usage: offload catch error");
                     });
}

std::string Launches::describe(uint64_t number) const {
    const auto launch = gdb::read<LaunchRecord>(
        agent_.state().history + (number % DebuggerState::history_length * sizeof(LaunchRecord)));
    const Kernel& kernel = *agent_.kernel(launch.program, launch.kernel).kernel;
    Strings arguments;
    for (size_t index = 0; index < std::min(kernel.declared_parameters(), launch.arguments.size());
         ++index) {
        const Parameter& parameter = kernel.parameters[index];
        // SYCL passes an accessor's ranges as further arguments of the same name.
        if (index == 0 || parameter.name.empty() ||
            parameter.name != kernel.parameters[index - 1].name) {
            arguments.push_back((parameter.name.empty() ? "" : parameter.name + "=") +
                                describe_argument(parameter, launch.arguments.at(index)));
        }
    }
    return fmt::format(
               "{}({}{}), global {}, local {}{}", kernel.display_name, join(arguments, ", "),
               kernel.declared_parameters() > launch.arguments.size() ? ", ..." : "",
               size_text(launch.global, launch.dimensions),
               launch.local[0] == 0 ? "left open" : size_text(launch.local, launch.dimensions),
               launch.offset == Size3{}
                   ? ""
                   : ", offset " + size_text(launch.offset, launch.dimensions)) +
           (launch.taken_over ? ", in the executor" : "");
}

void Launches::list() const {
    const uint64_t count = agent_.state().launches;
    if (count == 0) {
        gdb::print(gdb::process_id() == 0 ? "The program is not running.\n"
                                          : "The program has not launched any kernels.\n");
    }
    for (uint64_t number = count - std::min<uint64_t>(count, DebuggerState::history_length) + 1;
         number <= count; ++number) {
        gdb::print(fmt::format("{:<4} {}\n", number, describe(number)));
    }
}

void Launches::add_catchpoint(Catch what, const std::string& pattern) {
    const auto index = static_cast<size_t>(what);
    const int number = gdb::break_if(catch_functions.at(index), [this, what, pattern](int own) {
        const std::string text =
            gdb::read_memory(gdb::read_register("rdi"), gdb::read_register("rsi"));
        const size_t end = text.find('\n');
        if (!matches_glob(pattern, text.substr(0, end))) {
            return false;
        }
        const uint64_t launch = agent_.state().launches;
        caught_[own] = what == Catch::launch && end + 1 == text.size()
                           ? fmt::format("launch {}, {}", launch, describe(launch))
                           : text.substr(end + 1);
        return true;
    });
    gdb::print(fmt::format("Catchpoint {} (offload {}{})\n", number,
                           std::array{"launch", "api", "error"}.at(index),
                           pattern == "*" ? "" : " " + pattern));
}

void Launches::synchronise(const std::vector<gdb::Breakpoint>& breakpoints) const {
    decltype(DebuggerState::catches) catches{};
    std::ranges::transform(catch_functions, catches.begin(), [&](const char* function) {
        return std::ranges::any_of(breakpoints, [&](const gdb::Breakpoint& breakpoint) {
            return breakpoint.enabled && breakpoint.spec.ends_with(function);
        });
    });
    agent_.write_state(&DebuggerState::catches, catches);
}

bool Launches::announce(const gdb::Stop& stop) {
    bool any = false;
    for (const auto& [number, text] : std::exchange(caught_, {})) {
        if (std::ranges::count(stop.breakpoints, number) > 0) {
            gdb::print(fmt::format("\nCatchpoint {}: {}\n", number, text));
            any = true;
        }
    }
    return any;
}

} // namespace offload::plugin
