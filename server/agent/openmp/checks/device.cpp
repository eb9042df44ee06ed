#include "server/agent/openmp/checks/device.h"

#include "server/agent/openmp/checks/arena.h"
#include "server/agent/openmp/checks/host_pointers.h"
#include "server/agent/openmp/checks/mappings.h"
#include "server/agent/openmp/checks/wording.h"
#include "server/agent/openmp/common/status.h"
#include "server/agent/page_watch/diversion.h"
#include "server/agent/page_watch/faults.h"
#include "server/agent/page_watch/signals.h"
#include "server/agent/session/debugger.h"
#include "server/agent/session/log.h"
#include "server/base/shared.h"

#include <algorithm>
#include <asm/prctl.h>
#include <atomic>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace offload::agent::openmp {

namespace {

using page_watch::Instruction;

// Checking one access is called a look. Each costs a signal, which takes microseconds, and far
// longer under gdb. These budgets keep a launch from taking too long.
constexpr int64_t looks_per_launch = 100'000;
constexpr int64_t looks_per_launch_under_gdb = 5'000;
constexpr int64_t looks_per_page = 8192;
constexpr int64_t looks_per_instruction = 32;
/// A region's budget shrinks each time that it has been launched this many more times.
constexpr uint64_t full_launches = 4;

/// What we keep from one launch to the next.
struct DeviceProgram {
    std::deque<DeviceCode> images;
    Detours detours;
    std::map<std::string, uint64_t> launches; ///< How often each region has been watched.
    bool shares_host_memory = false;

    [[nodiscard]] const DeviceCode* code_at(uintptr_t address) const {
        const auto found = std::ranges::find_if(
            images, [&](const DeviceCode& code) { return code.holds(address); });
        return found != images.end() ? &*found : nullptr;
    }
};

/// Finds the mapping that holds `address`, or else the nearest one, which may have ended.
MappingPointer nearest_mapping(const Mappings& all, uintptr_t address) {
    MappingPointer best = all.at(address);
    const auto distance = [&](const MappingPointer& mapping) {
        const Span bytes = mapping->on_device();
        return address < bytes.begin ? bytes.begin - address
                                     : address - std::min(address, bytes.end);
    };
    const auto consider = [&](const MappingPointer& mapping) {
        best = !best || distance(mapping) < distance(best) ? mapping : best;
    };
    if (!best) {
        std::ranges::for_each(all.present(), consider, &Mappings::ByAddress::value_type::second);
        std::ranges::for_each(all.ended(), consider);
    }
    return best;
}

/// Keeps the pages protected and the traps armed during one launch, and checks what faults.
class Watch {
public:
    Watch(DeviceProgram& program, const Mappings& all, const Directive& region)
        : program_(program), region_(region), code_(program.code_at(region.code)) {
        if (!program.shares_host_memory) {
            host_pointers_.emplace(region, all);
        }
        const auto age =
            static_cast<int64_t>((program.launches[region.name]++ / full_launches) + 1);
        edge_looks_ = inner_looks_ =
            (debugger::attached() ? looks_per_launch_under_gdb : looks_per_launch) /
            (age * age * age);
        for (const auto& [address, mapping] : all.present()) {
            if (arena_ != nullptr && arena_->holds(address)) {
                protect(*mapping);
            }
        }
        // Traps are slow, so we arm them more and more rarely as a region is launched again.
        if (code_ != nullptr && std::has_single_bit(static_cast<uint64_t>(age))) {
            code_->arm();
            shown_to_gdb().traps = reinterpret_cast<uintptr_t>(code_->records().data());
            shown_to_gdb().trap_count = code_->records().size();
        }
    }

    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;

    ~Watch() {
        shown_to_gdb().trap_count = 0;
        if (code_ != nullptr) {
            code_->disarm();
        }
        for (const uintptr_t page : opened_) {
            set_open({page, page + page_size}, false);
        }
        for (const Span& pages : protected_) {
            set_open(pages, true);
        }
        if (budget_ran_out_) {
            note("in long or frequent regions, only the first accesses to each page and by each "
                 "instruction were checked for unwritten or stale data.");
        }
    }

