// The adapter for a replay. It has no API to follow, and hands the one launch of a file to
// dispatch.
#include "server/agent/dispatch/job.h"
#include "server/agent/dispatch/start.h"
#include "server/agent/dispatch/sub_group_size.h"
#include "server/agent/host_model/call.h"
#include "server/agent/host_model/runtime_allocations.h"
#include "server/agent/replay/differences.h"
#include "server/agent/replay/memory.h"
#include "server/agent/replay/model.h"
#include "server/agent/session/analysis.h"
#include "server/agent/session/debugger.h"
#include "server/base/tell.h"
#include "server/capture/edit.h"
#include "server/contracts/locations.h"

#include <cstring>

namespace offload::agent::replay {

namespace {

using capture::Capture;

// The exit statuses of `gdb-offload replay`.
constexpr int refused_status = 1;
constexpr int differs_status = 8;
constexpr int uncompared_status = 16;

struct Order {
    Path file;
    Strings sources;
    Path save_to;
};

Order read_order(const Strings& words) {
    if (words.size() % 2 == 0) {
        throw Error("this program is started by gdb-offload; in gdb, give `run` no arguments");
    }
    Order order{words[0]};
    for (size_t index = 1; index < words.size(); index += 2) {
        if (words[index] == "--source") {
            order.sources.push_back(words[index + 1]);
        } else if (words[index] == "--save") {
            order.save_to = words[index + 1];
        } else {
            throw Error("unknown option " + shell_quote(words[index]));
        }
    }
    return order;
}

class ReplayedLaunch final : public PendingLaunch {
public:
    ReplayedLaunch(const LoadedKernel& kernel, Launch launch, engine::Contents contents)
        : kernel_(kernel), launch_(std::move(launch)), contents_(contents) {
        if (const uint32_t width = chosen_sub_group_size(&kernel)) {
            launch_.range.sub_group_size = width;
            launch_.range.sub_groups_by_row = false;
        }
    }

    [[nodiscard]] bool has_run() const { return has_run_; }

    [[nodiscard]] const LoadedKernel* kernel() const override { return &kernel_; }
    [[nodiscard]] std::string vendor_name() const override { return launch_.kernel; }
    [[nodiscard]] bool has_work_items() const override { return true; }
    [[nodiscard]] Status status_for_excess() const override { return refused_status; }
    Launch describe() override { return launch_; }
    void take_place() override {}
    void with_memory(Work work) override { has_run_ = work(contents_, false); }

    void show(LaunchRecord& record) const override {
        const Range& range = launch_.range;
        record.dimensions = range.dimensions;
        record.global = range.global;
        record.local = range.local;
        record.offset = range.offset;
        for (size_t index = 0; index < std::min(launch_.arguments.size(), record.arguments.size());
             ++index) {
            const Argument& argument = launch_.arguments[index];
            const std::string bytes =
                argument.kind == Argument::Kind::block
                    ? Argument::of(contents_[argument.block] + argument.offset).bytes
                    : argument.bytes;
            LaunchRecord::Argument& shown = record.arguments.at(index);
            shown.is_set = true;
            shown.size = kernel_.kernel->parameters[index].kind == ParameterKind::value
                             ? bytes.size()
                             : argument.size;
            std::memcpy(shown.bytes.data(), bytes.data(),
                        std::min(bytes.size(), shown.bytes.size()));
        }
    }

