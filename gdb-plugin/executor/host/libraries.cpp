#include "gdb-plugin/executor/host/libraries.h"

#include "server/contracts/locations.h"

#include <algorithm>
#include <utility>

namespace offload::plugin {

namespace {

bool belongs_to_vendor(const std::string& path) {
    static const Strings names =
        split("libintelocl libcommon_clang libopencl-clang libocl_svml libur_ libumf "
              "libLLVM libclang-cpp libigc libiga libigdfcl libigdrcl libsvml libirng libintlc "
              "libnvidia- libamd_comgr libamdocl libze_intel_ libz3. libicu libxml2. libhwloc");
    const std::string name = Path(path).filename();
    return contains(path, "/intel-ocl-cpu/") ||
           std::ranges::any_of(names,
                               [&](const std::string& prefix) { return name.starts_with(prefix); });
}

/// We need these libraries' symbols even if the user has turned auto-solib-add off.
bool is_ours(const Path& path) {
    return path.filename() == agent_library || path.filename().string().starts_with(module_prefix);
}

/// Replaces each run of unusual characters with `wildcard`, so that the path is safe to put into a
/// gdb command.
std::string pattern_for(const std::string& path, const std::string& wildcard) {
    std::string pattern;
    for (const char letter : path) {
        if (std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
            contains("/_-.", {&letter, 1})) {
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
        // DPC++ ships a script of pretty-printers beside its library. Trusting that script adds no
        // risk, since the program is about to run the library itself.
        std::error_code ignored;
        if (Path(path).filename().string().starts_with("libsycl")) {
            const std::string script =
                std::filesystem::canonical(path, ignored).string() + "-gdb.py";
            gdb::execute("add-auto-load-safe-path " + pattern_for(script, "*"));
        }
    }
    gdb::execute("sharedlibrary " + join(patterns, "\\|"));
}

} // namespace

Libraries::Libraries(Loader& loader) {
    loader.listen({.started = [this] { take_over_reading(); },
                   .changed = [this] { read_new(); },
                   .ended = [this] { on_process_end(); }});
    // auto-solib-add applies to all inferiors, but we read symbols only for the program. So gdb has
    // to take the job back when there is a second inferior.
    gdb::on_inferior_added([this] { let_gdb_read(); });
}

void Libraries::take_over_reading() {
    reads_symbols_ = gdb::inferior_count() == 1 && gdb::is_on("auto-solib-add");
    if (reads_symbols_) {
        gdb::execute("set auto-solib-add off");
    }
}

void Libraries::on_process_end() {
    left_out_.clear();
    let_gdb_read();
}

void Libraries::let_gdb_read() {
    if (std::exchange(reads_symbols_, false)) {
        gdb::execute("set auto-solib-add on");
    }
}

void Libraries::read_new() {
    system_debug_info_.reveal();
    Strings wanted;
    Strings without_debug_info;
    for (const gdb::Library& library : gdb::libraries()) {
        if (library.symbols_read) {
            continue;
        }
        if (reads_symbols_ && belongs_to_vendor(library.path)) {
            left_out_.insert(library.path);
        } else if (reads_symbols_ || is_ours(library.path)) {
            (system_debug_info_.is_left_out(library.path) ? without_debug_info : wanted)
                .push_back(library.path);
        }
    }
    if (!without_debug_info.empty()) {
        system_debug_info_.hide();
        read_symbols(without_debug_info);
        system_debug_info_.reveal();
    }
    if (!wanted.empty()) {
        read_symbols(wanted);
    }
}

void Libraries::complete_backtrace() {
    constexpr int deepest = 200;
    while (!left_out_.empty() && gdb::program_is_selected()) {
        const auto frame = gdb::find_frame([&](const gdb::Frame& at) {
            return at.level > deepest || left_out_.contains(at.library);
        });
        if (!frame || left_out_.erase(frame->library) == 0) {
            return;
        }
        read_symbols({frame->library});
    }
}

} // namespace offload::plugin
