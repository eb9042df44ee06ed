// Read as C++ by the agent and the plugin, and as OpenCL C by the built-ins.
#pragma once

/// Where the running work-item is in its launch. The executor writes it at every switch.
struct WorkItemIds {
    unsigned long global_id[3];
    unsigned long local_id[3];
    unsigned long group_id[3];
    unsigned long global_size[3];
    unsigned long local_size[3]; ///< Smaller than enqueued in the last group of an uneven range.
    unsigned long enqueued_local_size[3];
    unsigned long global_offset[3];
    unsigned long group_count[3];
    unsigned long local_index; ///< The local id as one number.
    unsigned int dimensions;
    unsigned int sub_group_id;
    unsigned int sub_group_local_id;
    unsigned int sub_group_size;
    unsigned int max_sub_group_size;
    unsigned int sub_group_count;
    unsigned int enqueued_sub_group_count;
};
