#include "server/base/memory_map.h"

#include "server/base/files.h"
#include "server/base/text.h"

#include <algorithm>

namespace offload {

MemoryMap::MemoryMap() {
    for (const std::string& line : split(try_read_file("/proc/self/maps").value_or(""), "\n")) {
        const Strings words = split(line, " ");
        const Strings ends = split(words.at(0), "-");
        const std::string& rights = words.at(1);
        mappings_.push_back(
            {{parse_number(ends.at(0), 16).value_or(0), parse_number(ends.at(1), 16).value_or(0)},
             rights.at(0) == 'r',
             rights.at(1) == 'w',
             rights == "rw-p" && !contains(line, " /dev/"),
             rights.at(3) == 's',
             line.substr(std::min(line.rfind('/'), line.size() - 1) + 1),
             words.size() > 5 ? words[5] : ""});
    }
}

bool MemoryMap::has_partner() const {
    return std::ranges::any_of(mappings_, [](const Mapping& mapping) {
        // The agent's own files and a GPU's buffers are shared mappings too, but no partner process
        // uses them.
        return mapping.shared && mapping.writable && !contains(mapping.file, ".counters") &&
               !contains(mapping.file, "memfd:gdb-offload") &&
               !mapping.path.starts_with("/dev/dri");
    });
}

const MemoryMap::Mapping* MemoryMap::find(Span span) const {
    const auto first = std::ranges::upper_bound(
        mappings_, span.begin, {}, [](const Mapping& mapping) { return mapping.span.end; });
    uint64_t reached = span.begin;
    for (auto at = first;
         at != mappings_.end() && at->span.begin <= reached && span.begin <= span.end; ++at) {
        if (at->readable != first->readable || at->writable != first->writable ||
            at->ordinary != first->ordinary) {
            break;
        }
        reached = at->span.end;
        if (reached >= span.end) {
            return &*first;
        }
    }
    return nullptr;
}

} // namespace offload
