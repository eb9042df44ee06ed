// What a capture says about its launch. The contents of the blocks stay in the file.
#pragma once

#include "server/capture/container.h"
#include "server/contracts/finding.h"
#include "server/contracts/launch.h"

namespace offload::capture {

/// A line of the host's code, which findings name though the program is not there.
struct HostLine {
    Place place;
    std::string text;
};

/// A buffer, an image or an allocation, as the program knew it.
struct MemoryObject {
    enum class Kind : uint8_t { buffer, sub_buffer, image, device, coarse, shared };
    /// Why the kernel was not allowed to touch it. Its contents are then not in the capture.
    enum class Defect : uint8_t { none, freed, foreign, undeclared };

    Kind kind = Kind::buffer;
    uint64_t size = 0;
    bool readable = true;
    bool writable = true;
    Defect defect = Defect::none;
    std::optional<uint32_t> created; ///< An index in the capture's `host_lines`.
    std::optional<uint32_t> freed;
};

/// The codes in a block's `unwritten` part, which has one for each byte.
namespace mark {
constexpr std::byte written{0};
constexpr std::byte unwritten{1};
constexpr std::byte copied{2}; ///< It holds a copy of an unwritten byte.
} // namespace mark

struct CapturedBlock {
    Block block;
    uint32_t page_offset = 0; ///< Where it began in a page, which decides its alignment.
    std::optional<MemoryObject> allocation;
    Part before = 0;
    Part unwritten = 0; ///< There is none if all of it was written, or nobody knew.
    /// The host's writes were not seen but inferred, which may miss a single byte.
    bool unwritten_is_inferred = false;

    [[nodiscard]] bool has_contents() const {
        return !allocation || allocation->defect == MemoryObject::Defect::none;
    }
};

struct CapturedArgument {
    std::string name;
    Argument argument;
    std::optional<MemoryObject> buffer;
    /// It is no argument of the program's, but holds the program-scope variable of this name.
    bool is_variable = false;
};

struct Capture {
    enum class Maker : uint8_t { capture, check, gdb };

    Maker made_by = Maker::capture;
    std::string executable;
    uint64_t launch_number = 1;       ///< Counted from 1 in its process.
    std::optional<uint32_t> launched; ///< An index in `host_lines`.
    std::vector<HostLine> host_lines;
    bool knows_unwritten = true; ///< Only a run with the memory checks follows what is written.

    Recipe recipe; ///< It carries its files.
    std::string kernel;
    std::string display_name;
    Range range;
    std::vector<CapturedBlock> blocks;
    std::vector<CapturedArgument> arguments;

    [[nodiscard]] Launch launch_of(std::shared_ptr<const Recipe> program) const;
    /// Takes the names of the kernel and its arguments.
    void name_after(const Kernel& compiled);
    /// Puts the program-scope variables in the order in which this build of the kernel takes them.
    /// Throws Error if it takes other arguments than the capture has.
    void arrange_for(const Kernel& compiled);
    /// The size of all of the blocks whose contents are in the file.
    [[nodiscard]] uint64_t bytes() const;
    [[nodiscard]] bool has_allocations() const;
    /// As in "launch 3 of kernel blur".
    [[nodiscard]] std::string title() const;
};

/// The recipe that the server has kept for a module, with its files. Throws Error.
Recipe kept_recipe(const Path& run_directory, const Path& module);
/// The file in a run's folder that names the capture of a finding's launch.
Path capture_note_of(const Path& run, const Finding& finding);

/// Throws Damage unless the engine could have made such a launch.
void validate(const Capture& capture);
/// As in "1.5 MiB".
std::string format_size(uint64_t bytes);

} // namespace offload::capture
