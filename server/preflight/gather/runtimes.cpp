#include "server/contracts/locations.h"
#include "server/preflight/gather/sources.h"
#include "server/preflight/probe/probe.h"

#include <algorithm>

namespace offload::preflight {

namespace {

std::chrono::seconds time_limit() {
    return std::chrono::seconds(
        parse_number(environment_value("GDB_OFFLOAD_PROBE_SECONDS").value_or("")).value_or(10));
}

/// Runs the probe, and returns the lines of its report split into fields.
std::vector<Strings> run_probe(Strings arguments, EnvironmentChanges environment, Probe& probe) {
    arguments.insert(arguments.begin(), helper_path("gdb-offload-probe"));
    const Outcome outcome = run(
        {.words = arguments, .environment = std::move(environment), .time_limit = time_limit()});
    probe.ran = true;
    probe.messages = join(split(outcome.errors.substr(0, 400), "\n"), " ");
    if (outcome.end == Outcome::End::timed_out) {
        probe.failure = "hung for " + std::to_string(time_limit().count()) + " s";
    } else if (!outcome.succeeded()) {
        probe.failure = outcome.describe();
    }
    std::vector<Strings> lines;
    for (const std::string& line : split(outcome.output, "\n")) {
        const Strings fields = split(line, "\t");
        if (fields.size() > 1 && fields[0] == probe::marker) {
            Strings& kept = lines.emplace_back(fields.begin() + 1, fields.end());
            kept.resize(5);
            probe.loader = kept[0] == "loader" ? kept[1] : probe.loader;
        }
    }
    return lines;
}

/// In the probe, the drivers must find the same libraries as they will in the program.
void add_rpath(const Program& program, EnvironmentChanges& environment) {
    if (Strings folders = program.rpath; !folders.empty()) {
        std::ranges::copy(split(environment_value("LD_LIBRARY_PATH").value_or(""), ":"),
                          std::back_inserter(folders));
        environment["LD_LIBRARY_PATH"] = join(folders, ":");
    }
}

OpenClProbe list_devices(const Program& program, const std::string& loader,
                         const std::string& vendors) {
    const std::string agent = helper_path(agent_library);
    const std::string layers = environment_value("OPENCL_LAYERS").value_or("");
    EnvironmentChanges environment{{"OPENCL_LAYERS", with_agent_layer(layers)},
                                   {variable::route, std::nullopt},
                                   {variable::run_directory, std::nullopt}};
    if (!vendors.empty()) {
        environment["OCL_ICD_VENDORS"] = vendors;
    }
    add_rpath(program, environment);
    Strings arguments{"opencl", loader, agent};
    std::ranges::copy(program.cxx_libraries, std::back_inserter(arguments));
    OpenClProbe probe;
    for (const Strings& line : run_probe(arguments, environment, probe)) {
        probe.takes_layers |= line[0] == "layers";
        probe.drops_agent |= line[0] == "dropped";
        if (line[0] == "device") {
            probe.devices.push_back(
                {line[1], line[2], line[3] == "gpu", contains(line[4], "SPIR-V")});
        }
    }
    return probe;
}

/// Runtimes that may be installed without being registered with the loader.
Strings unregistered_vendors(const Program& program, const System& system,
                             const OpenClProbe& seen) {
    Strings vendors;
    if (environment_value("OCL_ICD_VENDORS")) {
        return vendors;
    }
    if (program.sycl && std::ranges::none_of(seen.devices, &OpenClProbe::Device::takes_spirv)) {
        std::vector<Path> prefixes = sycl_prefixes();
        prefixes.insert(prefixes.begin(), program.sycl_library.parent_path().parent_path());
        for (const Path& prefix : prefixes) {
            for (const char* place : {"etc/OpenCL/vendors", "lib/libintelocl.so"}) {
                if (prefix.is_absolute() && file_exists(prefix / place)) {
                    vendors.push_back(prefix / place);
                }
            }
        }
    } else if (system.has_nvidia_gpu &&
               std::ranges::none_of(seen.devices, &OpenClProbe::Device::gpu)) {
        vendors.emplace_back("libnvidia-opencl.so.1");
    }
    return vendors;
}

/// Lists the devices. If the program's own loader does not pass calls to the agent, it tries the
/// system's loaders instead.
OpenCl find_working_loader(const Program& program, const std::string& loader,
                           const std::string& vendors) {
    OpenCl opencl{.as_is = list_devices(program, loader, vendors), .vendors = vendors};
    opencl.arranged = opencl.as_is;
    for (const char* other : {"/usr/lib/x86_64-linux-gnu/libOpenCL.so.1",
                              "/usr/lib64/libOpenCL.so.1", "/usr/lib/libOpenCL.so.1"}) {
        std::error_code ignored;
        if (opencl.arranged.takes_layers || !opencl.as_is.failure.empty() ||
            opencl.as_is.loader.empty() || !file_exists(other) ||
            std::filesystem::equivalent(other, opencl.as_is.loader, ignored)) {
            continue;
        }
        if (OpenClProbe probe = list_devices(program, other, vendors); probe.takes_layers) {
            opencl.arranged = std::move(probe);
            opencl.preloaded_loader = other;
        }
    }
    return opencl;
}

/// The Level Zero loader that the program will use, as a path or a soname.
std::string level_zero_loader(const Program& program) {
    const char* soname = "libze_loader.so.1";
    if (!program.level_zero_loader.empty()) {
        return program.level_zero_loader;
    }
    // DPC++ opens the loader at run time, and looks in these folders first.
    for (const Path& folder : {Path(environment_value("ZEL_LIBRARY_PATH").value_or("")),
                               program.sycl_library.parent_path()}) {
        if (program.sycl && !folder.empty() && file_exists(folder / soname)) {
            return folder / soname;
        }
    }
    return soname;
}

/// The drivers that the user has named. Inside another gdb-offload the list holds our adapter,
/// which must not wrap itself, so the driver that it wraps takes its place.
Strings chosen_drivers() {
    Strings drivers = split(environment_value("ZE_ENABLE_ALT_DRIVERS").value_or(""), ",");
    for (std::string& driver : drivers) {
        if (path_ends_with(driver, level_zero_library)) {
            driver = environment_value(variable::level_zero_driver).value_or("");
        }
    }
    std::erase(drivers, "");
    return drivers;
}

LevelZeroProbe::Version parse_version(const std::string& text) {
    LevelZeroProbe::Version version{};
    Strings parts = split(text, ".");
    parts.resize(version.size());
    std::ranges::transform(parts, version.begin(),
                           [](const std::string& part) { return parse_number(part).value_or(0); });
    return version;
}

/// If `drivers` is empty, the loader uses those that it knows.
LevelZeroProbe list_gpus(const Program& program, const Strings& drivers, bool debugging) {
    EnvironmentChanges environment{
        {"ZET_ENABLE_PROGRAM_DEBUGGING",
         debugging ? std::optional<std::string>("1") : std::nullopt},
        {"ZE_ENABLE_ALT_DRIVERS",
         drivers.empty() ? std::nullopt : std::optional(join(drivers, ","))}};
    add_rpath(program, environment);
    Strings arguments{"level-zero", level_zero_loader(program),
                      "libze_intel_gpu.so.1,libze_intel_gpu_legacy1.so.1,libze_intel_vpu.so.1,"
                      "libze_intel_npu.so.1"};
    std::ranges::copy(program.cxx_libraries, std::back_inserter(arguments));
    LevelZeroProbe probe;
    probe.drivers = drivers;
    for (const Strings& line : run_probe(arguments, environment, probe)) {
        if (line[0] == "init") {
            probe.init_result = static_cast<uint32_t>(parse_number(line[1]).value_or(0));
        } else if (line[0] == "version") {
            probe.version = parse_version(line[1]);
        } else if (line[0] == "driver" && drivers.empty()) {
            probe.drivers.push_back(line[1]);
        } else if (line[0] == "device") {
            probe.devices.push_back({line[1], line[2] == "attach"});
        }
    }
    // A loader tells its version only once a driver has started, so its file's name is the
    // fallback.
    if (probe.version == LevelZeroProbe::Version{}) {
        std::error_code ignored;
        const std::string name = std::filesystem::canonical(probe.loader, ignored).filename();
        probe.version = parse_version(replace_all(name, "libze_loader.so.", ""));
    }
    return probe;
}

} // namespace

OpenCl probe_opencl(const Program& program, const System& system, DeviceChoice device) {
    const std::string loader =
        program.opencl_loader.empty() ? "libOpenCL.so.1" : program.opencl_loader;
    OpenCl registered = find_working_loader(program, loader, "");
    if (device == DeviceChoice::cpu && !program.sycl) {
        return registered;
    }
    const auto wanted =
        program.sycl ? &OpenClProbe::Device::takes_spirv : &OpenClProbe::Device::gpu;
    for (const std::string& vendors : unregistered_vendors(program, system, registered.arranged)) {
        if (OpenCl other = find_working_loader(program, loader, vendors);
            std::ranges::any_of(other.arranged.devices, wanted)) {
            return other;
        }
    }
    return registered;
}

LevelZeroProbe probe_level_zero(const Program& program, bool debugging) {
    LevelZeroProbe probe = list_gpus(program, chosen_drivers(), debugging);
    if (debugging || probe.devices.empty() || !probe.failure.empty()) {
        return probe;
    }
    // The loader does not say which driver a GPU belongs to, so we try each by itself.
    const auto found = std::ranges::find_if(probe.drivers, [&](const std::string& driver) {
        return probe.drivers.size() == 1 || !list_gpus(program, {driver}, false).devices.empty();
    });
    probe.gpu_driver = found != probe.drivers.end() ? *found : "";
    return probe;
}

} // namespace offload::preflight
