#include "server/agent/dispatch/sub_group_size.h"

#include "server/agent/session/analysis.h"
#include "server/agent/session/log.h"

namespace offload::agent {

uint32_t chosen_sub_group_size(const LoadedKernel* kernel) {
    const uint32_t size = analysis().sub_group_size;
    if (size == 0 || kernel == nullptr || !kernel->obstacle().empty()) {
        return 0;
    }
    const uint32_t required = kernel->kernel->required_sub_group_size;
    if (required != 0 && required != size) {
        reporter().note("kernel " + kernel->kernel->display_name +
                            " requires a size for its sub-groups, and keeps it in spite of "
                            "--sub-group-size.",
                        NoteKind::remark);
    }
    return required == 0 ? size : 0;
}

bool needs_chosen_sub_groups(const LoadedKernel* kernel) {
    return chosen_sub_group_size(kernel) != 0 && kernel->kernel->uses_sub_groups;
}

void note_device_sub_groups(const Kernel& kernel, const std::string& reason) {
    reporter().note("a launch of " + kernel.display_name +
                        " ran with the device's own sub-groups, in spite of --sub-group-size, "
                        "because " +
                        reason + ".",
                    NoteKind::incomplete);
}

} // namespace offload::agent
