#pragma once

#include "gdb-plugin/executor/state/agent.h"
#include "gdb-plugin/gdb/extensions.h"

namespace offload::plugin {

/// The overloads of a method of SYCL's vectors, ids, items, groups and accessors. They read memory
/// and call nothing, so they also work for a work-item that is not running.
std::vector<gdb::Method> find_sycl_method(const Agent& agent, const gdb::ValueType& type,
                                          const std::string& method);

} // namespace offload::plugin
