// What the plugin reads in the program to show buffers and images, also at a stop in the host.
#pragma once

#include "server/contracts/launch.h"

namespace offload {

/// An image of the launch that is running. The image argument's MemoryExtent points to this.
struct ImageRecord {
    uint64_t handle = 0; ///< The value of the kernel's parameter.
    MemoryExtent pixels;
    ImageShape shape;
};

/// One of the program's buffers, images, allocations or mappings.
struct MemoryRecord {
    enum class Kind : uint8_t {
        unused,
        host_allocation,        ///< gdb can read it where it is.
        device_allocation,      ///< The agent can fetch it.
        unreachable_allocation, ///< It is on a device from which the agent cannot fetch.
        buffer,
        image,
        mapping, ///< The host may have written here what the device's copy still lacks.
    };
    Kind kind = Kind::unused;
    uint64_t handle = 0; ///< A cl_mem, or the address of an allocation or a mapping.
    uint64_t size = 0;
    uint64_t launches_before = 0; ///< How many launches had been made when it was created.
    uint64_t owner = 0;  ///< For a mapping, the handle of its buffer. For the rest, the context.
    uint64_t offset = 0; ///< Where a mapping starts in its buffer.
    ImageShape shape;
};

/// The argument and the result of a function that the plugin calls in the program.
struct MemoryRequest {
    enum class Status : uint8_t { done, failed, timed_out };

    MemoryRecord memory; ///< What to fetch, or the buffer that was found.
    uint64_t offset = 0;
    uint64_t size = 0;
    uint64_t sycl_buffer = 0;   ///< The address of a sycl::buffer.
    uint64_t native_getter = 0; ///< The address of the function that lists its cl_mems.

    Status status = Status::failed;
    int32_t error = 0;  ///< OpenCL's, if the request failed.
    uint64_t bytes = 0; ///< The address of the copy, which lasts until the next request.
};

constexpr int fetch_seconds = 5;

/// The agent exports one of these as `inspection_symbol`.
struct Inspection {
    uint64_t records = 0; ///< The address of the MemoryRecords.
    uint64_t record_count = 0;
    /// The address of a function that copies the requested part of a device's memory to the host.
    uint64_t fetch = 0;
    /// The address of a function that finds the cl_mem of the requested sycl::buffer.
    uint64_t find_sycl_buffer = 0;
    MemoryRequest request;
    /// gdb calls a method only on an object that is in memory. So the plugin keeps the results of
    /// `item.get_global_id()` and the like here.
    std::array<uint64_t, 8192> results{};
};

constexpr const char* inspection_symbol = "gdb_offload_inspection";

} // namespace offload
