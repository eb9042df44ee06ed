// What preflight finds out about the machine and the program. The rules look at nothing else.
#pragma once

#include "server/base/process.h"

#include <array>

namespace offload::preflight {

enum class DeviceChoice : uint8_t { automatic, cpu, gpu };
enum class StopChoice : uint8_t { automatic, host, device };

enum class Purpose : uint8_t { debug, debug_and_check, check };

/// What the user has asked for on the command line.
struct Request {
    Purpose purpose = Purpose::debug;
    DeviceChoice device = DeviceChoice::automatic;
    StopChoice stop_on = StopChoice::automatic;
    std::string gdb;
    Path program;
    Path sysroot = "/";
    /// The CPU may present itself as a GPU to a program that wants one.
    bool may_pose = true;
    bool openmp = false; ///< The program starts another that has target regions.
    /// Run every probe, and neither read nor write the cached answers of debuggers.
    bool thorough = false;
    bool checks_on_gpu = false; ///< The run checks only bounds, which a GPU can do itself.
};

/// An Intel graphics card. Paths are as the user would type them, without the sysroot.
struct Card {
    std::string name;
    uint32_t device_id = 0;
    std::string driver;
    std::string switch_path; ///< Empty if the driver has no debug switch.
    std::string switch_value;
    bool has_prelim_interface = false;
    bool virtual_function = false;
    std::string node;
    bool node_exists = false;
    bool node_accessible = false;
    std::string node_group;
};

struct System {
    std::vector<Card> cards;
    std::optional<uint64_t> ptrace_scope;
    bool may_trace_any = false; ///< This process has CAP_SYS_PTRACE.
    bool has_nvidia_gpu = false;
};

/// The result of running the probe, a helper program that loads a driver and lists its devices.
struct Probe {
    bool ran = false;
    std::string failure; ///< Describes the probe's crash or hang; empty if it had none.
    std::string loader;  ///< The loader's path; empty if none was found.
    std::string messages;
};

struct LevelZeroProbe : Probe {
    struct Device {
        std::string name;
        bool can_attach = false;
    };
    using Version = std::array<uint64_t, 3>;
    Version version{}; ///< The loader's version; zeroes if it is not known.
    uint32_t init_result = 0;
    std::vector<Device> devices; ///< The GPUs.
    /// The drivers that the loader would use without gdb-offload, as paths or sonames.
    Strings drivers;
    std::string gpu_driver; ///< The first of `drivers` that has a GPU; empty if none has.
};

struct OpenClProbe : Probe {
    struct Device {
        std::string platform;
        std::string name;
        bool gpu = false;
        bool takes_spirv = false;
    };
    bool takes_layers = false; ///< A call through the loader reached the agent.
    bool drops_agent = false;  ///< The loader opened the agent, but passes it no calls.
    std::vector<Device> devices;
};

struct OpenCl {
    /// With the program's own loader.
    OpenClProbe as_is;
    OpenClProbe arranged; ///< With `preloaded_loader` too, as the program will run.
    /// A loader that takes layers, to preload if the program's own does not.
    std::string preloaded_loader;
    std::string vendors; ///< For OCL_ICD_VENDORS, to reach a runtime that is not registered.
};

struct Debugger {
    std::string name;
    Path path; ///< Empty if it was not found.
    std::string version;
    std::string python;      ///< Its Python version; empty if it cannot run Python.
    bool has_module = false; ///< The plugin's Python module loads in this debugger.
    std::string module_problem;
    std::string module_fix;
};

enum class Answer : uint8_t { unknown, no, yes };

enum class OpenMpBuild : uint8_t {
    none,
    llvm,          ///< Built by clang, and appears to have an image for the CPU.
    llvm_for_gpus, ///< Built by clang, with no image for the CPU.
    llvm_inline,   ///< Built by clang with -fopenmp alone, which makes regions ordinary code.
    gnu,
    intel, ///< Built by Intel's compiler, whose regions are SPIR-V kernels.
};

/// Whether such a build's regions are CPU code that the agent can follow.
inline bool runs_on_cpu(OpenMpBuild build) {
    return build == OpenMpBuild::llvm || build == OpenMpBuild::gnu;
}

struct Program {
    Path path;
    Strings interpreter; ///< From a script's first line.
    bool opencl = false;
    bool sycl = false;
    bool adaptive_cpp = false; ///< It uses AdaptiveCpp. `sycl` is set only for DPC++.
    bool cuda = false;
    bool openmp = false;
    OpenMpBuild openmp_build = OpenMpBuild::none;
    bool thread_sanitizer = false;
    uint64_t llvm_version = 0; ///< The version of its libomptarget; 0 if that is not known.
    bool level_zero = false;
    bool replays = false;     ///< It is our own program, which runs the launch of a capture.
    bool selects_cpu = false; ///< It uses sycl::cpu_selector_v.
    bool selects_gpu = false;
    bool ahead_of_time = false; ///< It has SYCL kernels that were compiled ahead of time.
    Answer host_debug_info = Answer::unknown;
    Answer kernel_debug_info = Answer::unknown;
    /// Whether its kernels are optimised if it contains any, and otherwise whether its host code
    /// is.
    Answer optimised = Answer::unknown;
    Path opencl_loader;
    Path level_zero_loader;
    Path sycl_library;
    Strings missing_libraries;
    /// The program's C++ runtime libraries. They are loaded first, so the drivers must work with
    /// them too.
    Strings cxx_libraries;
    /// The folders of its DT_RPATH, which are searched for the drivers' libraries too.
    Strings rpath;

    [[nodiscard]] bool offloads() const {
        return opencl || sycl || cuda || openmp || level_zero || replays;
    }
    [[nodiscard]] bool needs_spirv() const { return sycl || openmp_build == OpenMpBuild::intel; }
    [[nodiscard]] bool uses_only_level_zero() const {
        return level_zero && !opencl && !sycl && !openmp;
    }
    [[nodiscard]] bool needs_no_opencl() const {
        return replays || (openmp_build != OpenMpBuild::none && !opencl && !cuda && !needs_spirv());
    }
};

struct Facts {
    Request request;
    std::map<std::string, std::string> environment;
    System system;
    Program program;
    OpenCl opencl;
    LevelZeroProbe level_zero;
    LevelZeroProbe level_zero_debugging; ///< With ZET_ENABLE_PROGRAM_DEBUGGING=1.
    Debugger gdb;
    Debugger gdb_oneapi;
    Debugger cuda_gdb;
    Path gdbserver_ze;
    Path llvm_spirv;

    /// The value of an environment variable; empty if it is not set.
    [[nodiscard]] std::string variable(const std::string& name) const {
        const auto found = environment.find(name);
        return found == environment.end() ? "" : found->second;
    }
};

} // namespace offload::preflight
