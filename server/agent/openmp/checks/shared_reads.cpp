#include "server/agent/openmp/checks/shared_reads.h"

#include "server/agent/openmp/checks/device_code.h"
#include "server/agent/openmp/checks/mappings.h"
#include "server/agent/openmp/checks/wording.h"
#include "server/agent/openmp/common/object_file.h"
#include "server/agent/openmp/common/status.h"
#include "server/agent/page_watch/diversion.h"
#include "server/agent/page_watch/faults.h"
#include "server/agent/page_watch/signals.h"
#include "server/agent/session/debugger.h"
#include "server/agent/session/log.h"

namespace offload::agent::openmp {

namespace {

constexpr int64_t shared_looks = 100'000;
constexpr int64_t shared_looks_under_gdb = 5'000;
/// A region's budget shrinks each time that it has been watched this many more times.
constexpr int64_t fully_watched_launches = 4;

/// Whether a library's function may read or write the program's arrays.
bool may_touch_arrays(std::string_view name) {
    const auto begins = [&](std::string_view start) { return name.starts_with(start); };
    if (begins("GOMP_") || begins("omp_") || begins("_gfortran_runtime_error") ||
        begins("_gfortran_os_error") ||
        contains(Strings{"malloc", "free", "__stack_chk_fail"}, name)) {
        return false;
    }
    // The mathematical functions take their arguments by value.
    const Strings mathematics{"sqrt", "exp",  "log",  "log10", "pow",   "sin",
                              "cos",  "tan",  "tanh", "atan",  "atan2", "asin",
                              "acos", "fmod", "fmax", "fmin",  "floor", "ceil"};
    return !contains(mathematics, name) &&
           !(name.ends_with('f') && contains(mathematics, name.substr(0, name.size() - 1)));
}

/// The import that a stub of the linker's jumps to.
std::string_view import_called_at(const ObjectFile& file, uintptr_t stub) {
    for (int count = 0; count < 2 && file.code_at(stub) != nullptr; ++count) {
        const auto instruction = page_watch::Instruction::decode(file.code_at(stub), stub);
        if (!instruction || instruction->is_branch()) {
            return instruction ? file.import_at(instruction->fixed_address()) : "";
        }
        stub = instruction->next();
    }
    return {};
}

/// The code of a region and of all that it can call. Nothing, if some of that is out of our sight.
std::map<uintptr_t, std::string_view> code_of_region(uintptr_t entry) {
    const ObjectFile& file = ObjectFile::holding(entry);
    std::map<uintptr_t, std::string_view> functions;
    for (std::vector pending{entry}; !pending.empty();) {
        const ObjectFile::Symbol* function = file.function_at(pending.back());
        pending.pop_back();
        if (function == nullptr || file.code_at(function->bytes.begin) == nullptr) {
            return {};
        }
        const Span bytes = function->bytes;
        const bool fresh =
            functions.try_emplace(bytes.begin, file.code_at(bytes.begin), bytes.size()).second;
        for (uintptr_t at = bytes.begin; fresh && at < bytes.end;) {
            const auto instruction = page_watch::Instruction::decode(file.code_at(at), at);
            if (!instruction || (instruction->moves_blocks() && instruction->size() == 0)) {
                return {};
            }
            // A parallel region's function is not called, but has its address taken.
            if (const uintptr_t target = instruction->fixed_address();
                file.function_at(target) != nullptr) {
                pending.push_back(target);
            } else if (instruction->is_call() && may_touch_arrays(import_called_at(file, target))) {
                return {};
            }
            at = instruction->next();
        }
    }
    return functions;
}

struct SharedReads {
    struct Region {
        DeviceCode code;
        int64_t launches = 0;
    };

    std::map<uintptr_t, Region> regions;
    Detours detours;
    const Directive* running = nullptr;
    const DeviceCode* code = nullptr;
    int64_t looks_left = 0;
    uint64_t late_faults = 0;

