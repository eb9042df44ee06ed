#include "server/agent/dispatch/bounds.h"

#include "server/agent/dispatch/sub_group_size.h"
#include "server/agent/dispatch/variables.h"
#include "server/agent/host_model/model.h"
#include "server/agent/page_watch/driver_pages.h"
#include "server/agent/session/choice.h"
#include "server/agent/session/log.h"
#include "server/agent/session/track.h"
#include "server/base/error.h"
#include "server/engine/checks/device_faults.h"

namespace offload::agent {

namespace {

using engine::GivenArea;

void refuse_for_options() {
    const Analysis& asked = analysis();
    if (debugger::attached()) {
        throw Error("gdb stops only there");
    }
    for (const auto& [is_given, option] : {std::pair(!asked.selections.empty(), "--select"),
                                           {asked.sample_groups != 0, "--sample-groups"},
                                           {asked.capturing.saves_any(), "--capture"}}) {
        if (is_given) {
            throw Error(std::string(option) + " works only there");
        }
    }
}

DeviceCopy build_device_copy(const Recipe& program, const DeviceTarget& target) {
    CompileReply reply = compile_device_copy(program, target);
    if (!reply.problem.empty()) {
        return {.problem = "it cannot be built for the GPU: " + reply.problem};
    }
    if (const std::string& reason = reply.manifest.kernels.at(0).unsupported; !reason.empty()) {
        return {.problem = reason};
    }
    return {target, read_file(reply.module), std::move(reply.manifest)};
}

/// Has the copy compiled when it is first needed. Throws Error if there is none.
const DeviceCopy& device_copy_of(const LoadedKernel& kernel, DeviceTarget target) {
    using Key = std::tuple<const LoadedKernel*, DeviceTarget::Format, uint32_t>;
    static auto& all = lasting<Shared<std::map<Key, DeviceCopy>>>();
    const auto copies = all.lock();
    const Key key{&kernel, target.format, target.version};
    if (!copies->contains(key)) {
        target.kernel = kernel.kernel->name;
        copies->emplace(key, build_device_copy(*kernel.module->compiled()->recipe, target));
    }
    const DeviceCopy& copy = copies->at(key);
    return copy.problem.empty() ? copy : throw Error(copy.problem);
}

GivenArea area_given_as(const GivenPointer& pointer, const Launch& launch, const Bindings& bindings,
                        const engine::MemoryState& memory) {
    const Argument& argument = launch.arguments.at(pointer.parameter);
    if (argument.kind == Argument::Kind::local_memory) {
        return {.size = argument.size};
    }
    GivenArea area{pointer.parameter < bindings.buffers.size() ? bindings.buffers[pointer.parameter]
                                                               : nullptr};
    uint64_t address = 0;
    if (argument.kind == Argument::Kind::block) {
        address = launch.blocks[argument.block].address + argument.offset;
    } else {
        argument.bytes.copy(reinterpret_cast<char*>(&address), sizeof address,
                            pointer.member_offset.value_or(0));
    }
    if (!area.buffer && address == 0) {
        return {};
    }
    if (!area.buffer) {
        area.buffer = memory.allocation_at(address);
        area.offset = area.buffer ? address - area.buffer->address : 0;
    }
    const Buffer* buffer = area.buffer.get();
    if (buffer == nullptr || buffer->freed || buffer->context != bindings.context ||
        (buffer->device != nullptr && buffer->device != bindings.device)) {
        throw Error("argument " + std::to_string(pointer.parameter) +
                    " leads to memory that is freed, or is not the GPU's");
    }
    // The enqueue call waits for the launch, which the kernel could wait for in turn.
    if (buffer->host_atomics) {
        throw Error("it shares memory with the host through atomics");
    }
    area.size = buffer->size;
    return area;
}

std::vector<uint64_t> numbers_for(const std::vector<GivenArea>& areas, const Range& range,
                                  const DeviceTarget& target) {
    const bool is_ptx = target.format == DeviceTarget::Format::ptx;
    // NVIDIA's driver splits a taller grid, and tells only its own code which part it runs.
    constexpr uint64_t tallest_grid = 65535;
    constexpr uint32_t group_bits = device_report::position_bits - device_report::item_bits;
    const Size3 groups = range.groups();
    if (volume(groups) >= (uint64_t{1} << group_bits) ||
        volume(range.local) > (uint64_t{1} << device_report::item_bits) ||
        (is_ptx && std::max(groups[1], groups[2]) > tallest_grid)) {
        throw Error("it has too many work-groups, or too large ones");
    }
    std::vector<uint64_t> numbers;
    for (const GivenArea& area : areas) {
        numbers.insert(numbers.end(), {area.offset, area.size});
    }
    if (is_ptx) {
        numbers.push_back(range.dimensions);
        numbers.insert(numbers.end(), range.offset.begin(), range.offset.end());
    }
    return numbers;
}

/// A launch that its GPU is running.
struct StartedLaunch {
    const ModelledLaunch& modelled;
    std::vector<GivenArea> areas;
    ReportAwaiter await;

