#include "server/preflight/gather/gather.h"

#include "server/base/error.h"
#include "server/contracts/locations.h"
#include "server/preflight/gather/sources.h"

#include <future>
#include <unistd.h>

namespace offload::preflight {

namespace {

/// Runs `function` on another thread if it is `needed`, and otherwise gives an empty result.
template <typename Function, typename... Arguments>
auto start_if(bool needed, Function function, Arguments... arguments) {
    using Result = decltype(function(arguments...));
    return needed ? std::async(std::launch::async, function, arguments...)
                  : std::async(std::launch::deferred, [] { return Result{}; });
}

std::string default_gdb() {
    // Machines with a vendor's debugger often have no other.
    for (const char* name : {"gdb", "gdb-oneapi", "cuda-gdb"}) {
        if (find_program(name)) {
            return name;
        }
    }
    return "gdb";
}

} // namespace

Facts gather(const Request& request) {
    if (!std::filesystem::is_directory(request.sysroot)) {
        throw Error("the sysroot " + shell_quote(request.sysroot) + " is not a directory");
    }
    Facts facts{.request = request};
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string setting = *entry;
        facts.environment[setting.substr(0, setting.find('='))] =
            setting.substr(setting.find('=') + 1);
    }
    facts.system = read_system(request.sysroot);
    if (!request.program.empty()) {
        facts.program = inspect_program(request.program);
    }

    const bool on_device = request.purpose == Purpose::debug &&
                           request.device != DeviceChoice::cpu &&
                           request.stop_on != StopChoice::host;
    const bool intel =
        request.thorough ||
        (on_device && (!facts.system.cards.empty() || request.stop_on == StopChoice::device));
    const bool nvidia = facts.program.cuda || (request.thorough && facts.system.has_nvidia_gpu);
    const auto chosen_or = [&](const std::string& name) {
        return contains(Path(request.gdb).filename().native(), name) ? request.gdb : name;
    };
    auto opencl =
        start_if(!facts.program.needs_no_opencl() && !facts.program.uses_only_level_zero(),
                 probe_opencl, facts.program, facts.system, request.device);
    auto gdb = start_if(request.purpose != Purpose::check, probe_debugger,
                        request.gdb.empty() ? default_gdb() : request.gdb, !request.thorough);
    auto gdb_oneapi = start_if(intel, probe_debugger, chosen_or("gdb-oneapi"), false);
    auto cuda_gdb = start_if(nvidia, probe_debugger, chosen_or("cuda-gdb"), false);
    const bool may_use_level_zero =
        facts.program.level_zero || facts.program.sycl || !facts.program.offloads();
    auto level_zero = start_if(intel || may_use_level_zero, probe_level_zero, facts.program, false);
    auto level_zero_debugging = start_if(intel, probe_level_zero, facts.program, true);

    facts.llvm_spirv = find_llvm_spirv().value_or("");
    facts.opencl = opencl.get();
    facts.gdb = gdb.get();
    facts.gdb_oneapi = gdb_oneapi.get();
    facts.cuda_gdb = cuda_gdb.get();
    facts.level_zero = level_zero.get();
    facts.level_zero_debugging = level_zero_debugging.get();
    facts.gdbserver_ze = find_gdbserver_ze(facts.gdb_oneapi.path);
    return facts;
}

} // namespace offload::preflight
