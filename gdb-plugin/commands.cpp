#include "gdb-plugin/commands.h"

#include "gdb-plugin/core/environment.h"
#include "gdb-plugin/logic/condition.h"
#include "server/base/process.h"
#include "server/contracts/locations.h"

#include <fmt/core.h>

namespace offload::plugin {

namespace {

void show_or_change_item(Device& device, const std::string& argument) {
    std::optional<WorkItem> item = device.work_item();
    if (!item) {
        throw Error("The program is not stopped in a kernel.");
    }
    if (!argument.empty() && parse_id(argument) != item->global_id) {
        const Triple id = parse_id(argument);
        for (size_t axis = 0; axis < id.size(); ++axis) {
            if (item->global_size[axis] != 0 &&
                id[axis] - item->global_offset[axis] >= item->global_size[axis]) {
                throw Error(fmt::format("There is no work-item {}: the launch has {}.",
                                        format_id(id), format_id(item->global_size)));
            }
        }
        device.focus(*item, id);
        item = device.work_item();
    }
    if (item) {
        gdb::print(describe(*item));
    }
}

void break_in_item(const std::string& argument) {
    const size_t keyword = argument.rfind(" item ");
    if (keyword == std::string::npos) {
        throw Error("Usage: offload break LOCATION item X[,Y[,Z]]");
    }
    const Triple id = parse_id(argument.substr(keyword + 6));
    const std::string condition =
        environment_value(variable::openmp) == "1"
            ? fmt::format("$_omp_thread() == {} && $_omp_team() == {}", id[0], id[1])
            : condition_for_item(id);
    gdb::execute(fmt::format("break {} if {}", argument.substr(0, keyword), condition));
}

void preflight(const std::string& argument) {
    Strings words{command_path(), "preflight"};
    if (const std::string program = gdb::program_path(); !program.empty()) {
        words.insert(words.end(), {"--loaded-program", program});
    }
    for (std::string& word : split_quoted(argument)) {
        words.push_back(std::move(word));
    }
    const Outcome outcome = run({.words = words, .environment = program_environment()});
    if (outcome.output.empty()) {
        throw Error(outcome.errors.empty() ? "preflight " + outcome.describe()
                                           : std::string(trim(outcome.errors)));
    }
    gdb::print(outcome.output);
}

} // namespace

void add_common_commands() {
    gdb::add_prefix("offload", "Commands for offloaded kernels.");
    gdb::add_prefix("info offload", "Show what is known about offloaded kernels.");
    gdb::add_command({.name = "preflight",
                      .help = "Check what kernel debugging needs on this machine.\n"
                              "Usage: preflight [OPTIONS] [PROGRAM]\n"
                              "The options are those of `gdb-offload preflight`.",
                      .completes = gdb::Completion::file},
                     preflight);
}

void add_work_item_commands(Device& device) {
    gdb::add_command(
        {"offload item",
         "Show or change the work-item in focus.\n"
         "Usage: offload item [X[,Y[,Z]]]\n"
         "The numbers are its global id. If that work-item has not started, the program runs\n"
         "until it reaches the current line."},
        [&device](const std::string& argument) { show_or_change_item(device, argument); });
    gdb::add_command({.name = "offload break",
                      .help = "Set a breakpoint that stops in one work-item only.\n"
                              "Usage: offload break LOCATION item X[,Y[,Z]]\n"
                              "The numbers are its global id.",
                      .completes = gdb::Completion::location},
                     break_in_item);
}

} // namespace offload::plugin
