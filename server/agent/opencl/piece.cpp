#include "server/agent/opencl/piece.h"

namespace offload::agent::opencl {

namespace {

/// A wait list of one event, or of none.
struct After {
    cl_event event = nullptr;

    [[nodiscard]] cl_uint count() const { return event != nullptr ? 1 : 0; }
    [[nodiscard]] const cl_event* list() const { return event != nullptr ? &event : nullptr; }
};

Event copy_staged(cl_command_queue queue, const Piece& piece, bool to_staging, After after) {
    Event copied;
    cl_mem original = piece.memory.get();
    cl_mem staging = piece.staging.get();
    if (!piece.image) {
        check(next.clEnqueueCopyBuffer(
                  queue, to_staging ? original : staging, to_staging ? staging : original,
                  to_staging ? piece.begin : 0, to_staging ? 0 : piece.begin,
                  piece.end - piece.begin, after.count(), after.list(), copied.address()),
              "clEnqueueCopyBuffer");
        return copied;
    }
    const Size3 origin{};
    Size3 extent{};
    std::ranges::copy(piece.image->size, extent.begin());
    if (piece.image->layers > 0) {
        extent.at(piece.image->dimensions) = piece.image->layers;
    }
    check(to_staging ? next.clEnqueueCopyImageToBuffer(queue, original, staging, origin.data(),
                                                       extent.data(), 0, after.count(),
                                                       after.list(), copied.address())
                     : next.clEnqueueCopyBufferToImage(queue, staging, original, 0, origin.data(),
                                                       extent.data(), after.count(), after.list(),
                                                       copied.address()),
          "copying an image");
    return copied;
}

} // namespace

void Piece::map(cl_command_queue queue, cl_event after, std::vector<Event>& events) {
    const size_t size = end - begin;
    const cl_map_flags flags = CL_MAP_READ | (writable ? CL_MAP_WRITE : 0);
    After awaited{after};
    cl_int status = CL_SUCCESS;
    if (staged) {
        staging = Memory(next.clCreateBuffer(about<cl_context>(memory.get(), CL_MEM_CONTEXT),
                                             CL_MEM_READ_WRITE, size, nullptr, &status));
        check(status, "clCreateBuffer");
        awaited = {events.emplace_back(copy_staged(queue, *this, true, awaited)).get()};
    }
    Event done;
    if (memory.get() == nullptr) {
        status = next.clEnqueueSVMMap(queue, CL_FALSE, flags, host, size, awaited.count(),
                                      awaited.list(), done.address());
    } else {
        host = static_cast<std::byte*>(next.clEnqueueMapBuffer(
            queue, (staged ? staging : memory).get(), CL_FALSE, flags, staged ? 0 : begin, size,
            awaited.count(), awaited.list(), done.address(), &status));
    }
    check(status, "mapping its memory");
    mapped = true;
    events.push_back(std::move(done));
}

void Piece::unmap(cl_command_queue queue, cl_event after, std::vector<Event>& events) {
    if (!std::exchange(mapped, false)) {
        return;
    }
    const After awaited{after};
    Event done;
    check(memory.get() == nullptr
              ? next.clEnqueueSVMUnmap(queue, host, awaited.count(), awaited.list(), done.address())
              : next.clEnqueueUnmapMemObject(queue, (staged ? staging : memory).get(), host,
                                             awaited.count(), awaited.list(), done.address()),
          "unmapping its memory");
    const After unmapped{events.emplace_back(std::move(done)).get()};
    if (staged && writable) {
        events.push_back(copy_staged(queue, *this, false, unmapped));
    }
}

} // namespace offload::agent::opencl
