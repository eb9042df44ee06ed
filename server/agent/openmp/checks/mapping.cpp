#include "server/agent/openmp/checks/mapping.h"

#include "server/agent/openmp/checks/arena.h"

#include <algorithm>
#include <cstring>
#include <sys/mman.h>

namespace offload::agent::openmp {

namespace {

constexpr uint64_t word = 4;

/// Whether the pages still exist. The program may free memory that is still mapped to a device.
bool is_accessible(Span span) {
    const uintptr_t begin = span.begin / page_size * page_size;
    return span.size() != 0 &&
           msync(reinterpret_cast<void*>(begin), span.end - begin, MS_ASYNC) == 0;
}

/// Visits the offsets at which `now` differs from `seen`, and then makes them the same.
template <typename Visit> void for_each_change(std::string& seen, const char* now, Visit visit) {
    for (uint64_t block = 0; block < seen.size(); block += page_size) {
        const uint64_t size = std::min(page_size, seen.size() - block);
        if (std::memcmp(&seen[block], now + block, size) == 0) {
            continue;
        }
        for (uint64_t offset = block; offset < block + size; ++offset) {
            if (seen[offset] != now[offset]) {
                visit(offset);
            }
        }
        std::memcpy(&seen[block], now + block, size);
    }
}

/// Half of an 8-byte number is often all zeros or all ones, before and after it is overwritten.
bool is_half_of_round_number(std::string_view bytes) {
    return bytes.find_first_not_of('\0') == std::string_view::npos ||
           bytes.find_first_not_of('\xff') == std::string_view::npos;
}

/// Returns an empty string if the program has given the memory back to the system.
std::string read_host(Span span) {
    return is_accessible(span) ? std::string(readable_at(span.begin), span.size()) : "";
}

} // namespace

std::string Mapping::title() const {
    if (!clause.name.empty()) {
        return clause.name;
    }
    return (origin == Origin::allocation ? "an allocation of " : "a variable of ") +
           count_of(size(), "byte");
}

void Mapping::track_contents(std::string host_before) {
    const bool fresh = origin != Origin::declared && !is_shared();
    host_seen_ = host_before.empty() ? read_host(on_host()) : std::move(host_before);
    device_seen_.assign(readable_at(device_address), size());
    doubts_.assign(size(), fresh ? doubt::unwritten : 0);
    block_doubts_.assign((size() / page_size) + 1, fresh ? doubt::unwritten : 0);
}

void Mapping::add(uint64_t offset, uint8_t doubts) {
    doubts_[offset] |= doubts;
    block_doubts_[offset / page_size] |= doubts;
}

template <typename Visit>
void Mapping::for_each_doubtful_block(Span span, uint8_t doubts, Visit visit) const {
    const uint64_t end = std::min<uint64_t>(span.end, doubts_.size());
    for (uint64_t begin = span.begin; begin < end; begin = (begin / page_size + 1) * page_size) {
        if ((block_doubts_[begin / page_size] & doubts) != 0) {
            visit(Span{begin, std::min(end, (begin / page_size + 1) * page_size)});
        }
    }
}

void Mapping::clear(Span span, uint8_t doubts) {
    for_each_doubtful_block(span, doubts, [&](Span part) {
        std::for_each(&doubts_[part.begin], &doubts_[part.begin] + part.size(),
                      [&](uint8_t& byte) { byte &= ~doubts; });
        if (part.begin % page_size == 0 && (part.size() == page_size || part.end == size())) {
            block_doubts_[part.begin / page_size] &= ~doubts;
        }
    });
}

uint8_t Mapping::doubts_in(Span span, uint8_t doubts) const {
    uint8_t found = 0;
    for_each_doubtful_block(span, doubts, [&](Span part) {
        std::for_each(&doubts_[part.begin], &doubts_[part.begin] + part.size(),
                      [&](uint8_t byte) { found |= byte; });
    });
    return found & doubts;
}

bool Mapping::is_all(Span span, uint8_t doubts) const {
    return span.end <= doubts_.size() &&
           std::all_of(&doubts_[span.begin], &doubts_[span.begin] + span.size(),
                       [&](uint8_t byte) { return (byte & doubts) != 0; });
}

Span Mapping::extent_of(uint8_t doubts) const {
    Span extent;
    for_each_doubtful_block({0, size()}, doubts, [&](Span part) {
        // Only the start has to be exact. The end is rounded up to the end of its block.
        for (uint64_t offset = part.begin; offset < part.end; ++offset) {
            if ((doubts_[offset] & doubts) != 0) {
                extent = {extent.size() == 0 ? offset : extent.begin, part.end};
                return;
            }
        }
    });
    return extent;
}

void Mapping::synchronise(Span span, bool to_device) {
    if (span.end > doubts_.size()) {
        return;
    }
    clear(span, to_device ? doubt::any : doubt::any & ~doubt::unwritten);
    std::memcpy(&device_seen_[span.begin], readable_at(device_address + span.begin), span.size());
    if (!host_seen_.empty()) {
        std::memcpy(&host_seen_[span.begin], readable_at(clause.host + span.begin), span.size());
    }
    for_each_doubtful_block(span, doubt::unwritten, [&](Span part) {
        for (uint64_t offset = part.begin; offset < part.end; ++offset) {
            add(offset, (doubts_[offset] & doubt::unwritten) != 0 ? doubt::garbage : 0);
        }
    });
}

void Mapping::find_host_changes() {
    if (host_seen_.empty() || !is_accessible(on_host())) {
        return;
    }
    const char* host = readable_at(clause.host);
    for_each_change(host_seen_, host, [&](uint64_t offset) {
        doubts_[offset] &= ~(doubt::on_host | doubt::host_newer);
        add(offset, host[offset] != device_seen_[offset] || is_shared() ? doubt::host_newer : 0);
    });
    if (is_shared()) {
        device_seen_ = host_seen_;
    }
}

bool Mapping::find_device_changes(bool checked) {
    if (is_shared() && !is_accessible(on_host())) {
        return false;
    }
    bool any = false;
    const char* now = readable_at(device_address);
    for_each_change(device_seen_, now, [&](uint64_t offset) {
        any = true;
        // Writing a number may leave some of its bytes as they were. So its whole 4-byte word
        // counts as written, and the rest of an 8-byte number as no longer stale.
        const Span own = Span{offset / word * word, (offset / word + 1) * word}.within({0, size()});
        const Span other = Span{own.begin ^ word, (own.begin ^ word) + word}.within({0, size()});
        if (doubts_in(other, doubt::host_newer | doubt::lost) != 0 &&
            (doubts_in(own, doubt::host_newer | doubt::lost) != 0 ||
             is_half_of_round_number({now + other.begin, other.size()}))) {
            clear(other, doubt::host_newer | doubt::lost);
        }
        for (uint64_t near = own.begin; near < own.end; ++near) {
            doubts_[near] &= ~doubt::on_device;
        }
        doubts_[offset] &= ~doubt::device_newer;
        const bool differs =
            !host_seen_.empty() && (is_shared() || now[offset] != host_seen_[offset]);
        add(offset, checked && differs ? doubt::device_newer : 0);
    });
    if (!checked) {
        clear({0, size()}, doubt::on_device);
    }
    if (any && is_shared()) {
        host_seen_ = device_seen_;
    }
    return any;
}

void Mapping::inherit(const std::shared_ptr<const Mapping>& before, Span span) {
    const uint64_t shift = clause.host - before->clause.host;
    const uint64_t first = std::max(clause.host + span.begin, before->clause.host);
    const uint64_t end = std::min(clause.host + span.end, before->on_host().end);
    if (first >= end || host_seen_.empty()) {
        return;
    }
    const Span theirs{first - before->clause.host, end - before->clause.host};
    if (before->doubts_in(theirs, doubt::device_newer) == 0 || !before->host_is_unchanged(theirs)) {
        return;
    }
    predecessor = before;
    for (uint64_t offset = theirs.begin; offset < theirs.end; ++offset) {
        add(offset - shift, (before->doubts_[offset] & doubt::device_newer) != 0 ? doubt::lost : 0);
    }
}

void Mapping::drop_device_copy() {
    device_seen_ = std::string();
    predecessor = nullptr;
    if (doubts_in({0, size()}, doubt::on_host) == 0) {
        host_seen_ = std::string();
        doubts_ = std::vector<uint8_t>();
    }
}

bool Mapping::device_is_unchanged(Span span) const {
    return span.end <= device_seen_.size() &&
           std::memcmp(&device_seen_[span.begin], readable_at(device_address + span.begin),
                       span.size()) == 0;
}

bool Mapping::host_is_unchanged(Span span) const {
    return span.end <= host_seen_.size() &&
           std::memcmp(&host_seen_[span.begin], readable_at(clause.host + span.begin),
                       span.size()) == 0;
}

} // namespace offload::agent::openmp