    PendingLaunch::Status operator()() const {
        const Command& command = *modelled.submission.command();
        // If the program dies meanwhile, the results say which launch it did not finish.
        Counters& counts = counters();
        counts.kernel = {};
        command.kernel->display_name.copy(counts.kernel.data(), counts.kernel.size() - 1);
        counts.groups_done = 0;
        counts.groups = volume(command.range.groups());
        try {
            conclude(await());
        } catch (const Error& error) {
            report_skipped(command.kernel->display_name, error.what());
        }
        counts.groups = 0;
        modelled.submission.apply([bindings = modelled.bindings](HostModel& model) {
            if (looks_for(FindingKind::uninitialized_read)) {
                assume_written(model.memory, bindings);
            }
        });
        return 0;
    }

    void conclude(const DeviceReport& report) const {
        const CommandPointer& command = modelled.submission.command();
        if (!command->manifest->has_debug_info) {
            note("some kernels have no debug info, so their findings have no lines. Build with -g "
                 "-O0.");
        }
        const auto model = lock_host_model();
        if (std::ranges::any_of(report, &device_report::TestRecord::count)) {
            engine::report_device_faults(report, areas, {model->memory, command},
                                         {engine_settings(), reporter()});
        }
        ++counters().checked;
        report_placement({.on_device = true});
    }
};

StartedLaunch start_on_device(PendingLaunch& pending, const ModelledLaunch& modelled,
                              const DeviceTarget& target) {
    const LoadedKernel& kernel = *pending.kernel();
    if (!kernel.module->problem().empty()) {
        throw Error(kernel.module->problem());
    }
    if (uses_variables(&kernel)) {
        throw Error("it uses a program-scope variable");
    }
    if (needs_chosen_sub_groups(&kernel)) {
        throw Error("--sub-group-size works only there");
    }
    const DeviceCopy& copy = device_copy_of(kernel, target);
    const Launch launch = pending.describe();
    std::vector<GivenArea> areas;
    areas.reserve(copy.manifest.given_pointers.size());
    for (const GivenPointer& pointer : copy.manifest.given_pointers) {
        areas.push_back(
            area_given_as(pointer, launch, modelled.bindings, lock_host_model()->memory));
    }
    page_watch::expect_driver_faults();
    ReportAwaiter await =
        pending.start_device_copy({copy, launch, numbers_for(areas, launch.range, target)});
    Command& command = *modelled.submission.command();
    command.kernel = kernel.kernel;
    command.manifest = &copy.manifest;
    command.range = launch.range;
    command.annotation = current_annotation();
    return {modelled, std::move(areas), std::move(await)};
}

} // namespace

bool prefers_device() {
    return analysis().prefers_device || analysis().checks == Checks::bounds;
}

DeviceAttempt try_on_device(PendingLaunch& pending, const ModelledLaunch& modelled) {
    DeviceAttempt attempt;
    try {
        const DeviceTarget target = pending.device_target();
        refuse_for_options();
        attempt.placement.kernel = pending.kernel()->kernel->display_name;
        attempt.finish = start_on_device(pending, modelled, target);
    } catch (const std::exception& error) {
        attempt.placement.reason = error.what();
    }
    return attempt;
}

} // namespace offload::agent
