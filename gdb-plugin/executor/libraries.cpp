#include "gdb-plugin/executor/libraries.h"

#include "server/common/files.h"

#include <algorithm>

namespace offload::plugin {

namespace {

bool belongs_to_vendor(const std::string& path) {
    static const Strings names = split("libintelocl libcommon_clang libopencl-clang libocl_svml libur_ libumf "
                                       "libLLVM libclang-cpp libigc libiga libigdfcl libigdrcl libze_ libsvml "
                                       "libnvidia- libamd_comgr libamdocl libz3. libicu libxml2. libhwloc");
    const std::string name = Path(path).filename();
    return contains(path, "/intel-ocl-cpu/") ||
           std::ranges::any_of(names, [&](const std::string& prefix) { return name.starts_with(prefix); });
}

/// Only letters and digits of a path get into the command.
std::string pattern_for(const std::string& path, const std::string& wildcard) {
    std::string pattern;
    for (const char letter : path) {
        if (std::isalnum(static_cast<unsigned char>(letter)) != 0 || contains("/_-.", {&letter, 1})) {
            pattern += letter;
        } else if (!pattern.ends_with(wildcard)) {
            pattern += wildcard;
        }
    }
    return pattern;
}

void read_symbols(const Strings& paths) {
    Strings patterns;
    for (const std::string& path : paths) {
        patterns.push_back("^" + pattern_for(path, ".*") + "$");
        // DPC++ ships its printers beside the library, which the program is about to run anyway.
        std::error_code ignored;
        if (Path(path).filename().string().starts_with("libsycl")) {
            const std::string script = std::filesystem::canonical(path, ignored).string() + "-gdb.py";
            gdb::execute("add-auto-load-safe-path " + pattern_for(script, "*"));
        }
    }
    gdb::execute("sharedlibrary " + join(patterns, "\\|"));
}

} // namespace

void Libraries::take_charge() {
    if (!hooks_.empty() || !gdb::is_on("auto-solib-add")) {
        return;
    }
    std::set<uint64_t> addresses;
    for (const gdb::Trap& trap : gdb::traps()) {
        if (trap.type == "shlib events" && trap.enabled && trap.address != 0) {
            addresses.insert(trap.address);
        }
    }
    for (const uint64_t address : addresses) {
        hooks_.emplace_back(address, [this] {
            read_new();
            return false;
        });
    }
    if (!hooks_.empty()) {
        gdb::execute("set auto-solib-add off");
    }
}

void Libraries::hand_back() {
    if (!hooks_.empty()) {
        hooks_.clear();
        left_out_.clear();
        gdb::execute("set auto-solib-add on");
    }
}

void Libraries::read_new() {
    Strings wanted;
    for (const std::string& line : split(gdb::capture("info sharedlibrary"), "\n")) {
        // Two addresses, whether the symbols are read, and the path.
        const size_t column = line.find_first_not_of("0123456789abcdefx ");
        if (column == std::string::npos || line.compare(column, 3, "No ") != 0) {
            continue;
        }
        const std::string path(trim(line.substr(column + 3)));
        if (belongs_to_vendor(path)) {
            left_out_.insert(path);
        } else {
            wanted.push_back(path);
        }
    }
    if (!wanted.empty()) {
        read_symbols(wanted);
    }
}

void Libraries::complete_backtrace() {
    constexpr int deepest = 200;
    while (!left_out_.empty()) {
        const auto frame = gdb::find_frame(
            [&](const gdb::Frame& at) { return at.level > deepest || left_out_.contains(at.library); });
        if (!frame || left_out_.erase(frame->library) == 0) {
            return;
        }
        read_symbols({frame->library});
    }
}

} // namespace offload::plugin
