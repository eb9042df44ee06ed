// The messages that gdb-offload's processes send each other, grouped by sender and receiver.
#pragma once

#include "server/contracts/finding.h"
#include "server/contracts/kernel.h"
#include "server/contracts/recipe.h"

#include <variant>

namespace offload {

// From the agent to the server.

struct CompileRequest {
    Recipe recipe;
    /// If not empty, the hash of a vendor's binary. The server looks up the recipe that it was
    /// built from.
    std::string binary;
    Strings command_line;
    std::string executable;
    Variant variant;
    bool only_outline = false; ///< Each kernel's code is asked for later, with a KernelRequest.
};

/// Asks for a module with the code of one kernel. The server passes it on to the compiler.
struct KernelRequest {
    std::string outline; ///< The file that the reply to a CompileRequest has named.
    uint32_t index = 0;  ///< The kernel's, among the outline's.
    Manifest manifest;   ///< The outline's, less the other kernels.
    /// It may differ from the outline's only in what `make_variant` alone looks at.
    Variant variant;
};

/// Asks the server to record that the vendor's binaries with these hashes were built from `recipe`.
struct RememberRequest {
    Recipe recipe;
    Strings binaries;
};

/// Asks whether the server knows what the binary with this hash was built from. If not, the reply
/// has a problem.
struct RecallRequest {
    std::string binary;
};

/// Asks where in the host's source some code is.
struct LocateRequest {
    struct Address {
        std::string object;   ///< An executable or a shared library.
        uint64_t address = 0; ///< The address in that file, before relocation.
    };
    std::vector<Address> stack; ///< Innermost first.
};

struct LocateReply {
    struct Frame {
        Place place;
        std::string object;
    };
    std::vector<Frame> frames; ///< Innermost first. Each inlined call adds a frame.
};

/// The compiled code of OpenMP target regions. The reply is the same image, with its debug info
/// rewritten for gdb.
struct DeviceImage {
    std::string bytes;
};

/// Asks for the variables on the stack of the function that holds some code.
struct FrameRequest {
    LocateRequest::Address code;
};

struct FrameReply {
    struct Variable {
        std::string name;
        int64_t offset = 0; ///< From the frame pointer.
        uint64_t size = 0;
    };
    std::vector<Variable> variables;
};

/// Asks which scalars a target region assigns in its private copy, and the host then reads.
struct LostWritesRequest {
    LocateRequest::Address region;
    LocateRequest::Address return_address; ///< That of the call that launches the region.
    Place directive;
    bool is_by_gcc = false;
    Strings scalars; ///< Those that are firstprivate without a clause. GCC does not name them.
};

struct LostWritesReply {
    struct LostWrite {
        std::string name;
        uint64_t size = 0;
        Place write;
        Place read;
        bool is_also_used = false; ///< The region reads it for more than computing its next value.
    };
    std::vector<LostWrite> writes;
};

using Request = std::variant<CompileRequest, RememberRequest, LocateRequest, DeviceImage,
                             RecallRequest, FrameRequest, LostWritesRequest, KernelRequest>;

struct CompileReply {
    std::string problem; ///< Why there is no module; empty if there is one.
    std::string module;
    Manifest manifest;
    Strings sources; ///< The files in which the program's text was found or saved.
    /// The file is no module, but an outline: the program as far as all its kernels share the work.
    bool is_outline = false;
};

// From the server to the compiler, and to the server's cache.

struct CompileJob {
    Recipe recipe; ///< Its text names the user's files in #line directives.
    Strings include_directories;
    Variant variant;
    /// Saved copies of text that is in no file. Each kernel in one is to get a file of its own.
    Strings generated_files;
    Strings breakpoint_files; ///< Which of those kernels' files the user has named.
    /// Where the carried files of a capture are, by their paths on the machine that made it.
    std::map<std::string, std::string> copies;
    bool only_outline = false;
};

using CompilerJob = std::variant<CompileJob, KernelRequest>;

struct CachedModule {
    Manifest manifest;
    std::string module_hash;
    /// The hash and time of each file that the module was built from.
    std::map<std::string, std::string> stamps;
    bool is_outline = false;
};

// From the agent to the plugin.

struct ProgramBuilt {
    uint32_t id = 0;
    CompileReply compiled;
    bool rejected = false; ///< The vendor's build failed as well.
    /// The address of each function, and then the end of the module's code.
    std::vector<uint64_t> functions;
    uint64_t kernel_states = 0; ///< The address of a KernelState for each kernel.
};

/// Says what happened to a launch. It is sent only once for each kernel and Fate.
struct KernelLaunched {
    enum class Fate : uint8_t { not_wanted, taken_over, declined };
    uint32_t program = 0;
    uint32_t kernel = 0;
    Fate fate = Fate::not_wanted;
    std::string reason;
};

/// Sent the first time that a target region is launched.
struct RegionLaunched {
    std::string name;
    Place place;
};

struct Remark {
    std::string text;
};

struct FindingMade {
    Finding finding;
    bool can_stop = true; ///< The faulty code is on this thread's stack, so gdb can stop in it.
};

using Notice = std::variant<ProgramBuilt, KernelLaunched, Remark, FindingMade, RegionLaunched>;

// From the client to the agent and the plugin.

enum class Symptom : uint8_t { none, crash, hang };

/// When the checker may protect pages, to trap the host's accesses.
enum class HostTraps : uint8_t { safe, always, never };

/// Which launches a run saves as captures.
struct Capturing {
    std::string file;            ///< If not empty, the first selected launch is saved here.
    bool saves_findings = false; ///< Each launch with a new finding is saved in the run's folder.
    /// The run is no check. Its checks only make a faulty kernel harmless, and its result the same
    /// each time.
    bool only_guards = false;

    [[nodiscard]] bool saves_any() const { return saves_findings || !file.empty(); }
};

/// What a run is to check or measure, from the command line.
struct Analysis {
    Checks checks = Checks::none;
    std::string result_directory; ///< Where this run's processes keep their logs.
    Strings kernels;              ///< Globs that select kernels by name; empty selects all.
    uint64_t launch_skip = 0;
    uint64_t launch_count = UINT64_MAX;
    std::string executable; ///< If not empty, the only program to analyse.
    Strings suppression_files;
    std::vector<Finding> stop_at; ///< If not empty, gdb stops for no other finding.
    /// The symptom that this run is to explain, if any. Such a run ends after the selected
    /// launches.
    Symptom diagnoses = Symptom::none;
    bool compares = false;        ///< Each selected launch runs on the device too.
    std::optional<uint64_t> ulps; ///< How far compared floats may differ, if the user has said.
    bool traces = false;          ///< The run collects access patterns.
    std::vector<Place> selections;
    uint64_t sample_groups = 0; ///< How many work-groups of each launch to analyse; 0 for all.
    bool start_paused = false;
    Capturing capturing;
    uint64_t jobs = 0; ///< How many threads may run a launch; 0 lets the engine choose.
    HostTraps host_traps = HostTraps::safe;
    bool numeric = false;        ///< The kernels' arithmetic is checked too.
    uint32_t sub_group_size = 0; ///< The executor's width; 0 for the device's own.
    /// As with --checks bounds, a launch runs on its GPU if it can. The others get all the checks.
    bool prefers_device = false;

    [[nodiscard]] bool collects() const { return traces || checks != Checks::none; }
};

/// Messages are encoded as CBOR, because kernel text and paths need not be UTF-8. `decode` throws
/// Error for a damaged message.
template <typename Message> std::string encode(const Message& message);
template <typename Message> Message decode(std::string_view bytes);

} // namespace offload
