#include "server/agent/level_zero/launches.h"

#include "server/agent/dispatch/job.h"
#include "server/agent/dispatch/sub_group_size.h"
#include "server/agent/host_model/runtime_allocations.h"
#include "server/agent/level_zero/device_copies.h"
#include "server/agent/session/log.h"
#include "server/base/error.h"

#include <cstring>

namespace offload::agent::level_zero {

namespace {

using Given = KernelSettings::Given;

constexpr const char* unreachable_memory =
    "it can reach device memory that the host cannot read; use --device cpu";

const void* pointer_in(const Given& given) {
    const void* pointer = nullptr;
    if (given.bytes) {
        given.bytes->copy(reinterpret_cast<char*>(&pointer), sizeof pointer);
    }
    return pointer;
}

Range range_of(const RecordedLaunch& launch) {
    const Size3 groups{launch.groups.groupCountX, launch.groups.groupCountY,
                       launch.groups.groupCountZ};
    const ze_kernel_properties_t& properties = launch.kernel->properties;
    const Size3 required{properties.requiredGroupSizeX, properties.requiredGroupSizeY,
                         properties.requiredGroupSizeZ};
    Range range{.sub_group_size = properties.maxSubgroupSize};
    for (size_t axis = 0; axis < groups.size(); ++axis) {
        const uint64_t given = launch.settings.group_size.at(axis);
        range.local[axis] = given != 0 ? given : std::max<uint64_t>(required[axis], 1);
        range.global[axis] = range.local[axis] * groups[axis];
        range.offset[axis] = launch.settings.offset.at(axis);
        // The API has no number of dimensions, so it is that of the last one that is used.
        range.dimensions = range.global[axis] > 1 ? axis + 1 : range.dimensions;
    }
    return range;
}

Argument argument_for(const void* pointer, std::vector<Block>& blocks) {
    const std::optional<Allocation> allocation = allocation_at(pointer);
    if (!allocation) {
        return Argument::of(pointer);
    }
    if (allocation->kind == Allocation::Kind::device_usm) {
        throw Error(unreachable_memory);
    }
    const auto base = reinterpret_cast<uintptr_t>(allocation->base);
    const size_t index = std::ranges::find(blocks, base, &Block::address) - blocks.begin();
    if (index == blocks.size()) {
        blocks.push_back({.size = allocation->size, .address = base});
    }
    const uint64_t offset = reinterpret_cast<uintptr_t>(pointer) - base;
    return Argument::in_block(index, offset, allocation->size - offset);
}

class PendingKernel final : public PendingLaunch {
public:
    PendingKernel(const RecordedLaunch& launch, Streams& streams, const Step& step, Stream& stream,
                  bool is_on_device)
        : launch_(launch), streams_(streams), step_(step), stream_(stream),
          is_on_device_(is_on_device) {}

    [[nodiscard]] const LoadedKernel* kernel() const override { return launch_.kernel->copy; }
    [[nodiscard]] std::string vendor_name() const override { return launch_.kernel->name; }
    [[nodiscard]] bool has_work_items() const override { return volume(range_.global) != 0; }
    [[nodiscard]] Status status_for_excess() const override {
        return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
    }
    [[nodiscard]] bool has_device() const override { return !mode.on_cpu; }
    void begin_step(bool is_last) override { signals_ = is_last ? step_.signals : nullptr; }
    /// The driver's answer to the signal that ends a takeover.
    [[nodiscard]] ze_result_t result() const { return result_; }

    void show(LaunchRecord& record) const override {
        record.dimensions = range_.dimensions;
        record.global = range_.global;
        record.local = range_.local;
        record.offset = range_.offset;
        for (size_t index = 0;
             index < std::min({parameters().size(), given().size(), record.arguments.size()});
             ++index) {
            if (const std::optional<Given>& argument = given()[index]) {
                LaunchRecord::Argument& shown = record.arguments.at(index);
                shown.is_set = true;
                shown.size = parameters()[index].kind == ParameterKind::buffer
                                 ? extent_from(pointer_in(*argument)).size
                                 : argument->size;
                argument->bytes.value_or("").copy(reinterpret_cast<char*>(shown.bytes.data()),
                                                  shown.bytes.size());
            }
        }
    }

    [[nodiscard]] std::string find_excess() const override {
        ze_device_compute_properties_t limits{ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES};
        uint64_t local = kernel()->kernel->local_bytes;
        for (size_t index = 0; index < std::min(parameters().size(), given().size()); ++index) {
            local += parameters()[index].kind == ParameterKind::local
                         ? given()[index].value_or(Given{}).size
                         : 0;
        }
        return mode.checked &&
                       next.zeDeviceGetComputeProperties(stream_.device, &limits) ==
                           ZE_RESULT_SUCCESS &&
                       local > limits.maxSharedLocalMemory
                   ? "its local memory takes " + count_of(local, "byte") +
                         ", and the device's limit is " +
                         std::to_string(limits.maxSharedLocalMemory)
                   : "";
    }

