#include "server/agent/session/program.h"

#include "server/agent/session/analysis.h"
#include "server/agent/session/debugger.h"
#include "server/base/error.h"
#include "server/base/shared.h"
#include "server/contracts/locations.h"
#include "server/contracts/size_limits.h"

#include <dlfcn.h>
#include <set>

namespace offload::agent {

Exchange ask_server(const Request& request) {
    return {debugger::run_directory() / run_file::socket, encode(request)};
}

bool Program::Slot::wanted() const {
    return std::atomic_ref(state->interest.extent).load(std::memory_order_relaxed) !=
           Interest::Extent::none;
}

void Program::Slot::record(KernelLaunched::Fate fate, const std::string& reason) {
    using Fate = KernelLaunched::Fate;
    ++std::atomic_ref(state->launches);
    bool seen = false;
    if (fate == Fate::taken_over) {
        ++std::atomic_ref(state->taken_over);
        seen = seen_taken_over.exchange(true);
    } else if (fate == Fate::not_wanted) {
        seen = seen_unwanted.exchange(true);
    } else {
        static auto& reasons = lasting<Shared<std::set<std::pair<const Slot*, std::string>>>>();
        seen = !reasons.lock()->emplace(this, reason).second;
    }
    if (!seen) {
        debugger::notify(KernelLaunched{program->id(), index, fate, reason});
    }
}

Program::Program(uint32_t id, CompileRequest request, CompileReply compiled, bool rejected)
    : id_(id), request_(std::move(request)), compiled_(std::move(compiled)),
      states_(compiled_.manifest.kernels.size()) {
    for (const Kernel& kernel : compiled_.manifest.kernels) {
        const auto index = static_cast<uint32_t>(slots_.size());
        slots_.emplace_back(this, index, &kernel, nullptr, false, 0, &states_[index]);
    }
    const std::vector<uint64_t> functions =
        compiled_.problem.empty() ? load() : std::vector<uint64_t>();
    if (!request_.variant.fast) {
        debugger::notify(ProgramBuilt{id_, compiled_, rejected, functions,
                                      reinterpret_cast<uint64_t>(states_.data())});
    }
}

const Program::Slot* Program::fast_copy(uint32_t kernel) const {
    if (!fast_) {
        CompileRequest request = request_;
        request.variant = {.fast = true};
        CompileReply reply;
        try {
            reply = decode<CompileReply>(ask_server(request).await_reply());
        } catch (const Error& error) {
            reply.problem = error.what();
        }
        fast_ = std::make_unique<Program>(id_, std::move(request), std::move(reply), false);
    }
    const Slot* slot = fast_->find(slots_[kernel].kernel->name);
    return slot != nullptr && slot->entry != nullptr && slot->kernel->unsupported.empty() ? slot
                                                                                          : nullptr;
}

std::vector<uint64_t> Program::load() {
    void* module = dlopen(compiled_.module.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (module == nullptr) {
        compiled_.problem = std::string("its compiled copy does not load: ") + dlerror();
        return {};
    }
    for (Slot& slot : slots_) {
        const std::string row = group_entry_prefix + std::to_string(slot.index);
        slot.runs_groups = dlsym(module, row.c_str()) != nullptr;
        const std::string symbol =
            slot.runs_groups ? row : entry_prefix + std::to_string(slot.index);
        slot.entry = reinterpret_cast<KernelEntry>(dlsym(module, symbol.c_str()));
        const std::string frame = frame_size_prefix + std::to_string(slot.index);
        const auto* frame_bytes = static_cast<const uint64_t*>(dlsym(module, frame.c_str()));
        slot.frame_bytes = frame_bytes != nullptr ? *frame_bytes : 0;
    }
    const auto* table = static_cast<const uint64_t*>(dlsym(module, function_table));
    variables_ = static_cast<const uint64_t*>(dlsym(module, variable_table));
    object_ = object_at(reinterpret_cast<uintptr_t>(table));
    return {table, table + compiled_.manifest.function_count + 1};
}

Program::Slot* Program::find(const std::string& name) {
    const auto found =
        std::ranges::find(slots_, name, [](const Slot& slot) { return slot.kernel->name; });
    return found == slots_.end() ? nullptr : &*found;
}

PendingProgram::PendingProgram(Recipe recipe, std::string binary) {
    try {
        check_size(recipe);
        request_ = {
            std::move(recipe),
            std::move(binary),
            split(read_file("/proc/self/cmdline"), {"\0", 1}),
            std::filesystem::read_symlink("/proc/self/exe"),
            {analysis().checks, !debugger::attached(), analysis().traces, analysis().selections}};
        exchange_ = ask_server(request_);
    } catch (const std::exception& error) {
        problem_ = error.what();
    }
}

Program& PendingProgram::finish(const Strings& vendor_kernels, bool rejected) {
    CompileReply reply{.problem = problem_};
    try {
        if (exchange_) {
            reply = decode<CompileReply>(exchange_->await_reply());
        }
    } catch (const Error& error) {
        reply.problem = error.what();
    }
    if (!reply.problem.empty()) {
        for (const std::string& name : vendor_kernels) {
            reply.manifest.kernels.push_back(
                {.name = name, .display_name = name.starts_with("_Z") ? "(SYCL)" : name});
        }
    }
    // Building the same thing again, as programs do in loops, adds nothing.
    static auto& programs = lasting<Shared<std::map<std::string, Program>>>();
    const std::string key =
        (rejected ? "-" : "+") + (reply.module.empty() ? encode(reply) : reply.module);
    const auto known = programs.lock();
    const auto id = static_cast<uint32_t>(known->size());
    return known->try_emplace(key, id, std::move(request_), std::move(reply), rejected)
        .first->second;
}

void remember_binaries(const Recipe& recipe, const Strings& binaries) {
    check_size(recipe);
    const auto reply =
        decode<CompileReply>(ask_server(RememberRequest{recipe, binaries}).await_reply());
    if (!reply.problem.empty()) {
        throw Error(reply.problem);
    }
}

} // namespace offload::agent
