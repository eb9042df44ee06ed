#include "server/contracts/openmp_interface.h"

#include <cxxabi.h>
#include <memory>

namespace offload {

namespace {

/// Returns "solve" for "_ZN4grid5solveEv" or "__grid_MOD_solve".
std::string plain_name(std::string symbol) {
    const std::unique_ptr<char, decltype(&std::free)> demangled(
        symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr)
                                 : nullptr,
        std::free);
    if (demangled) {
        const std::string whole = replace_all(demangled.get(), "(anonymous namespace)", "");
        const Strings parts = split(whole.substr(0, whole.find_first_of("(<")), " :");
        return parts.empty() ? symbol : parts.back();
    }
    if (const size_t module = symbol.find("_MOD_"); module != std::string::npos) {
        symbol.erase(0, module + 5);
    }
    symbol = symbol.substr(0, symbol.find('.'));
    return symbol.substr(0, symbol.find_last_not_of('_') + 1);
}

} // namespace

std::string region_name(const std::string& symbol, uint32_t line) {
    if (const size_t end = symbol.find("._omp_fn."); end != std::string::npos) {
        return plain_name(symbol.substr(0, end)) + "_region_" + std::to_string(line);
    }
    // clang's symbol consists of this prefix, two numbers, the host function's name, "_l" and the
    // line.
    constexpr std::string_view prefix = "__omp_offloading_";
    if (!symbol.starts_with(prefix)) {
        return {};
    }
    const std::string whole = symbol.substr(0, std::min(symbol.find("_debug__"), symbol.find('.')));
    const size_t start = whole.find('_', whole.find('_', prefix.size()) + 1) + 1;
    const size_t end = whole.rfind("_l");
    return start == 0 || end == std::string::npos || end < start
               ? std::string()
               : plain_name(whole.substr(start, end - start)) + "_region_" + whole.substr(end + 2);
}

std::string without_section(const std::string& name) {
    const size_t colon = name.find(':', name.find('['));
    return colon == std::string::npos ? name : name.substr(0, name.rfind('[', colon));
}

} // namespace offload