    Launch describe() override {
        if (const std::string why =
                stream_.obstacle.empty() ? launch_.obstacle() : stream_.obstacle;
            !why.empty()) {
            throw Error(why);
        }
        if ((launch_.settings.indirect_access & ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE) != 0 &&
            has_allocation(stream_.context, Allocation::Kind::device_usm)) {
            throw Error(unreachable_memory);
        }
        Launch launch{kernel()->module->compiled()->recipe, launch_.kernel->name, range_};
        for (size_t index = 0; index < kernel()->kernel->declared_parameters(); ++index) {
            const Parameter& parameter = parameters()[index];
            const Given& argument = *given()[index];
            // A null value is local memory, a null pointer or a zero, as the parameter has it.
            launch.arguments.push_back(
                parameter.kind == ParameterKind::local
                    ? Argument::local_memory(std::max<size_t>(argument.size, 1))
                : parameter.kind == ParameterKind::buffer
                    ? argument_for(pointer_in(argument), launch.blocks)
                    : Argument{.bytes = argument.bytes.value_or(std::string(parameter.size, 0))});
        }
        contents_.clear();
        for (const Block& block : launch.blocks) {
            contents_.push_back(reinterpret_cast<std::byte*>(block.address));
        }
        add_variables(launch);
        return launch;
    }

    [[nodiscard]] DeviceTarget device_target() const override { return target_for(stream_.device); }

    ReportAwaiter start_device_copy(const DeviceLaunch& launch) override {
        std::shared_ptr<BuiltCopy>& built = launch_.kernel->device_copy;
        if (!built) {
            built = std::make_shared<BuiltCopy>(stream_, launch, launch_.kernel->build_flags());
        }
        return built->append(stream_, step_, launch, kernel()->kernel->uses_sub_groups);
    }

    void take_place() override {
        next.zeCommandListAppendBarrier(stream_.list(), nullptr, step_.count(), step_.events());
        // Touching shared memory makes the driver move all of an allocation to the host, which
        // would lose what another stream's command is writing to it.
        const bool needs_device = has_migrating_memory(stream_.context);
        if (needs_device ? !streams_.drain(stream_.context)
                         : stream_.drain(UINT64_MAX) != ZE_RESULT_SUCCESS) {
            throw Error("the device has commands that gdb-offload cannot wait for");
        }
        if (variables_ != nullptr) {
            copy_variables(true);
            variables_->note_executor_launch(*kernel()->kernel);
        }
    }

    void with_memory(Work work) override {
        migrate_to_host(stream_.context);
        const bool has_run = work(contents_, false);
        copy_variables(false);
        result_ = end(has_run ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY);
    }

