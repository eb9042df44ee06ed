#include "gdb-plugin/executor/travel/lanes.h"

#include "gdb-plugin/gdb/user_actions.h"

#include <fmt/core.h>
#include <utility>

namespace offload::plugin {

namespace {

/// gdb cannot parse `thread :3`, a hook is not told its command's arguments, and `thread` cannot be
/// replaced without losing its subcommands. So we notice that the command has failed, and then
/// help.
void explain_failed_thread_commands(const Agent& agent) {
    const auto has_failed = std::make_shared<bool>(false);
    const auto explain = [has_failed] {
        if (std::exchange(*has_failed, false)) {
            gdb::say(
                "if you meant a SIMD lane: here a work-item is not a lane of a thread. In place "
                "of `thread :N`, use `offload item X`. In place of `thread apply :* COMMAND`, "
                "use `thread apply all-lanes COMMAND`, or `offload gather` and `offload print`.");
        }
    };
    for (const char* command : {"thread", "thread apply"}) {
        gdb::before_command(command, [&agent, has_failed, explain] {
            explain();
            *has_failed = agent.work_item().has_value();
        });
        gdb::after_command(command, [has_failed] { *has_failed = false; });
    }
    gdb::on_prompt(explain);
    gdb::on_resume(explain);
    gdb::on_gdb_exit(explain);
}

} // namespace

void add_lane_commands(Agent& agent, Group& group, Together& together) {
    explain_failed_thread_commands(agent);
    gdb::add_command({"thread apply all-lanes",
                      "Apply a command to each work-item of the work-group that is at a line.\n"
                      "Usage: thread apply all-lanes COMMAND\n"
                      "If some have not started, the group is gathered first."},
                     [&](const std::string& command) {
                         if (command.empty() || !agent.work_item()) {
                             throw Error(command.empty()
                                             ? "Usage: thread apply all-lanes COMMAND"
                                             : "The program is not stopped in a kernel.");
                         }
                         if (!std::ranges::all_of(read_items(agent), &Item::has_frames)) {
                             together.gather(false);
                         }
                         group.apply(command);
                     });
}

} // namespace offload::plugin