    [[nodiscard]] const DeviceCode* code() const { return code_; }
    [[nodiscard]] const Arena* arena() const { return arena_; }

    void on_page_fault(const Mappings& all, uintptr_t address, mcontext_t& machine) {
        const auto pc = static_cast<uintptr_t>(machine.gregs[REG_RIP]);
        const DeviceCode* code = program_.code_at(pc);
        const Instruction* instruction = code != nullptr ? code->at(pc) : nullptr;
        if (instruction != nullptr) {
            if (judge(all, *instruction, machine) ||
                (may_look_at(all, address) && detour(*instruction, machine))) {
                return;
            }
        } else if (const MappingPointer mapping = nearest_mapping(all, address);
                   mapping && !pages_of(mapping->on_device()).overlaps({address, address + 1})) {
            // A function such as strlen may read past the end of its data, but never into the next
            // page. So we report a library's access only if it misses all of the block's pages.
            const Use use{region_, {address, address + 1}, (machine.gregs[REG_ERR] & 2) != 0};
            report_at(FindingKind::out_of_bounds, pc,
                      [&] { return beyond_section(use, *mapping); });
        }
        open_page(all, address);
    }

    /// Returns false if the instruction itself faulted, and not our trap.
    bool on_trap(const Mappings& all, mcontext_t& machine) {
        const auto pc = static_cast<uintptr_t>(machine.gregs[REG_RIP]);
        const Instruction* instruction = code_ != nullptr ? code_->at(pc) : nullptr;
        if (instruction == nullptr) {
            return false;
        }
        const int64_t looks = ++looks_[pc];
        // Remove the trap before checking, so that gdb sees the real instruction if it stops here.
        if (looks >= looks_per_instruction || !instruction->is_movable()) {
            DeviceCode::disarm(*instruction);
        }
        if (judge(all, *instruction, machine) || !detour(*instruction, machine)) {
            DeviceCode::disarm(*instruction);
        }
        // Each other thread may have hit the trap just before we removed it. If there are more
        // faults than that, the instruction itself is faulting.
        return looks < looks_per_instruction + static_cast<int64_t>(shown_to_gdb().threads.size());
    }

private:
    void protect(const Mapping& mapping) {
        const Span bytes = mapping.on_device();
        const Span pages = protected_.emplace_back(pages_of(bytes));
        for (uintptr_t begin = pages.begin, page = begin; page <= pages.end; page += page_size) {
            const bool doubtful =
                page < pages.end &&
                (page < bytes.begin || page + page_size > bytes.end ||
                 mapping.device != region_.device ||
                 mapping.doubts_in({page - bytes.begin, page - bytes.begin + page_size},
                                   doubt::on_device) != 0);
            if (!doubtful) {
                if (begin < page) {
                    set_open({begin, page}, false);
                }
                begin = page + page_size;
            }
        }
    }

    bool may_look_at(const Mappings& all, uintptr_t address) {
        const Span page = pages_of({address, address + 1});
        const MappingPointer mapping = all.at(page.begin);
        const bool inner = mapping && page.end <= mapping->on_device().end;
        const bool may =
            --(inner ? inner_looks_ : edge_looks_) >= 0 && ++looks_[page.begin] <= looks_per_page;
        budget_ran_out_ |= !may;
        return may;
    }

    void open_page(const Mappings& all, uintptr_t address) {
        const Span page = pages_of({address, address + 1});
        set_open(page, true);
        opened_.push_back(page.begin);
        // We see no more writes to this page, so we can no longer call its bytes stale.
        if (const MappingPointer mapping = all.at(address)) {
            const uint64_t begin = page.begin - std::min(page.begin, mapping->device_address);
            mapping->clear({begin, page.end - mapping->device_address},
                           doubt::host_newer | doubt::lost);
        }
    }