    Status run_on_device() override {
        if (is_on_device_ || !mode.on_cpu) {
            return run_for_vendor();
        }
        try {
            const Launch launch = describe();
            take_place();
            run_unanalysed(launch, contents_);
            return end(ZE_RESULT_SUCCESS);
        } catch (const Error& error) {
            say_cannot_run(kernel()->kernel->display_name, error.what());
            return end(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
        }
    }

    /// Signals the launch's event, in the kernel's place.
    ze_result_t end(ze_result_t result) {
        const ze_result_t signalled =
            next.zeCommandListAppendBarrier(stream_.list(), signals_, 0, nullptr);
        return result != ZE_RESULT_SUCCESS ? result : signalled;
    }

private:
    /// The executor takes the vendor's place if the device lacks the values of the kernel's
    /// variables, or the chosen sub-groups.
    Status run_for_vendor() {
        std::string reason = "the driver had its whole command list";
        try {
            if (!is_on_device_ && has_work_items() &&
                (needs_chosen_sub_groups(kernel()) ||
                 (variables_ != nullptr && variables_->need_executor(*kernel()->kernel)))) {
                Work work = prepare_unanalysed(describe());
                take_place();
                with_memory(std::move(work));
                return result_;
            }
        } catch (const Error& error) {
            reason = error.what();
        }
        if (variables_ != nullptr && has_work_items()) {
            variables_->note_vendor_launch(*kernel()->kernel);
        }
        if (needs_chosen_sub_groups(kernel()) && has_work_items()) {
            note_device_sub_groups(*kernel()->kernel, reason);
        }
        return is_on_device_ ? ZE_RESULT_SUCCESS
                             : launch_.kernel->with_settings(launch_.settings, [&] {
                                   return launch_.append(stream_.list(), launch_.kernel->handle,
                                                         &launch_.groups, signals_, step_.count(),
                                                         step_.events());
                               });
    }

    void add_variables(Launch& launch) {
        if (variables_ == nullptr) {
            return;
        }
        variables_->check_reach(*kernel()->kernel);
        for (const Parameter& parameter : parameters()) {
            if (parameter.variable) {
                const Block block = variables_->block(*parameter.variable, *kernel()->kernel);
                launch.arguments.push_back(Argument::in_block(launch.blocks.size(), 0, block.size));
                launch.blocks.push_back(block);
                contents_.push_back(variables_->storage(*parameter.variable).host);
            }
        }
    }

    /// Copies the variables that are in a GPU's memory, and waits for that.
    void copy_variables(bool to_host) {
        for (const Parameter& parameter : parameters()) {
            if (!parameter.variable || variables_->storage(*parameter.variable).device == nullptr) {
                continue;
            }
            const ProgramVariables::Storage& storage = variables_->storage(*parameter.variable);
            const uint64_t size = variables_->block(*parameter.variable, *kernel()->kernel).size;
            if (next.zeCommandListAppendMemoryCopy(stream_.list(),
                                                   to_host ? storage.host : storage.device,
                                                   to_host ? storage.device : storage.host, size,
                                                   nullptr, 0, nullptr) != ZE_RESULT_SUCCESS ||
                stream_.drain(UINT64_MAX) != ZE_RESULT_SUCCESS) {
                throw Error("the driver cannot copy the program-scope variable " + parameter.name);
            }
        }
    }

    [[nodiscard]] const std::vector<Parameter>& parameters() const {
        return kernel()->kernel->parameters;
    }
    [[nodiscard]] const std::vector<std::optional<Given>>& given() const {
        return launch_.settings.arguments;
    }

    const RecordedLaunch& launch_;
    Streams& streams_;
    const Step& step_;
    Stream& stream_;
    bool is_on_device_;
    Event signals_ = step_.signals;
    Range range_ = range_of(launch_);
    ProgramVariables* variables_ = launch_.kernel->variables();
    std::vector<std::byte*> contents_;
    ze_result_t result_ = ZE_RESULT_SUCCESS;
};

} // namespace

void say_cannot_run(const std::string& kernel, const std::string& reason) {
    reporter().note("kernel " + kernel + " cannot run on gdb-offload's CPU device, because " +
                        reason + ".",
                    NoteKind::incomplete);
}

std::string RecordedLaunch::obstacle() const {
    if (append != next.zeCommandListAppendLaunchKernel) {
        return "it is a cooperative launch, whose work-groups must all run at the same time";
    }
    if (kernel->copy == nullptr) {
        return "gdb-offload has no copy of it";
    }
    if (!kernel->copy->obstacle().empty()) {
        return kernel->copy->obstacle();
    }
    const std::vector<Parameter>& parameters = kernel->copy->kernel->parameters;
    for (size_t index = 0; index < kernel->copy->kernel->declared_parameters(); ++index) {
        const Parameter& parameter = parameters[index];
        const std::string name = "argument " + std::to_string(index) +
                                 (parameter.name.empty() ? "" : " (" + parameter.name + ")");
        if (index >= settings.arguments.size() || !settings.arguments[index]) {
            return name + " is not set";
        }
        if (parameter.kind == ParameterKind::image || parameter.kind == ParameterKind::sampler) {
            return name +
                   " is an image or a sampler, which gdb-offload cannot use through Level Zero";
        }
        if (const Given& given = *settings.arguments[index];
            parameter.kind == ParameterKind::value && given.bytes && given.size != parameter.size) {
            return name + " was given " + count_of(given.size, "byte") + ", but the kernel takes " +
                   std::to_string(parameter.size);
        }
    }
    return {};
}

ze_result_t RecordedLaunch::run(Streams& streams, const Step& step, Stream& stream,
                                const Submission* submission, bool is_on_device) const {
    PendingKernel pending(*this, streams, step, stream, is_on_device);
    Bindings bindings{.context = stream.context};
    if (const ProgramVariables* variables = kernel->variables()) {
        variables->bind(*kernel->copy->kernel, bindings);
    }
    const auto modelled = submission != nullptr
                              ? std::optional<ModelledLaunch>({*submission, bindings})
                              : std::nullopt;
    const auto result =
        static_cast<ze_result_t>(dispatch(pending, modelled ? &*modelled : nullptr));
    // A launch that was refused must still signal, or a program that ignores the error would hang.
    if (result == pending.status_for_excess()) {
        return pending.end(result);
    }
    return result != ZE_RESULT_SUCCESS ? result : pending.result();
}

} // namespace offload::agent::level_zero
