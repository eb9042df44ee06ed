// Describes a directive that is being carried out, in the same terms for LLVM's runtime and GCC's.
#pragma once

#include "server/contracts/kernel.h"
#include "server/contracts/openmp_interface.h"

namespace offload::agent::openmp {

struct Clause {
    std::string name; ///< As in "a[0:n]"; empty if it is not known.
    uintptr_t host = 0;
    uint64_t size = 0;
    bool to = false;
    bool from = false;
    bool always = false;
    bool deletes = false;
    bool implicit = false;
    bool is_private = false; ///< The region gets its own copy, which is never copied back.
    bool is_value = false;   ///< `host` is the value itself.
    bool is_strided = false; ///< `host` and `size` do not describe its bytes.
    uintptr_t base = 0; ///< Where the array begins that this is a section of, if that is known.
    uintptr_t pointer =
        0; ///< The address of a pointer to the section that is mapped with it, if any.

    /// As in "tofrom".
    [[nodiscard]] std::string type() const {
        if (is_private || is_value) {
            return "firstprivate";
        }
        return to || from ? std::string(to ? "to" : "") + (from ? "from" : "") : "alloc";
    }
};

struct Directive {
    enum class Kind : uint8_t { region, enter, exit, update };

    Kind kind = Kind::region;
    Place place;
    int32_t device = no_device;
    std::vector<Clause> clauses;
    uintptr_t return_address = 0;

    // Only a target region has the fields below.
    std::string name;
    uintptr_t code = 0; ///< An address in the object that holds its code.
    uint64_t number = 0;
};

} // namespace offload::agent::openmp
