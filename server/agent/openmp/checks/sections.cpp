#include "server/agent/openmp/checks/sections.h"

#include "server/agent/openmp/checks/heap_blocks.h"
#include "server/agent/openmp/common/object_file.h"
#include "server/agent/session/log.h"
#include "server/agent/session/program.h"
#include "server/base/loaded_object.h"
#include "server/base/shared.h"

#include <bit>
#include <unwind.h>

namespace offload::agent::openmp {

namespace {

/// A directive's sections are searched for closely this often, then the 32nd time, the 64th and so
/// on.
constexpr uint64_t close_looks = 16;
constexpr uint64_t farthest_block_start = uint64_t{256} << 10;

struct SectionMemory {
    std::map<uintptr_t, uint64_t> calls; ///< By the directive's return address.
    std::map<uintptr_t, std::vector<FrameReply::Variable>> frames;
};

struct HostBlock {
    Span bytes;
    std::string title;
};

struct StackFrame {
    uintptr_t pc = 0;
    uintptr_t frame_pointer = 0;
};

std::optional<StackFrame> frame_holding(uintptr_t address) {
    struct Search {
        uintptr_t address;
        std::optional<StackFrame> inner;
        std::optional<StackFrame> found;
    } search{address, {}, {}};
    _Unwind_Backtrace(
        [](_Unwind_Context* context, void* data) {
            constexpr int frame_pointer = 6;
            auto& search = *static_cast<Search*>(data);
            if (_Unwind_GetCFA(context) > search.address) {
                search.found = search.inner;
                return _URC_END_OF_STACK;
            }
            search.inner = {_Unwind_GetIP(context) - 1, _Unwind_GetGR(context, frame_pointer)};
            return _URC_NO_REASON;
        },
        &search);
    return search.found;
}

/// An optimiser may give several variables one place, so we take the one that reaches furthest.
std::optional<HostBlock> local_holding(uintptr_t address, SectionMemory& memory) {
    const std::optional<StackFrame> frame = frame_holding(address);
    if (!frame) {
        return std::nullopt;
    }
    const auto [entry, fresh] = memory.frames.try_emplace(frame->pc);
    if (fresh) {
        entry->second =
            decode<FrameReply>(ask_server(FrameRequest{address_in_file(frame->pc)}).await_reply())
                .variables;
    }
    std::optional<HostBlock> found;
    for (const FrameReply::Variable& variable : entry->second) {
        const uintptr_t begin = frame->frame_pointer + variable.offset;
        const Span bytes{begin, begin + variable.size};
        if (bytes.holds(address) && (!found || bytes.end > found->bytes.end)) {
            found = HostBlock{bytes, "variable " + variable.name};
        }
    }
    return found;
}

std::optional<HostBlock> block_holding(const Clause& clause, bool closely, SectionMemory& memory) {
    if (const auto block =
            heap_block_holding(clause.host, clause.base, closely ? farthest_block_start : 0)) {
        return HostBlock{*block, "allocation"};
    }
    if (!closely) {
        return std::nullopt;
    }
    if (object_at(clause.host).end == 0) {
        return local_holding(clause.host, memory);
    }
    const ObjectFile::Symbol* variable = ObjectFile::holding(clause.host).variable_at(clause.host);
    return variable != nullptr ? std::optional(HostBlock{variable->bytes, "static variable"})
                               : std::nullopt;
}

Finding overrun(const Directive& directive, const Clause& clause, const HostBlock& block) {
    const std::string name = clause.name.empty() ? "a section" : clause.name;
    return {
        .kind = FindingKind::out_of_bounds,
        .message = name + " ends " + count_of(clause.host + clause.size - block.bytes.end, "byte") +
                   " past the end of the host's " + block.title + " of " +
                   count_of(block.bytes.size(), "byte"),
        .advice =
            "Shorten the section, or allocate more. A section is [first:length], not [first:end].",
        .locations = {{directive.place,
                       name + (directive.kind == Directive::Kind::update ? " copied" : " mapped")}},
        .buffer = BufferFacts{without_section(name), block.bytes.size(),
                              static_cast<int64_t>(block.bytes.size())}};
}

} // namespace

void check_sections(const Directive& directive) {
    static auto& shared = lasting<Shared<SectionMemory>>();
    follow_heap(false);
    const auto memory = shared.lock();
    const uint64_t calls = ++memory->calls[directive.return_address];
    for (const Clause& clause : directive.clauses) {
        // A section that is never copied may well be larger on the device than on the host.
        if (clause.is_value || clause.is_strided || clause.size == 0 ||
            (!clause.to && !clause.from)) {
            continue;
        }
        // The end of `target data` repeats the clauses of its start.
        if (directive.kind == Directive::Kind::exit && clause.to) {
            continue;
        }
        const auto block =
            block_holding(clause, calls <= close_looks || std::has_single_bit(calls), *memory);
        if (block && clause.size > block->bytes.end - clause.host) {
            report(overrun(directive, clause, *block));
        }
    }
}

} // namespace offload::agent::openmp
