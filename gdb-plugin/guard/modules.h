#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace offload::plugin {

/// An address in unloadable code or data, told in a way that holds for the next load too.
struct Anchor {
    bool jit = false;
    std::string name; ///< A library's path, or a symbol in JIT code.
    int64_t offset = 0;
    int64_t file_time = 0; ///< An offset means nothing in a library that has been rebuilt.
    uint64_t load = 0;     ///< Tells this load from the others.
};

/// The shared libraries and JIT objects in the program.
class Modules {
public:
    struct Change {
        bool loaded = false;
        std::vector<std::pair<uint64_t, uint64_t>> unloaded_jit_ranges;
    };
    /// Runs commands.
    Change refresh();

    [[nodiscard]] std::optional<Anchor> anchor_of(uint64_t address) const;
    /// Whether the load that the anchor was taken from is still there.
    [[nodiscard]] bool is_loaded(const Anchor& anchor) const;
    /// Whether gdb's name for an object file that it is freeing is that load's.
    [[nodiscard]] static bool is_in_object(const Anchor& anchor, const std::string& object);
    [[nodiscard]] std::optional<uint64_t> resolve(const Anchor& anchor) const;

private:
    struct JitObject {
        std::vector<std::pair<uint64_t, uint64_t>> ranges;
        std::map<uint64_t, std::string> symbols;
    };
    static JitObject read_jit_object(const std::string& image);

    std::map<std::string, uint64_t> libraries_;
    std::map<uint64_t, JitObject> jit_objects_; ///< By the address of their ELF image.
};

} // namespace offload::plugin
