#include "server/contracts/openmp_source.h"

#include "server/base/text.h"

#include <algorithm>

namespace offload {

std::string directive_at(std::string_view source, uint64_t line) {
    for (; line > 1 && contains(source, "\n"); --line) {
        source.remove_prefix(source.find('\n') + 1);
    }
    std::string whole;
    for (const std::string& part : split(source.substr(0, line == 1 ? 4096 : 0), "\r\n")) {
        std::ranges::transform(part, std::back_inserter(whole),
                               [](unsigned char letter) { return std::tolower(letter); });
        if (!trim(part).ends_with('&') && !part.ends_with('\\')) {
            break;
        }
    }
    whole = replace_all(whole, "!$omp", "");
    std::erase_if(whole, [](char letter) { return contains(" \t&\\", {&letter, 1}); });
    return whole;
}

} // namespace offload
