#pragma once

#include "gdb-plugin/gdb/values.h"
#include "gdb-plugin/logic/sycl_types.h"

namespace offload::plugin {

/// Code that finds a value in any work-item.
struct Located {
    Code address;
    /// The address comes from a pointer or a subscript, so it may be invalid in some work-item.
    bool is_doubtful = false;
    uint64_t ids = 0; ///< The address of the WorkItemIds.
};

/// Gives the number or the object of this type that is there. Throws Unsupported if it is neither.
Code code_for(const gdb::ValueType& type, const Located& place);
/// A pointer of this type, whose value is `address`.
Code pointer_code(const gdb::ValueType& type, const Code& address, uint64_t ids);
/// Reads the running work-item's ids.
IdReader ids_at(uint64_t address);

} // namespace offload::plugin
