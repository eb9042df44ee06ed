#include "gdb-plugin/executor/host/capture.h"

#include "server/base/process.h"
#include "server/capture/kept_input.h"

#include <fcntl.h>
#include <fmt/core.h>

namespace offload::plugin {

namespace {

/// Takes the name as gdb's own commands do: whole or in quotes, and perhaps with a tilde.
Path file_named_by(const std::string& argument) {
    std::string name(trim(argument));
    if (name.empty()) {
        throw Error("Usage: offload capture FILE");
    }
    if (const Strings words = split_quoted(name); words.size() == 1) {
        name = words[0];
    }
    if (const auto home = environment_value("HOME"); home && name.starts_with("~/")) {
        name.replace(0, 1, *home);
    }
    return std::filesystem::weakly_canonical(std::filesystem::absolute(name));
}

[[noreturn]] void refuse_capture(const KernelRecord& kernel, const std::string& why) {
    const uint64_t launches = gdb::read<KernelState>(kernel.state_address).launches;
    throw Error(fmt::format(
        "The launch's input was not kept: {}. Capture it from the shell: "
        "gdb-offload capture --kernel {} --launch-skip {} --output FILE -- PROGRAM",
        why, shell_quote(kernel.kernel->display_name), std::max<uint64_t>(launches, 1) - 1));
}

void capture_running_launch(const Agent& agent, const Path& run_directory, const Path& path) {
    const DebuggerState state = agent.state();
    if (state.thread == 0) {
        throw Error("The program is not stopped in an OpenCL, SYCL or Level Zero kernel.");
    }
    const KernelRecord& kernel = agent.kernel(state.program, state.kernel);
    const Path process = fmt::format("/proc/{}", gdb::process_id());
    const char* unwatched = "it began with no breakpoint in its kernel";
    if (state.kept_input < 0) {
        refuse_capture(kernel, unwatched);
    }
    const Descriptor file(
        open((process / "fd" / std::to_string(state.kept_input)).c_str(), O_RDONLY | O_CLOEXEC));
    if (!file) {
        refuse_capture(kernel, "the program's copy of it cannot be opened");
    }
    capture::KeptInput kept = capture::read_kept_input(file.get());
    if (kept.thread != state.thread || !kept.excuse.empty()) {
        refuse_capture(kernel, kept.thread != state.thread ? unwatched : kept.excuse);
    }
    capture::Capture& launch = kept.outline;
    launch.made_by = capture::Capture::Maker::gdb;
    launch.executable = Path(gdb::program_path()).filename();
    launch.name_after(*kernel.kernel);
    launch.recipe = capture::kept_recipe(run_directory, kernel.program->compiled.module);
    capture::Writer(path, launch, kept.input).publish();
    gdb::print(fmt::format("Captured {} as it began in {}: {} of memory in a file of {}.\n",
                           launch.title(), shell_quote(std::filesystem::proximate(path)),
                           capture::format_size(launch.bytes()),
                           capture::format_size(std::filesystem::file_size(path))));
}

} // namespace

void add_capture_command(const Agent& agent, const Path& run_directory) {
    gdb::add_command(
        {.name = "offload capture",
         .help = "Save the stopped launch in a file, as it was when it began.\n"
                 "Usage: offload capture FILE\n"
                 "`gdb-offload --replay FILE` debugs it on any machine. The file holds the\n"
                 "kernel's source and the program's data.",
         .completes = gdb::Completion::file},
        [&agent, run_directory](const std::string& argument) {
            capture_running_launch(agent, run_directory, file_named_by(argument));
        });
}

} // namespace offload::plugin
