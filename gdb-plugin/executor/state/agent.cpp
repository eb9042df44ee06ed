#include "gdb-plugin/executor/state/agent.h"

#include <algorithm>
#include <utility>

namespace offload::plugin {

void Agent::attach(uint64_t state_address, uint64_t ids_address) {
    const auto found = gdb::read<DebuggerState>(state_address);
    if (found.version != debugger_interface_version) {
        throw Error("the agent in the program is from another version of gdb-offload");
    }
    if (found.attached_pid == 0) {
        forget();
    }
    pid_ = gdb::process_id();
    state_address_ = state_address;
    ids_address_ = ids_address;
    gdb::write<int32_t>(state_address + offsetof(DebuggerState, attached_pid), pid_);
}

void Agent::forget() {
    const bool handed_over = handed_over_;
    *this = {};
    handed_over_ = handed_over;
}

void Agent::add(ProgramBuilt program) {
    const uint32_t id = program.id;
    const ProgramBuilt& kept = programs_[id] = std::move(program);
    uint32_t index = 0;
    for (const Kernel& kernel : kept.compiled.manifest.kernels) {
        kernels_[{id, index}] = {&kept, &kernel,
                                 kept.kernel_states + (index * sizeof(KernelState))};
        ++index;
    }
}

const KernelRecord& Agent::record(const KernelLaunched& launch) {
    KernelRecord& kernel = kernels_.at({launch.program, launch.kernel});
    kernel.launched = true;
    kernel.taken_over |= launch.fate == KernelLaunched::Fate::taken_over;
    if (launch.fate == KernelLaunched::Fate::declined) {
        kernel.declined = launch.reason;
    }
    return kernel;
}

std::vector<const KernelRecord*> Agent::kernels() const {
    std::vector<const KernelRecord*> all;
    all.reserve(kernels_.size());
    for (const auto& [key, kernel] : kernels_) {
        all.push_back(&kernel);
    }
    return all;
}

const ProgramBuilt* Agent::program_at(uint64_t address) const {
    for (const auto& [id, program] : programs_) {
        const std::vector<uint64_t>& functions = program.functions;
        if (!functions.empty() && address < functions.back() &&
            address >= std::ranges::min(functions)) {
            return &program;
        }
    }
    return nullptr;
}

bool Agent::is_kernel_code(uint64_t address) const {
    return program_at(address) != nullptr;
}

std::vector<const KernelRecord*> Agent::kernels_reaching(uint64_t address) const {
    const ProgramBuilt* program = program_at(address);
    if (program == nullptr) {
        return {};
    }
    // This finds the nearest function that starts at or before the address. For one that starts
    // after it, the unsigned difference wraps around and is huge.
    const auto function =
        std::ranges::min_element(program->functions, {},
                                 [&](uint64_t start) { return address - start; }) -
        program->functions.begin();
    std::vector<const KernelRecord*> reaching = kernels();
    std::erase_if(reaching, [&](const KernelRecord* record) {
        return record->program != program ||
               std::ranges::count(record->kernel->functions, function) == 0;
    });
    return reaching;
}

uint64_t Agent::function_start(uint64_t address) const {
    return std::ranges::min(program_at(address)->functions, {},
                            [&](uint64_t start) { return address - start; });
}

void Agent::set_interest(KernelRecord& kernel, const Interest& interest) {
    if (std::exchange(kernel.interest, interest) != interest) {
        gdb::write(kernel.state_address + offsetof(KernelState, interest), interest);
    }
}

void Agent::choose_kernels(const std::vector<StopPoint>& stops, bool all) {
    std::map<const KernelRecord*, Interest> interests;
    for (const auto& [address, item] : stops) {
        for (const KernelRecord* kernel : kernels_reaching(address)) {
            Interest& interest = interests[kernel];
            if (item && interest.extent != Interest::Extent::all &&
                interest.count < interest.items.size()) {
                interest.extent = Interest::Extent::listed;
                interest.items.at(interest.count++) = *item;
            } else {
                interest = {Interest::Extent::all};
            }
        }
    }
    for (auto& [key, kernel] : kernels_) {
        set_interest(kernel, all ? Interest{Interest::Extent::all} : interests[&kernel]);
    }
}

void Agent::take_over(const KernelRecord& kernel) {
    for (auto& [key, each] : kernels_) {
        if (&each == &kernel) {
            set_interest(each, {Interest::Extent::all});
        }
    }
}

DebuggerState Agent::state() const {
    return is_live() ? gdb::read<DebuggerState>(state_address_) : DebuggerState{};
}

std::optional<WorkItem> Agent::work_item() const {
    const DebuggerState now = state();
    if (now.thread == 0 || now.thread != gdb::thread_id()) {
        return std::nullopt;
    }
    const WorkItemIds ids = this->ids();
    return WorkItem{kernels_.at({now.program, now.kernel}).kernel->display_name,
                    std::to_array(ids.global_id),
                    std::to_array(ids.local_id),
                    std::to_array(ids.group_id),
                    std::to_array(ids.global_size),
                    std::to_array(ids.local_size),
                    std::to_array(ids.global_offset),
                    ids.sub_group_id,
                    ids.sub_group_local_id};
}

WorkItemIds Agent::ids() const {
    auto ids = gdb::read<WorkItemIds>(ids_address_);
    for (size_t axis = 0; viewed_ && axis < 3; ++axis) {
        const uint64_t local = unflatten(*viewed_, std::to_array(ids.local_size))[axis];
        ids.global_id[axis] += local - std::exchange(ids.local_id[axis], local);
    }
    if (viewed_) {
        const DebuggerState now = state();
        const auto item = gdb::read<ItemRecord>(now.items + (*viewed_ * now.item_stride));
        ids.sub_group_id = item.sub_group;
        ids.sub_group_local_id = item.lane;
    }
    return ids;
}

} // namespace offload::plugin