    bool detour(const Instruction& instruction, mcontext_t& machine) const {
        thread_local bool has_gs = false;
        const uintptr_t address = instruction.target(machine).begin;
        const bool to_twin = arena_ != nullptr && arena_->holds(address);
        has_gs = has_gs ||
                 (to_twin && syscall(SYS_arch_prctl, ARCH_SET_GS, arena_->distance_to_twin()) == 0);
        // Run the original instruction if the access will crash, so that the crash has the right
        // address. Also run it if gdb has a breakpoint on it.
        const bool is_accessible =
            to_twin
                ? has_gs
                : msync(reinterpret_cast<void*>(address / page_size * page_size), 1, MS_ASYNC) == 0;
        const bool has_breakpoint =
            *reinterpret_cast<const uint8_t*>(instruction.address()) == page_watch::breakpoint_byte;
        const uintptr_t copy =
            is_accessible && !has_breakpoint ? program_.detours.copy_of(instruction, to_twin) : 0;
        if (copy != 0) {
            machine.gregs[REG_RIP] = static_cast<greg_t>(copy);
        }
        return copy != 0;
    }

    /// Reports a finding, or only counts it if this instruction has caused one of its kind before.
    /// Returns whether gdb stops for the finding.
    template <typename Make> bool report_at(FindingKind kind, uintptr_t pc, Make make_finding) {
        uint64_t*& tally = tallies_[{kind, pc}];
        if (tally != nullptr) {
            ++*tally;
            return false;
        }
        if (const Instruction* trapped =
                code_ != nullptr && debugger::attached() ? code_->at(pc) : nullptr) {
            DeviceCode::disarm(*trapped);
        }
        tally = &report(make_finding());
        return debugger::attached() && *tally == 1;
    }

    bool judge(const Mappings& all, const Instruction& instruction, const mcontext_t& machine) {
        const Use use{region_, instruction.target(machine), instruction.writes()};
        const uintptr_t pc = instruction.address();
        const bool in_arena = arena_ != nullptr && arena_->holds(use.bytes.begin);
        if (const MappingPointer mapping =
                in_arena ? nearest_mapping(all, use.bytes.begin) : all.at(use.bytes.begin)) {
            return judge_mapped(use, instruction, *mapping, in_arena);
        }
        if (instruction.is_movable() && use.bytes.begin < page_size) {
            return report_at(FindingKind::null_dereference, pc, [&] { return null_pointer(use); });
        }
        const HostPointers::Source* source =
            host_pointers_ ? host_pointers_->find(instruction.base(machine), use.bytes.begin)
                           : nullptr;
        return source != nullptr && report_at(FindingKind::host_pointer_on_device, pc, [&] {
                   return unmapped_pointer(use, source->name, source->holder.get());
               });
    }

    bool judge_mapped(const Use& use, const Instruction& instruction, Mapping& mapping,
                      bool in_arena) {
        const uintptr_t pc = instruction.address();
        if (mapping.ended) {
            return report_at(FindingKind::use_after_free, pc,
                             [&] { return after_unmapping(use, mapping); });
        }
        if (mapping.device != region_.device) {
            return report_at(FindingKind::wrong_device_pointer, pc,
                             [&] { return on_other_device(use, mapping); });
        }
        if (use.bytes.begin < mapping.device_address || use.bytes.end > mapping.on_device().end) {
            return report_at(FindingKind::out_of_bounds, pc,
                             [&] { return beyond_section(use, mapping); });
        }
        const Span span{use.bytes.begin - mapping.device_address,
                        use.bytes.end - mapping.device_address};
        uint8_t doubts = instruction.reads() ? mapping.doubts_in(span, doubt::on_device) : 0;
        // A wide load may include padding, so it is a finding only if every byte is unwritten.
        if ((doubts & doubt::unwritten) != 0 && !mapping.is_all(span, doubt::unwritten)) {
            doubts &= ~doubt::unwritten;
        }
        const bool stops =
            doubts != 0 && mapping.device_is_unchanged(span) &&
            report_at((doubts & doubt::unwritten) != 0 ? FindingKind::uninitialized_read
                                                       : FindingKind::stale_mapping,
                      pc, [&] { return doubtful_read({region_, use.bytes}, mapping, doubts); });
        if (instruction.writes()) {
            // A `declare target` variable is outside the arena, where we see only a few writes. So
            // one write counts for the whole variable.
            mapping.clear(in_arena ? span : Span{0, mapping.size()}, doubt::on_device);
        }
        return stops;
    }