    Status run_on_device() override {
        run_unanalysed(launch_, contents_);
        has_run_ = true;
        return 0;
    }

private:
    const LoadedKernel& kernel_;
    Launch launch_;
    engine::Contents contents_;
    bool has_run_ = false;
};

bool takes(const Parameter& parameter, const Argument& argument, const Capture& capture) {
    switch (argument.kind) {
    case Argument::Kind::local_memory:
        return parameter.kind == ParameterKind::local;
    case Argument::Kind::block:
        return parameter.kind == (capture.blocks[argument.block].block.image
                                      ? ParameterKind::image
                                      : ParameterKind::buffer);
    default:
        return parameter.kind != ParameterKind::local && parameter.kind != ParameterKind::image &&
               argument.bytes.size() == parameter.size;
    }
}

/// An edited kernel may no longer suit the launch, or the device that it came from.
void check_fit(const Kernel& kernel, const Capture& capture, bool is_edited) {
    const std::string name = "kernel " + printable(kernel.display_name);
    uint64_t local = kernel.local_bytes;
    for (size_t index = 0; index < kernel.parameters.size(); ++index) {
        const Argument& argument = capture.arguments[index].argument;
        if (!takes(kernel.parameters[index], argument, capture)) {
            throw Error("parameter " + std::to_string(index) + " (" +
                        printable(kernel.parameters[index].name) + ") of " + name +
                        " cannot take the captured argument; keep the parameters' types");
        }
        local += argument.kind == Argument::Kind::local_memory ? argument.size : 0;
    }
    const auto& limits = capture.recipe.device.limits;
    if (const auto limit = limits.find("CL_DEVICE_LOCAL_MEM_SIZE");
        is_edited && limit != limits.end() && local > limit->second) {
        tell_user(name + " takes " + count_of(local, "byte") +
                  " of local memory, which is over the captured device's limit of " +
                  std::to_string(limit->second) + ".");
    }
}

const LoadedKernel& build(const Capture& capture, const Strings& sources) {
    Recipe recipe = capture.recipe;
    for (const std::string& source : sources) {
        const Path replaced = capture::apply_edit(recipe, capture.kernel, source);
        tell_user(printable(Path(source).filename().string() + " takes the place of the captured " +
                            replaced.filename().string() + "."));
    }
    const Module& module = PendingProgram(std::move(recipe), "").finish({}, false);
    if (!module.problem().empty()) {
        throw Error("the kernel cannot be built: " + printable(module.problem()));
    }
    const LoadedKernel* kernel = module.find(capture.kernel);
    if (kernel == nullptr) {
        throw Error("the source has no kernel called " + printable(capture.display_name));
    }
    if (!kernel->obstacle().empty()) {
        throw Error("the kernel cannot run, because " + printable(kernel->obstacle()));
    }
    return *kernel;
}

void run_launch(const capture::Reader& file, const LoadedKernel& kernel, const Memory& memory,
                bool is_checked) {
    const Capture& capture = file.capture();
    for (const capture::CapturedBlock& captured : capture.blocks) {
        note_allocation({.kind = Allocation::Kind::shared,
                         .base = reinterpret_cast<void*>(captured.block.address),
                         .size = captured.block.size});
    }
    ReplayedLaunch pending(kernel, capture.launch_of(kernel.module->compiled()->recipe),
                           memory.contents());
    if (is_checked) {
        const Bindings bindings = restore_model(file);
        const HostStack launched = stack_at(capture.launched, capture);
        Call call("the launch", Call::Weight::light, [] { return true; });
        call.was_recorded_at(launched);
        const Submission submission(nullptr, true, {}, Submission::Role::work);
        const ModelledLaunch modelled{submission, bindings};
        dispatch(pending, &modelled);
        mark_complete({submission.command()});
        // There is no host whose accesses could race with the launch.
        stop_watching();
    } else {
        dispatch(pending);
    }
    if (!pending.has_run()) {
        throw Error("the launch failed in the executor");
    }
}

std::string summary_of(const Capture& capture) {
    const Range& range = capture.range;
    const auto by_axis = [&](const Size3& size) {
        Strings numbers;
        for (size_t axis = 0; axis < range.dimensions; ++axis) {
            numbers.push_back(std::to_string(size.at(axis)));
        }
        return join(numbers, " x ");
    };
    const std::string& device = capture.recipe.device.name;
    // A capture of a replay knows nothing of the first program.
    const std::string from =
        capture.executable == replay_program ? "" : " from " + capture.executable;
    return "Replayed " + capture.title() + ": " + by_axis(range.global) +
           (volume(range.global) == 1 ? " work-item"
                                      : " work-items in groups of " + by_axis(range.local)) +
           ", captured" + printable(from + (device.empty() ? "" : " on " + device)) + ".\n";
}

/// Prints how the result differs, and returns the status for that.
int judge(const capture::Reader& file, const std::vector<Array>& arrays, const Memory& memory,
          bool is_edited) {
    const Comparison comparison = compare_with_capture(file, arrays, memory.contents());
    std::string verdict = comparison.differing == 0
                              ? "The result is the same as the captured one."
                              : count_of(comparison.differing, "buffer differs", "buffers differ") +
                                    " from the captured result.";
    int status = comparison.differing == 0 ? 0 : differs_status;
    if (!file.has_result()) {
        verdict =
            "The launch had not ended when it was captured, so there is no result to compare with.";
        status = is_edited ? uncompared_status : 0;
    }
    std::fflush(stdout);
    write_all(STDOUT_FILENO, summary_of(file.capture()) + comparison.text + verdict + "\n");
    return status;
}

int replay(const Order& order) {
    capture::Reader file(order.file);
    const Memory memory(file);
    const bool is_checked = start_adapter();
    const LoadedKernel& kernel = build(file.capture(), order.sources);
    file.arrange_for(*kernel.kernel);
    check_fit(*kernel.kernel, file.capture(), !order.sources.empty());
    run_launch(file, kernel, memory, is_checked);
    const Capturing& asked = analysis().capturing;
    if (!debugger::attached() && (!asked.only_guards || asked.saves_any())) {
        return 0;
    }
    const std::vector<Array> arrays = arrays_of(file.capture(), *kernel.kernel);
    const int status = judge(file, arrays, memory, !order.sources.empty());
    if (!order.save_to.empty()) {
        for (const Array& array : arrays) {
            save_array(array, memory.contents()[array.block], order.save_to);
        }
        tell_user("saved " + count_of(arrays.size(), "array") + " in " +
                  std::filesystem::proximate(order.save_to).string() + ".");
    }
    return status;
}

/// The process itself succeeds if it has compared, because gdb and `check` would call it a failure.
int conclude(int status) {
    try {
        if (!debugger::run_directory().empty()) {
            write_file(debugger::run_directory() / run_file::replay_status, std::to_string(status));
        }
    } catch (const Error& error) {
        tell_user(error.what());
    }
    return status == refused_status ? status : 0;
}

} // namespace
} // namespace offload::agent::replay

extern "C" [[gnu::visibility("default")]] int gdb_offload_replay(int argc, char** argv) {
    using namespace offload::agent::replay;
    try {
        return conclude(replay(read_order({argv + 1, argv + argc})));
    } catch (const AddressTaken& error) {
        start_again_elsewhere(argv);
        offload::tell_user(error.what());
    } catch (const std::exception& error) {
        offload::tell_user(error.what());
    }
    return conclude(refused_status);
}
