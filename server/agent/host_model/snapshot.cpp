#include "server/agent/host_model/snapshot.h"

#include "server/agent/page_watch/pages.h"

#include <string_view>
#include <utility>

namespace offload::agent {

namespace {

using page_watch::is_readable;
using page_watch::page_of;

std::string_view bytes_at(Span span) {
    return {reinterpret_cast<const char*>(span.begin), span.size()};
}

} // namespace

bool Snapshot::add(Span span) {
    for (Span page = page_of(span.begin); page.begin < span.end; page = page_of(page.end)) {
        if (contents_.size() >= max_bytes) {
            return false;
        }
        if (is_readable(page.begin)) {
            contents_ += bytes_at(pieces_.emplace_back(span.within(page)));
        }
    }
    return true;
}

void Snapshot::take_changes(const std::function<void(Span)>& visit) {
    std::string_view rest = contents_;
    for (const Span& piece : std::exchange(pieces_, {})) {
        const std::string_view before = rest.substr(0, piece.size());
        rest.remove_prefix(piece.size());
        const std::string_view now = bytes_at(piece);
        if (!is_readable(piece.begin) || now == before) {
            continue;
        }
        for (size_t begin = 0, end = 0; begin < now.size(); begin = ++end) {
            while (end < now.size() && now[end] != before[end]) {
                ++end;
            }
            if (begin < end) {
                visit({piece.begin + begin, piece.begin + end});
            }
        }
    }
    contents_.clear();
}

} // namespace offload::agent