    void stop() {
        looks_left = 0;
        code->disarm();
    }
};

/// Lock this before the mappings.
Shared<SharedReads>& shared_reads() {
    static auto& instance = lasting<Shared<SharedReads>>();
    return instance;
}

std::atomic<const DeviceCode*> trapped_code = nullptr;

/// Returns whether the access was a finding.
bool judge_shared(const Directive& region, const page_watch::Instruction& instruction, Span bytes) {
    const auto all = mappings().lock();
    const MappingPointer mapping = all->at(bytes.begin);
    if (!mapping) {
        return false;
    }
    const Span span{bytes.begin - mapping->device_address, bytes.end - mapping->device_address};
    const bool is_stale = instruction.reads() && mapping->doubts_in(span, doubt::host_newer) != 0 &&
                          mapping->device_is_unchanged(span);
    if (is_stale) {
        mapping->clear({0, mapping->size()}, doubt::host_newer);
        // gdb must see the real instructions if it stops here.
        if (debugger::attached()) {
            trapped_code.load()->disarm();
        }
        report(stale_read_in_shared_region({region, bytes}, *mapping));
    } else if (instruction.writes()) {
        mapping->clear(span, doubt::host_newer);
    }
    return is_stale;
}

void look_at_shared_access(mcontext_t& machine) {
    const auto state = shared_reads().lock();
    if (state->running == nullptr) {
        return;
    }
    if (state->looks_left == 0) {
        // Each thread may have hit a trap just before they went. Any further fault is a real one.
        if (++state->late_faults > shown_to_gdb().threads.size()) {
            trapped_code = nullptr;
        }
        return;
    }
    const page_watch::Instruction& instruction = *state->code->at(page_watch::pc_of(machine));
    const Span bytes = instruction.target(machine);
    const bool stopped = judge_shared(*state->running, instruction, bytes) && debugger::attached();
    const uintptr_t copy = state->detours.copy_of(instruction, false);
    if (instruction.fixed_address() != 0 && !stopped) {
        DeviceCode::disarm(instruction);
    } else if (stopped || --state->looks_left == 0 || copy == 0 ||
               !page_watch::is_readable(bytes.begin) ||
               *reinterpret_cast<const uint8_t*>(instruction.address()) ==
                   page_watch::breakpoint_byte) {
        state->stop();
    } else {
        machine.gregs[REG_RIP] = static_cast<greg_t>(copy);
    }
}

page_watch::Claim claim_shared_trap(const siginfo_t& info, ucontext_t& context) {
    const DeviceCode* code = trapped_code;
    if (info.si_code != SI_KERNEL || code == nullptr ||
        code->at(page_watch::pc_of(context.uc_mcontext)) == nullptr) {
        return page_watch::Claim::none;
    }
    page_watch::divert(context.uc_mcontext, look_at_shared_access);
    return page_watch::Claim::handled;
}

} // namespace

void watch_shared_reads(const Directive& region) {
    const auto state = shared_reads().lock();
    if (state->running != nullptr ||
        std::ranges::none_of(mappings().lock()->reached_by(region),
                             [](const MappingPointer& mapping) {
                                 return mapping->extent_of(doubt::host_newer).size() != 0;
                             })) {
        return;
    }
    if (!state->regions.contains(region.code)) {
        state->regions.emplace(region.code,
                               SharedReads::Region{DeviceCode(code_of_region(region.code))});
    }
    auto& [code, launches] = state->regions.at(region.code);
    const int64_t age = (launches++ / fully_watched_launches) + 1;
    state->looks_left =
        (debugger::attached() ? shared_looks_under_gdb : shared_looks) / age / age / age;
    if (state->looks_left == 0 || code.records().empty() ||
        !page_watch::expect_faults(page_watch::Claimant::target_region, claim_shared_trap)) {
        return;
    }
    state->running = &region;
    state->late_faults = 0;
    trapped_code = state->code = &code;
    code.arm();
    shown_to_gdb().traps = reinterpret_cast<uintptr_t>(code.records().data());
    shown_to_gdb().trap_count = code.records().size();
}

bool unwatch_shared_reads() {
    const auto state = shared_reads().lock();
    if (std::exchange(state->running, nullptr) == nullptr) {
        return false;
    }
    const bool saw_all = state->looks_left > 0;
    state->stop();
    shown_to_gdb().trap_count = 0;
    trapped_code = nullptr;
    page_watch::stop_expecting_faults(page_watch::Claimant::target_region);
    return saw_all;
}

} // namespace offload::agent::openmp
