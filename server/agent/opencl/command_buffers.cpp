// A launch cannot be taken out of a vendor's command buffer. So we record each command as the
// vendor does, and enqueue the commands one by one when the program enqueues the buffer.
#include "server/agent/opencl/events.h"
#include "server/agent/opencl/extensions.h"
#include "server/agent/opencl/recorded_command.h"
#include "server/base/shared.h"

#include <deque>
#include <map>
#include <memory>
#include <set>

namespace offload::agent::opencl {

namespace {

Tables tables;

// The extension has changed its functions twice.
constexpr cl_version properties_everywhere = CL_MAKE_VERSION(0, 9, 5);
constexpr cl_version without_pending_state = CL_MAKE_VERSION(0, 9, 8);
constexpr cl_version updates_by_array = CL_MAKE_VERSION(0, 9, 2); ///< Of mutable dispatch.

cl_version version_of(cl_command_queue queue, std::string_view extension) {
    auto* device = info<cl_device_id>(next.clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
    for (const auto& [version, name] : info_list<cl_name_version>(
             next.clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS_WITH_VERSION)) {
        if (extension == static_cast<const char*>(name)) {
            return version;
        }
    }
    return 0;
}

struct Entry {
    std::unique_ptr<RecordedCommand> command;
    size_t queue = 0;       ///< An index in the buffer's queues.
    std::set<size_t> after; ///< The indices of the entries that it waits for.
    const void* mutable_handle = nullptr;
};

struct CommandBuffer {
    std::vector<cl_command_queue> queues;
    cl_version version = 0;
    std::vector<Entry> entries;
    std::map<cl_sync_point_khr, size_t> sync_points;
    /// For each queue, the entry that all later ones wait for.
    std::map<size_t, size_t> barriers;
    int references = 1;
    bool is_final = false;
    bool is_whole = true; ///< We know all of its commands as they are now.
    Event last_run;
    Mutex mutex;
};

auto command_buffers() {
    static auto& all = lasting<Shared<std::map<Word, std::shared_ptr<CommandBuffer>>>>();
    return all.lock();
}

std::shared_ptr<CommandBuffer> find_command_buffer(Word handle) {
    const auto all = command_buffers();
    const auto found = all->find(handle);
    return found != all->end() ? found->second : nullptr;
}

template <typename Item> std::span<Item> list_in(Word count, Word list) {
    return {reinterpret_cast<Item*>(list), list != 0 ? static_cast<cl_uint>(count) : 0};
}

void record(CommandBuffer& buffer, const CommandKind& kind, const Words& words) {
    const bool has_properties =
        buffer.version >= properties_everywhere || kind.parameters.starts_with('k');
    const auto own = std::span(words).subspan(has_properties ? 3 : 2);
    const auto rest = own.subspan(kind.parameters.size());
    Entry entry{std::make_unique<RecordedCommand>(tables, kind, own.first(kind.parameters.size()))};
    if (words[1] != 0) {
        entry.queue =
            std::ranges::find(buffer.queues, reinterpret_cast<cl_command_queue>(words[1])) -
            buffer.queues.begin();
    }
    for (const cl_sync_point_khr point : list_in<const cl_sync_point_khr>(rest[0], rest[1])) {
        entry.after.insert(buffer.sync_points.at(point));
    }
    const size_t index = buffer.entries.size();
    const bool follows_all = entry.command->is_barrier() && entry.after.empty();
    for (size_t earlier = 0; follows_all && earlier < index; ++earlier) {
        entry.after.insert(earlier);
    }
    if (buffer.barriers.contains(entry.queue)) {
        entry.after.insert(buffer.barriers[entry.queue]);
    }
    if (entry.command->is_barrier() || is_in_order(buffer.queues.at(entry.queue))) {
        buffer.barriers[entry.queue] = index;
    }
    if (rest[2] != 0) {
        buffer.sync_points[*reinterpret_cast<cl_sync_point_khr*>(rest[2])] = index;
    }
    entry.mutable_handle = rest[3] != 0 ? *reinterpret_cast<const void**>(rest[3]) : nullptr;
    buffer.entries.push_back(std::move(entry));
}

void update(CommandBuffer& buffer, const Words& words) {
    if (version_of(buffer.queues[0], "cl_khr_command_buffer_mutable_dispatch") < updates_by_array) {
        throw Error("it is updated through an early draft of mutable dispatch");
    }
    for (const LaunchUpdate* change : list_in<const LaunchUpdate* const>(words[1], words[3])) {
        const auto entry =
            std::ranges::find(buffer.entries, change->command, &Entry::mutable_handle);
        buffer.entries.at(entry - buffer.entries.begin()).command->update(*change);
    }
}

/// The events of one run of a command buffer. They are made and released as the program's are, so
/// that the host model follows them.
class RunEvents {
public:
    RunEvents() = default;
    RunEvents(const RunEvents&) = delete;
    RunEvents& operator=(const RunEvents&) = delete;
    ~RunEvents() { std::ranges::for_each(all(), tables.checked.clReleaseEvent); }

    cl_event* add() { return &events_.emplace_back(); }
    [[nodiscard]] std::vector<cl_event> all() const {
        std::vector<cl_event> made(events_.begin(), events_.end());
        std::erase(made, nullptr);
        return made;
    }

private:
    std::deque<cl_event> events_;
};

cl_int enqueue_marker(cl_command_queue queue, const std::vector<cl_event>& after, cl_event* event) {
    return tables.checked.clEnqueueMarkerWithWaitList(
        queue, static_cast<cl_uint>(after.size()), after.empty() ? nullptr : after.data(), event);
}

cl_int repeat(CommandBuffer& buffer, std::span<const cl_command_queue> queues,
              const std::vector<cl_event>& awaited, cl_event* event) {
    RunEvents events;
    // This marker only gives the run's time of starting.
    cl_int status = event != nullptr && is_in_order(queues[0])
                        ? enqueue_marker(queues[0], awaited, events.add())
                        : CL_SUCCESS;
    // A barrier is not enqueued, since it would hold up the queue's other commands too. It stands
    // for the events that it waits for.
    std::vector<std::set<cl_event>> ends;
    for (size_t index = 0; index < buffer.entries.size() && status == CL_SUCCESS; ++index) {
        const Entry& entry = buffer.entries[index];
        std::set<cl_event> after(awaited.begin(), awaited.end());
        for (const size_t earlier : entry.after) {
            after.insert(ends[earlier].begin(), ends[earlier].end());
        }
        if (!entry.command->is_barrier()) {
            cl_event* done = events.add();
            status =
                entry.command->enqueue(queues[entry.queue], {after.begin(), after.end()}, done);
            after = {*done};
        }
        ends.push_back(std::move(after));
    }
    if (status != CL_SUCCESS) {
        return status;
    }
    const std::vector<cl_event> made = events.all();
    cl_event* done = event != nullptr ? event : events.add();
    status = enqueue_marker(queues[0], made.empty() ? awaited : made, done);
    if (status == CL_SUCCESS) {
        next.clRetainEvent(*done);
        buffer.last_run = Event(*done);
    }
    if (status == CL_SUCCESS && event != nullptr && !made.empty()) {
        next.clRetainEvent(made[0]);
        disguise(*done, Event(made[0]), CL_COMMAND_COMMAND_BUFFER_KHR);
    }
    return status;
}

using Handler = Word (*)(AnyFunction real, const Words& words);

Word enqueue_buffer(AnyFunction real, const Words& words) {
    const auto buffer = find_command_buffer(words[2]);
    const auto given = list_in<const cl_command_queue>(words[0], words[1]);
    if (!buffer || !buffer->is_final || !buffer->is_whole ||
        (!given.empty() && given.size() != buffer->queues.size())) {
        return std::apply(real, words);
    }
    const auto awaited = list_in<const cl_event>(words[3], words[4]);
    const std::scoped_lock lock(buffer->mutex);
    return repeat(*buffer, given.empty() ? buffer->queues : given, {awaited.begin(), awaited.end()},
                  reinterpret_cast<cl_event*>(words[5]));
}

Word create_buffer(AnyFunction real, const Words& words) {
    const Word handle = std::apply(real, words);
    if (handle != 0) {
        track([&] {
            const auto queues = list_in<const cl_command_queue>(words[0], words[1]);
            const auto buffer = std::make_shared<CommandBuffer>();
            buffer->queues.assign(queues.begin(), queues.end());
            buffer->version = version_of(buffer->queues.at(0), "cl_khr_command_buffer");
            (*command_buffers())[handle] = buffer;
        });
    }
    return handle;
}

/// Makes the real call, and then the same change to our copy of the buffer.
template <auto Change> Word follow(AnyFunction real, const Words& words) {
    const auto buffer = find_command_buffer(words[0]);
    const Word status = std::apply(real, words);
    if (buffer && static_cast<cl_int>(status) == CL_SUCCESS) {
        const std::scoped_lock lock(buffer->mutex);
        try {
            Change(*buffer, words);
        } catch (const std::exception& error) {
            buffer->is_whole = false;
            debugger::remark(std::string("a command buffer is left to the vendor: ") +
                             error.what());
        }
    }
    return status;
}

template <size_t Kind> void record_kind(CommandBuffer& buffer, const Words& words) {
    record(buffer, command_kinds.at(Kind), words);
}

void finalise_buffer(CommandBuffer& buffer, const Words& /*words*/) {
    buffer.is_final = true;
}

template <int Change> void count_reference(CommandBuffer& buffer, const Words& words) {
    buffer.references += Change;
    if (buffer.references == 0) {
        const auto all = command_buffers();
        // Another thread may already have been given the same handle for a new buffer.
        if (const auto found = all->find(words[0]); found->second.get() == &buffer) {
            all->erase(found);
        }
    }
}

/// The vendor never sees the buffer run, and so would never call it pending.
void correct_state(CommandBuffer& buffer, const Words& words) {
    if (static_cast<cl_uint>(words[1]) == CL_COMMAND_BUFFER_STATE_KHR && words[3] != 0 &&
        buffer.version < without_pending_state && buffer.last_run.get() != nullptr) {
        cl_int status = CL_COMPLETE;
        tables.checked.clGetEventInfo(buffer.last_run.get(), CL_EVENT_COMMAND_EXECUTION_STATUS,
                                      sizeof status, &status, nullptr);
        if (status > CL_COMPLETE) {
            *reinterpret_cast<cl_uint*>(words[3]) = CL_COMMAND_BUFFER_STATE_PENDING_KHR;
        }
    }
}

/// A command of a kind that we do not know cannot be repeated.
void give_up(CommandBuffer& /*buffer*/, const Words& /*words*/) {
    throw Error("it holds a command that gdb-offload does not know");
}

template <Handler Handle> struct BufferHook {
    using Function = AnyFunction;
    static Word call(Function real, auto... words) { return Handle(real, {words...}); }
};

template <size_t... Kinds> auto hooks_for(std::index_sequence<Kinds...> /*kinds*/) {
    return std::to_array<ExtensionHook>({
        {"clCreateCommandBufferKHR", wrap<BufferHook<create_buffer>>},
        {"clEnqueueCommandBufferKHR", wrap<BufferHook<enqueue_buffer>>},
        {"clFinalizeCommandBufferKHR", wrap<BufferHook<follow<finalise_buffer>>>},
        {"clRetainCommandBufferKHR", wrap<BufferHook<follow<count_reference<1>>>>},
        {"clReleaseCommandBufferKHR", wrap<BufferHook<follow<count_reference<-1>>>>},
        {"clGetCommandBufferInfoKHR", wrap<BufferHook<follow<correct_state>>>},
        {"clUpdateMutableCommandsKHR", wrap<BufferHook<follow<update>>>},
        {command_kinds.at(Kinds).name, wrap<BufferHook<follow<record_kind<Kinds>>>>}...,
    });
}

void* hook_command_buffers(const char* name, void* function) {
    static const auto hooks = hooks_for(std::make_index_sequence<command_kinds.size()>());
    void* hooked = apply_hooks(hooks, name, function);
    const bool is_unknown = function != nullptr && hooked == function &&
                            std::string_view(name).starts_with("clCommand");
    return is_unknown ? wrap<BufferHook<follow<give_up>>>(function) : hooked;
}

} // namespace

void follow_command_buffers(cl_icd_dispatch& table, const cl_icd_dispatch& plain) {
    tables = {table, plain};
    table.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id platform, const char* name) {
        return hook_command_buffers(
            name, tables.checked.clGetExtensionFunctionAddressForPlatform(platform, name));
    };
    table.clGetExtensionFunctionAddress = [](const char* name) {
        return hook_command_buffers(name, tables.checked.clGetExtensionFunctionAddress(name));
    };
}

} // namespace offload::agent::opencl