    DeviceProgram& program_;
    const Directive& region_;
    const DeviceCode* code_;
    const Arena* arena_ = Arena::instance();
    std::optional<HostPointers> host_pointers_;
    std::vector<Span> protected_;
    std::vector<uintptr_t> opened_;
    std::map<uintptr_t, int64_t> looks_; ///< The looks so far at each page and each instruction.
    std::map<std::pair<FindingKind, uintptr_t>, uint64_t*> tallies_;
    int64_t edge_looks_ = 0;
    int64_t inner_looks_ = 0;
    bool budget_ran_out_ = false;
};

struct DeviceState {
    DeviceProgram program;
    std::optional<Watch> watch;
};

/// Lock this before the mappings.
Shared<DeviceState>& device_state() {
    static auto& instance = lasting<Shared<DeviceState>>();
    return instance;
}

// The signal handler cannot lock, so it reads these two. What they point to is never freed.
std::atomic<const DeviceCode*> watched_code = nullptr;
std::atomic<const Arena*> watched_arena = nullptr;
/// The address of an instruction that still faults with our trap removed.
[[gnu::tls_model("initial-exec")]] constinit thread_local uintptr_t faults_by_itself = 0;

// The signal handler diverts the thread to these two functions, which may therefore lock.
void look_at_page_fault(mcontext_t& machine) {
    const auto state = device_state().lock();
    if (state->watch) {
        state->watch->on_page_fault(*mappings().lock(), machine.gregs[REG_CR2], machine);
    }
}

void look_at_trap(mcontext_t& machine) {
    const uintptr_t pc = page_watch::pc_of(machine);
    const auto state = device_state().lock();
    if (state->watch && !state->watch->on_trap(*mappings().lock(), machine)) {
        faults_by_itself = pc;
    }
}

page_watch::Claim claim(const siginfo_t& info, ucontext_t& context) {
    const uintptr_t pc = page_watch::pc_of(context.uc_mcontext);
    const DeviceCode* code = watched_code;
    const Arena* arena = watched_arena;
    if (info.si_code == SEGV_ACCERR && arena != nullptr &&
        arena->holds(reinterpret_cast<uintptr_t>(info.si_addr))) {
        page_watch::divert(context.uc_mcontext, look_at_page_fault);
    } else if (info.si_code == SI_KERNEL && code != nullptr && code->at(pc) != nullptr &&
               pc != faults_by_itself) {
        page_watch::divert(context.uc_mcontext, look_at_trap);
    } else {
        return page_watch::Claim::none;
    }
    return page_watch::Claim::handled;
}

} // namespace

void allow_host_pointers() {
    device_state().lock()->program.shares_host_memory = true;
}

void add_device_code(DeviceCode code) {
    device_state().lock()->program.images.push_back(std::move(code));
}

void watch_device(const Directive& region) {
    const auto state = device_state().lock();
    if (!page_watch::expect_faults(page_watch::Claimant::target_region, claim)) {
        return note("regions' accesses were not checked, because the program has installed too "
                    "many handlers of SIGSEGV.");
    }
    const Watch& watch = state->watch.emplace(state->program, *mappings().lock(), region);
    watched_code = watch.code();
    watched_arena = watch.arena();
}

void unwatch_device() {
    const auto state = device_state().lock();
    state->watch.reset();
    watched_code = nullptr;
    watched_arena = nullptr;
    page_watch::stop_expecting_faults(page_watch::Claimant::target_region);
}

} // namespace offload::agent::openmp
