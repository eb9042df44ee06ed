#include "gdb-plugin/executor/agent.h"

#include <algorithm>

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
    *this = {};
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
    // Functions that start beyond it wrap around to the largest distances.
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

void Agent::want(const std::set<uint64_t>& addresses, bool all) {
    std::set<const KernelRecord*> wanted;
    for (const uint64_t address : addresses) {
        std::ranges::copy(kernels_reaching(address), std::inserter(wanted, wanted.end()));
    }
    for (auto& [key, kernel] : kernels_) {
        if (kernel.wanted != (all || wanted.contains(&kernel))) {
            gdb::write<uint64_t>(kernel.state_address + offsetof(KernelState, wanted),
                                 kernel.wanted ? 0 : 1);
            kernel.wanted = !kernel.wanted;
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
                    std::to_array(ids.global_offset)};
}

void Agent::set_focus(uint64_t item) const {
    if (is_live()) {
        gdb::write(state_address_ + offsetof(DebuggerState, focus), item);
    }
}

} // namespace offload::plugin
