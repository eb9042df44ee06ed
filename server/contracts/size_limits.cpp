#include "server/contracts/size_limits.h"

#include "server/base/error.h"

namespace offload {

void check_size(const std::string& what, size_t bytes, size_t limit) {
    if (bytes > limit) {
        throw Error(what + " is over the limit of " + std::to_string(limit >> 20) + " MiB");
    }
}

void check_size(const Recipe& recipe) {
    size_t source = 0;
    size_t spirv = 0;
    for (const Unit& unit : recipe.units) {
        (unit.language == Language::spirv ? spirv : source) += unit.text.size();
        for (const auto& [name, text] : unit.headers) {
            source += text.size();
        }
    }
    check_size("its source", source, max_source_bytes);
    check_size("its SPIR-V", spirv, max_spirv_bytes);
}

} // namespace offload
