// The ids that a kernel's built-ins return. The engine and the plugin read this file as C++, and
// the built-ins read it as OpenCL C.
#pragma once

/// A vector copy runs so many neighbouring work-items at once. They are called a pack.
enum { pack_lanes = 16 };

/// Where the running work-item is in its launch. The engine updates this whenever it switches to
/// another work-item.
struct WorkItemIds {
    unsigned long global_id[3];
    unsigned long local_id[3];
    unsigned long group_id[3];
    unsigned long global_size[3];
    /// This is smaller than `enqueued_local_size` in the last group of an uneven range.
    unsigned long local_size[3];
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
