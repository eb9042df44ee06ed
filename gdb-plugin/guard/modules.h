#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace offload::plugin {

/// An address in code or data that can be unloaded, as a name and an offset that stay valid for the
/// next load.
struct Anchor {
    bool jit = false;
    std::string name; ///< A library's path, or a symbol in JIT code.
    int64_t offset = 0;
    int64_t file_time = 0; ///< The offset is wrong once the library has been rebuilt.
    uint64_t load = 0;     ///< The address of this load's code or JIT image.
};

/// The shared libraries and JIT objects in the program.
class Modules {
public:
    struct Change {
        bool loaded = false;
        std::vector<std::pair<uint64_t, uint64_t>> unloaded_jit_ranges;
    };
    /// Reads gdb's lists again, and returns what has changed. Runs commands.
    Change refresh();

    [[nodiscard]] std::optional<Anchor> anchor_of(uint64_t address) const;
    /// Whether the load that the anchor was taken from is still there.
    [[nodiscard]] bool is_loaded(const Anchor& anchor) const;
    /// Whether the anchor lies in the object file that gdb calls `object`.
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
