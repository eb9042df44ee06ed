#include "server/compiler/frontends/build_options.h"

#include "server/base/error.h"

#include <algorithm>

namespace offload::compiler {

namespace {

/// `patterns` are separated by spaces, and may have a shell's wildcards.
bool matches(const std::string& option, std::string_view patterns) {
    return std::ranges::any_of(
        split(patterns), [&](const std::string& pattern) { return matches_glob(pattern, option); });
}

constexpr std::string_view meaningful_with_value =
    "-D -U -I -include -imacros -isystem -iquote -idirafter";
constexpr std::string_view meaningful =
    "-[DUI]?* -isystem?* -iquote?* -idirafter?* -cl-std=* -cl-single-precision-constant "
    "-cl-fast-relaxed-math -cl-finite-math-only -cl-uniform-work-group-size -ffp-contract=* "
    "-fsigned-char -funsigned-char -fshort-enums -fwrapv -fno-strict-aliasing";

// These options steer warnings, debug info or the vendor's optimiser, or allow less exact results.
// Our copy of a kernel is correct without them.
constexpr std::string_view harmless_with_value = "-s -mllvm -igc_opts";
constexpr std::string_view harmless =
    "-w -W* -g -g[0-3] -gline-tables-only -gdwarf* -O -O[0-5sz] -cl-opt-disable "
    "-cl-kernel-arg-info -cl-mad-enable -cl-no-signed-zero*s -cl-unsafe-math-optimizations "
    "-cl-strict-aliasing -cl-fp32-correctly-rounded-divide-sqrt -cl-no-subgroup-ifp "
    "-cl-denorms-are-zero -cl-nv-verbose -cl-nv-maxrregcount=* -cl-nv-opt-level=* -nv-line-info "
    "-cl-intel-* -ze-opt-* -ze-intel-* -profiling -save-temps* -fbin-* -fno-bin-* "
    "-funroll-loops -fno-unroll-loops -ferror-limit=*";

} // namespace

Strings options_in_effect(const Unit& unit, const DeviceTraits& device) {
    const VendorOptions& vendor = device.options;
    Strings options;
    for (const std::string& word :
         split_quoted(vendor.replacement.value_or(unit.options) + " " +
                      (unit.compiled_alone ? vendor.for_compiling : vendor.for_building))) {
        // -Wf and -Wp pass a list of options on to AMD's front end and to the preprocessor.
        const Strings parts =
            matches(word, "-W[fp],*") ? split(word.substr(4), ",") : Strings{word};
        options.insert(options.end(), parts.begin(), parts.end());
    }
    return options;
}

Strings options_for_clang(const Strings& options) {
    Strings kept;
    for (size_t at = 0; at < options.size(); ++at) {
        const std::string& option = options[at];
        if (matches(option, meaningful_with_value)) {
            if (++at < options.size()) {
                kept.insert(kept.end(), {option, options[at]});
            }
        } else if (matches(option, meaningful)) {
            kept.push_back(option);
        } else if (matches(option, harmless_with_value)) {
            ++at;
        } else if (!matches(option, harmless)) {
            throw Error("gdb-offload does not know the build option " + option +
                        ", which may change what the kernel does; build it without that option");
        }
    }
    return kept;
}

bool flushes_denormals(const Strings& options) {
    return contains(options, "-cl-denorms-are-zero");
}

} // namespace offload::compiler
