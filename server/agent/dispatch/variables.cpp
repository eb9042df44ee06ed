#include "server/agent/dispatch/variables.h"

#include "server/agent/session/analysis.h"
#include "server/agent/session/log.h"
#include "server/base/error.h"

#include <cstring>

namespace offload::agent {

namespace {

/// This suits the widest vector.
constexpr size_t variable_alignment = 128;

std::span<const Parameter> variables_of(const Kernel& kernel) {
    return std::span(kernel.parameters).subspan(kernel.declared_parameters());
}

std::string variable_title(const ProgramVariable& variable) {
    return "the program-scope variable " + variable.declared.name;
}

void* find_on_device(const ProgramVariable& variable, const ProgramVariables::Find& find) {
    for (const std::string& name : {variable.host_name, variable.symbol}) {
        if (void* address = name.empty() ? nullptr : find(name, variable.declared.size)) {
            return address;
        }
    }
    return nullptr;
}

} // namespace

ProgramVariables::ProgramVariables(const Module& module, Device device, const void* context,
                                   const Find& find)
    : module_(module), device_(device) {
    for (const ProgramVariable& variable : all()) {
        const uint64_t size = variable.declared.size;
        void* address = find_on_device(variable, find);
        Storage& storage = storage_.emplace_back(static_cast<std::byte*>(address));
        if (address == nullptr || device == Device::gpu) {
            std::byte* memory = memory_.emplace_back(size + variable_alignment, false).data();
            storage.host = memory + (-reinterpret_cast<uintptr_t>(memory) % variable_alignment);
            storage.device = address;
            storage.is_kept = address == nullptr;
            variable.initial.copy(reinterpret_cast<char*>(storage.host), size);
        }
        if (engine_settings().checks != Checks::none) {
            storage.buffer = std::make_shared<engine::Buffer>(
                engine::Buffer{.kind = engine::Buffer::Kind::device,
                               .storage = std::make_shared<engine::Storage>(size, true),
                               .size = size,
                               .context = context,
                               .may_leak = true});
        }
    }
    for (size_t index = 0; index < all().size(); ++index) {
        for (const ProgramVariable::Link& link : all()[index].links) {
            if (const std::byte* target = storage_[link.target].host + link.target_offset;
                storage_[index].is_kept) {
                std::memcpy(storage_[index].host + link.offset, static_cast<const void*>(&target),
                            sizeof target);
            }
        }
    }
}

std::optional<uint32_t> ProgramVariables::named(const std::string& name) const {
    const auto found = std::ranges::find_if(all(), [&](const ProgramVariable& variable) {
        return !name.empty() && (variable.host_name == name || variable.symbol == name);
    });
    return found != all().end() ? std::optional<uint32_t>(found - all().begin()) : std::nullopt;
}

Block ProgramVariables::block(uint32_t variable, const Kernel& kernel) const {
    const bool has_links = std::ranges::any_of(variables_of(kernel), [&](const Parameter& other) {
        return all()[*other.variable].may_hold_links;
    });
    return {.size = all()[variable].declared.size,
            .address = has_links ? reinterpret_cast<uintptr_t>(storage_[variable].host) : 0};
}

void ProgramVariables::bind(const Kernel& kernel, engine::Bindings& bindings) const {
    bindings.buffers.resize(kernel.declared_parameters());
    for (const Parameter& parameter : variables_of(kernel)) {
        bindings.buffers.push_back(storage_[*parameter.variable].buffer);
    }
}

const ProgramVariable* ProgramVariables::kept_by(const Kernel& kernel) const {
    for (const Parameter& parameter : variables_of(kernel)) {
        if (const ProgramVariable& variable = all()[*parameter.variable];
            storage_[*parameter.variable].is_kept && variable.may_be_written) {
            return &variable;
        }
    }
    return nullptr;
}

std::string ProgramVariables::obstacle(const Kernel& kernel) const {
    if (device_ == Device::executor) {
        return {};
    }
    for (const Parameter& parameter : variables_of(kernel)) {
        const ProgramVariable& variable = all()[*parameter.variable];
        const Storage& storage = storage_[*parameter.variable];
        if (storage.is_kept && !variable.host_name.empty()) {
            return "the runtime does not give the address of the device_global " +
                   variable.declared.name;
        }
        if (storage.device != nullptr && block(*parameter.variable, kernel).address != 0) {
            return "its program-scope variables hold pointers into the GPU's memory; use --device "
                   "cpu";
        }
        // The vendor's variable would go on pointing to the vendor's copy of a kept one.
        if (!storage.is_kept && std::ranges::any_of(variable.links, [&](const auto& link) {
                return storage_[link.target].is_kept;
            })) {
            return variable_title(variable) +
                   " points to a static one, whose address the runtime hides";
        }
    }
    return {};
}

void ProgramVariables::check_reach(const Kernel& kernel) const {
    if (const std::string why = obstacle(kernel); !why.empty()) {
        throw Error(why);
    }
    const ProgramVariable* kept = kept_by(kernel);
    if (kept == nullptr || device_ == Device::executor) {
        return;
    }
    if (analysis().compares) {
        throw Error("the runtime does not give the address of " + variable_title(*kept) +
                    ", so the executor cannot start from the device's value");
    }
    for (const Kernel& other : module_.manifest().kernels) {
        if (kept_by(other) != nullptr && !(other.unsupported.empty() && obstacle(other).empty())) {
            throw Error("the runtime does not give the address of " + variable_title(*kept) +
                        ", and kernel " + other.display_name +
                        ", which uses such a variable too, can run only on the device");
        }
    }
    if (owner_ == Owner::vendor) {
        throw Error("an earlier launch on the device may have changed " + variable_title(*kept) +
                    ", whose address the runtime does not give; set the breakpoint before the "
                    "first launch, or use --all-launches");
    }
}

bool ProgramVariables::need_executor(const Kernel& kernel) const try {
    if (kept_by(kernel) == nullptr || owner_ != Owner::nobody) {
        return kept_by(kernel) != nullptr && owner_ == Owner::executor;
    }
    check_reach(kernel);
    // A GPU is much faster than the executor, so it is given up only if there is a reason already.
    return device_ != Device::gpu || is_analysed() ||
           std::ranges::any_of(module_.manifest().kernels, [&](const Kernel& other) {
               return kept_by(other) != nullptr && module_.find(other.name)->is_wanted();
           });
} catch (const Error&) {
    return false;
}

void ProgramVariables::note_executor_launch(const Kernel& kernel) {
    if (kept_by(kernel) != nullptr) {
        owner_ = Owner::executor;
    }
}

void ProgramVariables::note_vendor_launch(const Kernel& kernel) {
    const ProgramVariable* kept = kept_by(kernel);
    if (Owner before = Owner::nobody; kept != nullptr &&
                                      !owner_.compare_exchange_strong(before, Owner::vendor) &&
                                      before == Owner::executor) {
        reporter().note("a launch of " + kernel.display_name +
                            " had to run on the device, which does not have the executor's value "
                            "of " +
                            variable_title(*kept) +
                            ". The program's results may be wrong from here on.",
                        NoteKind::incomplete);
    }
}

} // namespace offload::agent
