#include "server/agent/replay/memory.h"

#include "server/agent/page_watch/pages.h"
#include "server/base/process.h"
#include "server/engine/executor/image.h"

#include <cstring>
#include <sys/mman.h>
#include <sys/personality.h>
#include <unistd.h>

namespace offload::agent::replay {

namespace {

using page_watch::page_size;

/// On a device a small overrun seldom crashes, so it should not under gdb either.
constexpr uint64_t margin = 16 * page_size;

} // namespace

void Memory::Unmap::operator()(std::byte* start) const {
    munmap(start, bytes);
}

std::byte* Memory::map(uint64_t address, uint64_t bytes) {
    void* start =
        mmap(reinterpret_cast<void*>(address), bytes, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address != 0 ? MAP_FIXED_NOREPLACE : 0),
             -1, 0);
    if (start == MAP_FAILED) {
        return nullptr;
    }
    mappings_.emplace_back(static_cast<std::byte*>(start), Unmap{bytes});
    // An old Linux takes the address as a mere hint.
    return address == 0 || start == reinterpret_cast<void*>(address) ? mappings_.back().get()
                                                                     : nullptr;
}

void Memory::map_allocations(const capture::Capture& capture) {
    std::vector<Span> wanted;
    for (const capture::CapturedBlock& captured : capture.blocks) {
        if (const Block& block = captured.block; block.address != 0) {
            wanted.push_back({block.address / page_size * page_size,
                              ((block.address + block.size) / page_size + 1) * page_size});
        }
    }
    std::ranges::sort(wanted, {}, &Span::begin);
    // Small allocations share their pages.
    std::vector<Span> joined;
    for (const Span& span : wanted) {
        if (!joined.empty() && span.begin <= joined.back().end) {
            joined.back().end = std::max(joined.back().end, span.end);
        } else {
            joined.push_back(span);
        }
    }
    for (const Span& span : joined) {
        if (map(span.begin, span.size()) == nullptr) {
            throw AddressTaken("the launch's pointers need the memory at " +
                               hexadecimal(span.begin) +
                               ", which this process cannot have: " + std::strerror(errno));
        }
    }
    for (const Span& span : joined) {
        map(span.begin - page_size, page_size);
        map(span.end, page_size);
    }
}

Memory::Memory(const capture::Reader& file) {
    map_allocations(file.capture());
    for (const capture::CapturedBlock& captured : file.capture().blocks) {
        const Block& block = captured.block;
        if (block.image && engine::Image::of(*block.image, nullptr).bytes() != block.size) {
            throw Error("the capture is damaged: an image does not fit its block");
        }
        auto* start = reinterpret_cast<std::byte*>(block.address);
        if (start == nullptr) {
            start = map(0, margin + page_size + block.size + margin);
            if (start == nullptr) {
                throw_errno("there is no room for a buffer of " + capture::format_size(block.size));
            }
            start += margin + captured.page_offset;
        }
        file.read_before(contents_.size(), [&](uint64_t offset, std::span<const std::byte> bytes) {
            std::memcpy(start + offset, bytes.data(), bytes.size());
        });
        contents_.push_back(start);
    }
}

void start_again_elsewhere(char** argv) {
    constexpr const char* counter = "GDB_OFFLOAD_REPLAY_STARTS";
    constexpr uint64_t most_starts = 6;
    const uint64_t starts = parse_number(environment_value(counter).value_or("")).value_or(1);
    if (starts >= most_starts) {
        return;
    }
    // Linux then picks addresses at random. Where that is switched off, its older layout may help.
    personality(starts % 2 == 1 ? 0 : ADDR_COMPAT_LAYOUT);
    setenv(counter, std::to_string(starts + 1).c_str(), 1);
    execv(argv[0], argv);
}

} // namespace offload::agent::replay
