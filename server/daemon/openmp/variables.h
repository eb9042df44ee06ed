// Reads a program's functions, and where they keep their variables, from its debug info.
#pragma once

#include "server/base/files.h"
#include "server/contracts/messages.h"

#include <elfutils/libdw.h>

#include <memory>

namespace offload::server {

/// Where a variable is, or what an instruction's memory operand names.
struct Storage {
    bool is_in_frame = true;
    int64_t offset = 0; ///< From the frame pointer, or else an address in the file.

    auto operator<=>(const Storage&) const = default;
};

struct SourceVariable {
    std::string name;
    std::optional<Storage> storage; ///< It is empty unless the variable stays in one plain place.
    uint64_t size = 0;
    int line = 0;
    bool is_parameter = false;
    bool is_number = false;
    bool is_reference = false;
    bool is_global = false;
};

struct SourceFunction {
    Dwarf_Die unit{};
    Dwarf_Die entry{};
    std::string name;
    uint64_t address = 0;
    std::string_view code;

    /// Outer scopes come first. With `at`, only the scopes that hold that address are searched,
    /// starting with the whole file's.
    [[nodiscard]] std::vector<SourceVariable> variables(std::optional<uint64_t> at = {}) const;
    [[nodiscard]] Place place_at(uint64_t at) const;
    /// Whether a function that is nested in this one, as Fortran's may be, can use its variables.
    [[nodiscard]] bool has_nested_functions() const;
};

/// An executable or a library. It has no functions if it has no debug info.
class DebugFile {
public:
    explicit DebugFile(const std::string& path);

    /// The functions of the source file whose code holds `address`.
    [[nodiscard]] std::vector<SourceFunction> functions_near(uint64_t address) const;
    [[nodiscard]] std::optional<SourceFunction> function_at(uint64_t address) const;

private:
    [[nodiscard]] std::string_view code_at(uint64_t address, uint64_t size) const;
    void add_functions(Dwarf_Die unit, Dwarf_Die parent, std::vector<SourceFunction>& found) const;

    Descriptor file_;
    std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf_;
};

FrameReply describe_frame(const FrameRequest& request);

} // namespace offload::server
