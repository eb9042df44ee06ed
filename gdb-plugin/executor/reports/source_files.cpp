#include "gdb-plugin/executor/reports/source_files.h"

#include "gdb-plugin/gdb/breakpoints.h"
#include "gdb-plugin/logic/location.h"
#include "server/base/hash.h"
#include "server/contracts/locations.h"

#include <algorithm>
#include <chrono>
#include <climits>
#include <fmt/core.h>

namespace offload::plugin {

namespace {

std::string hash_of_file(const std::string& file) {
    return content_hash(try_read_file(file).value_or(""));
}

std::optional<gdb::Frame> selected_frame() {
    return gdb::find_frame(
        [level = gdb::selected_level()](const gdb::Frame& frame) { return frame.level == level; });
}

/// The program's other files that hold the same saved text as the one that `name` means.
Strings files_beside(const std::string& name, const CompileReply& compiled) {
    const auto own = std::ranges::find_if(compiled.sources, [&](const std::string& file) {
        return !name.empty() && is_saved_source(file) && path_ends_with(file, name);
    });
    Strings others;
    for (const std::string& file : compiled.manifest.files) {
        if (own != compiled.sources.end() && file != *own &&
            Path(file).parent_path() == Path(*own).parent_path()) {
            others.push_back(file);
        }
    }
    return others;
}

} // namespace

SourceFiles::SourceFiles(const Agent& agent)
    : agent_(agent),
      started_(
          std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count()) {
    gdb::on_stop([this](const gdb::Stop&) { warn_if_edited_since_build(); });
    gdb::on_breakpoint_created([this](int number) { point_to_other_kernels_file(number); });
}

void SourceFiles::on_build(const CompileReply& compiled) {
    show_saved_copies(compiled.sources);
    bool changed = false;
    for (const std::string& file : compiled.manifest.files) {
        if (is_saved_source(file) || replaced_.contains(file)) {
            continue;
        }
        const Version now{modification_time(file), hash_of_file(file)};
        const auto [entry, fresh] = built_.try_emplace(file, now);
        const bool edited =
            std::exchange(entry->second, now).hash != now.hash || (fresh && now.time > started_);
        changed |= edited || (!compiled.sources.empty() && warned_.contains(file));
        if (edited || !compiled.sources.empty()) {
            warned_.erase(file);
        }
    }
    if (changed) {
        gdb::capture("maintenance flush source-cache");
    }
    warn_if_newer_than_program(compiled.manifest);
}

/// The server lists both a file and a saved copy of it if the file lacks the program's text.
void SourceFiles::show_saved_copies(const Strings& sources) {
    for (const std::string& file : sources) {
        const auto copy = std::ranges::find_if(sources, [&](const std::string& other) {
            return other != file && is_saved_source(other) && other.ends_with(file);
        });
        if (copy != sources.end()) {
            gdb::capture("set substitute-path " + shell_quote(file) + " " + shell_quote(*copy));
            replaced_.insert(file);
        } else if (replaced_.erase(file) > 0) {
            gdb::capture("unset substitute-path " + shell_quote(file));
        }
    }
}

void SourceFiles::warn_if_edited_since_build() {
    for (auto& [file, version] : built_) {
        const int64_t time = modification_time(file);
        if (time == version.time || warned_.contains(file) || !gdb::program_is_selected() ||
            !agent_.work_item()) {
            continue;
        }
        if (hash_of_file(file) == version.hash) {
            version.time = time;
        } else if (const auto frame = selected_frame();
                   frame && Path(frame->place.file).filename() == Path(file).filename()) {
            warned_.insert(file);
            gdb::say(file + " has changed since the program built its kernels, so the lines shown "
                            "may not be the ones that run. Run the program again.");
        }
    }
}

/// gdb makes this test itself for the host's code. A SYCL kernel always passes it there, because
/// our module of it is new.
void SourceFiles::warn_if_newer_than_program(const Manifest& manifest) {
    // A replay's files came with its kernel, and have nothing to do with the program's age.
    if (manifest.kernels.empty() || !manifest.kernels[0].name.starts_with("_ZTS") ||
        path_ends_with(gdb::program_path(), replay_program)) {
        return;
    }
    int64_t newest = 0;
    for (const Path object : gdb::object_files()) {
        if (!object.filename().string().starts_with(module_prefix)) {
            newest = std::max(newest, modification_time(object));
        }
    }
    for (const std::string& file : manifest.files) {
        if (modification_time(file) > newest && warned_.insert(file).second) {
            gdb::say(file + " is newer than the program, so the lines shown may not be the ones "
                            "that run. Build the program again.");
        }
    }
}

/// Each kernel's file lists the whole of the generated text, but has code only for its own part.
void SourceFiles::point_to_other_kernels_file(int breakpoint) const {
    const std::optional<gdb::Breakpoint> made = gdb::find_breakpoint(breakpoint);
    if (!made || !made->is_code() || made->scripted || !agent_.is_live() ||
        gdb::thread_is_running()) {
        return;
    }
    const auto line = static_cast<int>(line_in_spec(made->spec).value_or(0));
    // gdb moves a breakpoint on a line without code to the file's next line that has some.
    int nearest = INT_MAX;
    for (const gdb::Location& location : made->locations) {
        nearest = std::min(nearest, location.place.line);
    }
    if (line == 0 || nearest == line) {
        return;
    }
    std::string named = file_in_spec(made->spec);
    if (named.empty() && agent_.work_item()) {
        named = selected_frame().value_or(gdb::Frame{}).place.file;
    }
    std::string owner;
    for (const auto& [id, program] : agent_.programs()) {
        for (const Path other : files_beside(named, program.compiled)) {
            // Asking for the addresses of a line that is not there would print an error.
            if (!gdb::resolves(fmt::format("'{}':{}", other.native(), line))) {
                continue;
            }
            for (const uint64_t address : gdb::addresses_of(other, line)) {
                if (const int found = gdb::place_of(address).line;
                    found >= line && found < nearest) {
                    nearest = found;
                    owner = other.filename();
                }
            }
        }
    }
    if (!owner.empty()) {
        gdb::say(
            fmt::format("line {0} of this text belongs to {1}; use `break {1}:{0}`.", line, owner));
    }
}

} // namespace offload::plugin
