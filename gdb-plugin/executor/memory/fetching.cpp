#include "gdb-plugin/executor/memory/fetching.h"

#include "gdb-plugin/executor/stepping/backtrace.h"
#include "gdb-plugin/gdb/extensions.h"

#include <algorithm>
#include <cstring>
#include <fmt/core.h>

namespace offload::plugin {

namespace {

using MemoryKind = MemoryRecord::Kind;

uint64_t inspection_address() {
    const std::optional<gdb::Extent> found = gdb::extent_of(inspection_symbol);
    return found ? found->address : throw Error("gdb has not read the symbols of the agent.");
}

/// The runtime and the C library may hold locks that the call needs. At a catchpoint they do not.
void require_safe_place(const Agent& agent) {
    if (agent.state().thread != 0) {
        throw Error("While a launch is stopped, only its own buffers can be shown. "
                    "`info offload buffers` lists them in the kernel's thread.");
    }
    const gdb::Frame innermost = *gdb::find_frame([](const gdb::Frame&) { return true; });
    const bool is_caught = std::ranges::any_of(catch_functions, [&](const char* function) {
        return innermost.place.function.starts_with(function);
    });
    if (!is_caught && (is_runtime_frame(innermost) || contains(innermost.library, "/libc.so") ||
                       contains(innermost.library, "/ld-linux"))) {
        throw Error("The device cannot be asked while this thread is inside a library. Run to a "
                    "line of your own first, with `finish` or a breakpoint.");
    }
}

MemoryRequest ask_agent(const Agent& agent, size_t function_field, const MemoryRequest& request) {
    require_safe_place(agent);
    const uint64_t inspection = inspection_address();
    const auto function = gdb::read<uint64_t>(inspection + function_field);
    if (function == 0) {
        throw Error("At a stop in the host, only OpenCL's devices can be asked for their memory.");
    }
    gdb::write(inspection + offsetof(Inspection, request), request);
    // If the call crashes on a variable that is not initialised yet, gdb puts the thread back.
    gdb::capture(fmt::format("with language c -- with {} on -- call ((void (*)(void)){})()",
                             gdb::major_version() < 15 ? "unwindonsignal" : "unwind-on-signal",
                             function));
    return gdb::read<MemoryRequest>(inspection + offsetof(Inspection, request));
}

std::string fetch_from_device(const Agent& agent, const MemoryRecord& memory, uint64_t offset,
                              uint64_t size) {
    const bool whole = memory.kind == MemoryKind::image;
    const MemoryRequest answer =
        ask_agent(agent, offsetof(Inspection, fetch),
                  {memory, whole ? 0 : offset, whole ? memory.size : size});
    if (answer.status == MemoryRequest::Status::timed_out) {
        throw Error(fmt::format("The device did not give the contents within {} seconds. It may "
                                "be busy, or waiting for the program. Try after the next wait.",
                                fetch_seconds));
    }
    if (answer.status != MemoryRequest::Status::done) {
        throw Error(
            fmt::format("The device did not give the contents: OpenCL error {}.", answer.error));
    }
    return gdb::read_memory(answer.bytes + (whole ? offset : 0), size);
}

} // namespace

std::vector<MemoryRecord> memory_records(const Agent& agent) {
    if (!agent.is_live()) {
        return {};
    }
    const uint64_t inspection = inspection_address();
    std::vector<MemoryRecord> records(
        gdb::read<uint64_t>(inspection + offsetof(Inspection, record_count)));
    if (!records.empty()) {
        const std::string bytes =
            gdb::read_memory(gdb::read<uint64_t>(inspection + offsetof(Inspection, records)),
                             records.size() * sizeof(MemoryRecord));
        std::memcpy(static_cast<void*>(records.data()), bytes.data(), bytes.size());
    }
    std::erase_if(records,
                  [](const MemoryRecord& each) { return each.kind == MemoryKind::unused; });
    return records;
}

std::string fetch_memory(const Agent& agent, const MemoryRecord& memory, uint64_t offset,
                         uint64_t size) {
    if (memory.kind == MemoryKind::host_allocation) {
        return gdb::read_memory(memory.handle + offset, size);
    }
    if (memory.kind == MemoryKind::unreachable_allocation) {
        throw Error("This memory is on a Level Zero GPU, and can be shown only at a stop in a "
                    "kernel that uses it.");
    }
    std::vector<MemoryRecord> mappings = memory_records(agent);
    std::erase_if(mappings, [&](const MemoryRecord& each) {
        return each.kind != MemoryKind::mapping || each.owner != memory.handle;
    });
    for (const MemoryRecord& mapping : mappings) {
        if (mapping.offset <= offset && offset + size <= mapping.offset + mapping.size) {
            return gdb::read_memory(mapping.handle + offset - mapping.offset, size);
        }
    }
    std::string bytes = fetch_from_device(agent, memory, offset, size);
    for (const MemoryRecord& mapping : mappings) {
        const uint64_t first = std::max(offset, mapping.offset);
        if (const uint64_t end = std::min(offset + size, mapping.offset + mapping.size);
            first < end) {
            bytes.replace(first - offset, end - first,
                          gdb::read_memory(mapping.handle + first - mapping.offset, end - first));
        }
    }
    return bytes;
}

uint64_t find_sycl_buffer(const Agent& agent, uint64_t address) {
    const auto getter =
        gdb::extent_of("_ZNK4sycl3_V16detail12buffer_plain15getNativeVectorENS0_7backendE");
    if (!getter) {
        throw Error("This version of SYCL cannot be asked where a buffer is. Show it at a stop in "
                    "a kernel, or through a host accessor.");
    }
    const MemoryRequest answer =
        ask_agent(agent, offsetof(Inspection, find_sycl_buffer),
                  {.sycl_buffer = address, .native_getter = getter->address});
    if (answer.status != MemoryRequest::Status::done) {
        throw Error("It is not known which device has this buffer's newest contents. Show it at a "
                    "stop in a kernel, or through a host accessor.");
    }
    return answer.memory.handle;
}

} // namespace offload::plugin
