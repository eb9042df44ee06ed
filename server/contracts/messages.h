#pragma once

#include "server/contracts/finding.h"
#include "server/contracts/kernel.h"
#include "server/contracts/recipe.h"

#include <variant>

namespace offload {

// From the agent to the server.

struct CompileRequest {
    Recipe recipe;
    std::string binary; ///< If set, the hash of a vendor binary, whose recipe is looked up.
    Strings command_line;
    std::string executable;
    Variant variant;
};

/// Ties vendor binaries, by hash, to what they were built from.
struct RememberRequest {
    Recipe recipe;
    Strings binaries;
};

/// Asks where in the host's source some code is.
struct LocateRequest {
    struct Address {
        std::string object;   ///< An executable or a shared library.
        uint64_t address = 0; ///< As in that file.
    };
    std::vector<Address> stack; ///< Innermost first.
};

struct LocateReply {
    struct Frame {
        Place place;
        std::string object;
    };
    std::vector<Frame> frames; ///< Inlined calls add to them.
};

/// An image of OpenMP's target regions. The reply is the same, tidied for gdb.
struct DeviceImage {
    std::string bytes;
};

using Request = std::variant<CompileRequest, RememberRequest, LocateRequest, DeviceImage>;

struct CompileReply {
    std::string problem; ///< Why there is no module; empty if there is one.
    std::string module;
    Manifest manifest;
    Strings sources; ///< The files in which the program's text was found or saved.
};

// From the server to the compiler, and what the server keeps.

struct CompileJob {
    Recipe recipe; ///< Its text names the user's files in #line directives.
    Strings include_directories;
    Variant variant;
};

struct CachedModule {
    Manifest manifest;
    std::string module_hash;
    std::map<std::string, std::string> stamps; ///< The state of each file that went into it.
};

// From the agent to the plugin.

struct ProgramBuilt {
    uint32_t id = 0;
    CompileReply compiled;
    bool rejected = false;           ///< The vendor's build failed as well.
    std::vector<uint64_t> functions; ///< Their addresses, then the end of the module's code.
    uint64_t kernel_states = 0;      ///< The address of a KernelState for each kernel.
};

/// Sent the first time that a kernel meets each fate.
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
    bool can_stop = true; ///< The code that caused it is on this thread's stack.
};

using Notice = std::variant<ProgramBuilt, KernelLaunched, Remark, FindingMade, RegionLaunched>;

// From the client to the agent and the plugin.

enum class Symptom : uint8_t { none, crash, hang };
/// The notes of a diagnosis start with one of these.
constexpr const char* cause_prefix = "the cause: ";
constexpr const char* suspect_prefix = "the likely cause: ";

/// When the checker may protect pages, to trap the host's accesses.
enum class HostTraps : uint8_t { safe, always, never };

struct Analysis {
    Checks checks = Checks::none;
    std::string result_directory; ///< Where this run's processes keep their logs.
    Strings kernels;              ///< Globs; empty for all.
    uint64_t launch_skip = 0;
    uint64_t launch_count = UINT64_MAX;
    std::string executable; ///< If not empty, the only program to analyse.
    Strings suppression_files;
    std::vector<Finding> stop_at;      ///< If not empty, gdb stops for no other finding.
    Symptom diagnoses = Symptom::none; ///< The process then ends after the selected launches.
    bool traces = false;               ///< It collects access patterns.
    std::vector<Place> selections;
    uint64_t sample_groups = 0; ///< How many work-groups of each launch to analyse; 0 for all.
    bool start_paused = false;
    uint64_t jobs = 0; ///< The threads that run a launch; 0 for as many as are of use.
    HostTraps host_traps = HostTraps::safe;

    [[nodiscard]] bool collects() const { return traces || checks != Checks::none; }
};

/// CBOR, since kernel text and paths need not be UTF-8. Decoding throws Error.
template <typename Message> std::string encode(const Message& message);
template <typename Message> Message decode(std::string_view bytes);

} // namespace offload
