// While a region is mapped, the host counts as a command in flight that reads or writes all of it.
#include "server/agent/host_model/transfers.h"
#include "server/agent/opencl/checked/calls.h"
#include "server/agent/opencl/checked/memory.h"
#include "server/agent/opencl/checked/queues.h"
#include "server/base/shared.h"
#include "server/engine/memory/memory_state.h"

namespace offload::agent::opencl::checked {

namespace {

using namespace checks;

struct Mapping {
    Operand region;
    bool writes = false;
    bool planted = false;
    CommandPointer host;
};

/// By the object, which is null for SVM, and the pointer.
using Mappings = std::multimap<std::pair<cl_mem, void*>, Mapping>;

Mappings& mappings() {
    static auto& all = lasting<Mappings>();
    return all;
}

Span in_storage(const Operand& region) {
    return {region.buffer->offset + region.spans[0].begin,
            region.buffer->offset + region.spans[0].end};
}

/// Takes over once the real call has been made.
cl_int finish_map(Submission& submission, cl_int status, cl_bool blocking, cl_mem memory,
                  void* pointer, cl_map_flags flags, const Operand& region) {
    if (status != CL_SUCCESS || !region.buffer || !region.buffer->storage) {
        submission.apply([] {});
        return submission.finish(status, blocking != CL_FALSE);
    }
    Mapping mapping{region, flags != CL_MAP_READ, false, std::make_shared<Command>()};
    mapping.host->is_mapping = true;
    mapping.host->stack = submission.command()->stack;
    submission.apply([=, command = submission.command()] {
        apply_use(command, region, false);
        world().order.add(mapping.host, {});
        world().order.begin(mapping.host);
        // Fine-grained SVM stays open to kernels.
        apply_use(mapping.host, region.buffer->kind == Buffer::Kind::shared ? Operand{} : region,
                  mapping.writes);
        if (const auto address = reinterpret_cast<uintptr_t>(pointer);
            blocking == CL_FALSE && memory != nullptr) {
            watch_transfer(command, {address, address + region.spans[0].size()}, true);
        }
    });
    status = submission.finish(status, blocking != CL_FALSE);
    const auto lock = lock_world();
    Storage& storage = *region.buffer->storage;
    mapping.planted = mapping.writes && submission.is_done() && storage.host_view == nullptr &&
                      region.buffer->maps == 0;
    if (mapping.planted) {
        storage.had_pattern = true;
        storage.shadow.plant(in_storage(region), static_cast<std::byte*>(pointer));
    }
    ++region.buffer->maps;
    mappings().emplace(std::pair(memory, pointer), std::move(mapping));
    return status;
}

template <typename Real>
cl_int unmap(const Waiting& waiting, cl_mem memory, void* pointer, Real real) {
    Mapping mapping;
    {
        const auto lock = lock_world();
        if (auto node = mappings().extract({memory, pointer})) {
            mapping = std::move(node.mapped());
            --mapping.region.buffer->maps;
            // The pointer may be into a block that the runtime frees now.
            if (const auto address = reinterpret_cast<uintptr_t>(pointer); memory != nullptr) {
                stop_watching({address, address + mapping.region.spans[0].size()});
            }
        }
        if (mapping.planted && mapping.region.buffer->storage) {
            mapping.region.buffer->storage->shadow.harvest(in_storage(mapping.region),
                                                           static_cast<std::byte*>(pointer));
        }
    }
    return submit(waiting, false, real, [mapping](const CommandPointer& command, bool) {
        if (!mapping.host || !mapping.region.buffer->storage) {
            return;
        }
        if (mapping.host->first_epoch != 0) {
            world().order.mark_complete(*mapping.host);
        }
        if (mapping.writes && mapping.region.buffer->kind != Buffer::Kind::shared) {
            apply_use(command, mapping.region, true);
            mark_written(mapping.planted ? Operand{} : mapping.region);
        }
    });
}

void* map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                 size_t offset, size_t size, cl_uint count, const cl_event* list, cl_event* event,
                 cl_int* status) {
    Submission submission({queue, count, list, event});
    void* pointer = inner.clEnqueueMapBuffer(queue, buffer, CL_FALSE, flags, offset, size, count,
                                             list, submission.event(), status);
    *status = finish_map(submission, *status, blocking, buffer, pointer, flags,
                         {find_buffer(buffer), {{offset, offset + size}}});
    return pointer;
}

void* map_image(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
                const size_t* origin, const size_t* region, size_t* row_pitch, size_t* slice_pitch,
                cl_uint count, const cl_event* list, cl_event* event, cl_int* status) {
    Submission submission({queue, count, list, event});
    void* pointer =
        inner.clEnqueueMapImage(queue, image, CL_FALSE, flags, origin, region, row_pitch,
                                slice_pitch, count, list, submission.event(), status);
    *status = finish_map(submission, *status, blocking, image, pointer, flags, {});
    return pointer;
}

cl_int map_svm(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void* pointer,
               size_t size, cl_uint count, const cl_event* list, cl_event* event) {
    Submission submission({queue, count, list, event});
    auto lock = lock_world();
    const Operand region = operand_at(Call::current().name(), pointer, size, nullptr);
    lock.unlock();
    const cl_int status = inner.clEnqueueSVMMap(queue, CL_FALSE, flags, pointer, size, count, list,
                                                submission.event());
    return finish_map(submission, status, blocking, nullptr, pointer, flags, region);
}

} // namespace

void check_maps(cl_icd_dispatch& table) {
    table.clEnqueueMapBuffer = map_buffer;
    table.clEnqueueMapImage = map_image;
    table.clEnqueueSVMMap = map_svm;
    table.clEnqueueUnmapMemObject = [](cl_command_queue queue, cl_mem memory, void* pointer,
                                       cl_uint count, const cl_event* list, cl_event* event) {
        return unmap({queue, count, list, event}, memory, pointer, [&](cl_event* made) {
            return inner.clEnqueueUnmapMemObject(queue, memory, pointer, count, list, made);
        });
    };
    table.clEnqueueSVMUnmap = [](cl_command_queue queue, void* pointer, cl_uint count,
                                 const cl_event* list, cl_event* event) {
        return unmap({queue, count, list, event}, nullptr, pointer, [&](cl_event* made) {
            return inner.clEnqueueSVMUnmap(queue, pointer, count, list, made);
        });
    };
}

} // namespace offload::agent::opencl::checked
