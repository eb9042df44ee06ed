#include "server/engine/context/module.h"

#include "server/base/error.h"
#include "server/base/imports.h"
#include "server/engine/context/services.h"

#include <dlfcn.h>
#include <mutex>

namespace offload::engine {

namespace {

void* open_library(const Path& file) {
    void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
        throw Error(dlerror());
    }
    return library;
}

/// A module keeps its imports and its __local variables in its own data, so two users cannot share
/// it. The system loads a file only once, so each user after the first loads a copy of the file.
void* open_for_one_user(const Path& file, const Path& scratch) {
    static std::mutex loading;
    const std::scoped_lock lock(loading);
    void* taken = dlopen(file.c_str(), RTLD_NOW | RTLD_NOLOAD);
    if (taken == nullptr) {
        return open_library(file);
    }
    dlclose(taken);
    const TemporaryDirectory folder(scratch, "copy-");
    write_file(folder.path() / file.filename(), read_file(file));
    return open_library(folder.path() / file.filename());
}

void fill_in_imports(const link_map& library, KernelGlobals& globals) {
    const auto fill_in = [&](const std::string& name, auto* address) {
        redirect_import(library, name, reinterpret_cast<const void*>(address));
    };
    fill_in(imports::ids, &globals.ids);
    fill_in(imports::check_state, &globals.check_state);
    fill_in(imports::trace_state, &globals.trace_state);
    fill_in(imports::gate, gdb_offload_gate);
#define OFFLOAD_SERVICE(name, Result, parameters)                                                  \
    fill_in(imports::prefix + std::string(#name), gdb_offload_##name);
#include "server/contracts/services.def"
#undef OFFLOAD_SERVICE
}

} // namespace

const std::string& LoadedKernel::obstacle() const {
    return module->problem().empty() ? kernel->unsupported : module->problem();
}

Module::Module(std::shared_ptr<const Compiled> compiled, KernelGlobals& globals, Path scratch)
    : compiled_(std::move(compiled)), globals_(globals), scratch_(std::move(scratch)),
      problem_(compiled_->reply.problem), states_(manifest().kernels.size()),
      with_code_(manifest().kernels.size()) {
    for (const Kernel& kernel : manifest().kernels) {
        const auto index = static_cast<uint32_t>(kernels_.size());
        kernels_.push_back({this, index, &kernel, nullptr, false, 0, &states_[index]});
    }
    for (const LoadedKernel& kernel : kernels_) {
        by_name_.emplace(kernel.kernel->name, &kernel);
    }
    try {
        if (problem_.empty() && !compiled_->reply.is_outline) {
            load();
        }
    } catch (const Error& error) {
        problem_ = std::string("its compiled copy does not load: ") + error.what();
    }
}

Module::~Module() {
    if (library_ != nullptr) {
        dlclose(library_);
    }
}

void* Module::symbol(const std::string& name) const {
    return dlsym(library_, name.c_str());
}

void Module::load() {
    library_ = open_for_one_user(compiled_->reply.module, scratch_);
    link_map* loaded = nullptr;
    dlinfo(library_, RTLD_DI_LINKMAP, static_cast<void*>(&loaded));
    fill_in_imports(*loaded, globals_);
    for (LoadedKernel& kernel : kernels_) {
        const std::string number = std::to_string(kernel.index);
        void* for_group = symbol(group_entry_prefix + number);
        kernel.runs_groups = for_group != nullptr;
        kernel.entry = reinterpret_cast<KernelEntry>(
            kernel.runs_groups ? for_group : symbol(entry_prefix + number));
        const auto* frame_bytes = static_cast<const uint64_t*>(symbol(frame_size_prefix + number));
        kernel.frame_bytes = frame_bytes != nullptr ? *frame_bytes : 0;
    }
    functions_ = {static_cast<const uint64_t*>(symbol(function_table)),
                  size_t{manifest().function_count} + 1};
    variables_ = static_cast<const uint64_t*>(symbol(variable_table));
    clock_ = static_cast<ModuleClock*>(symbol(clock_symbol));
    object_ = object_at(reinterpret_cast<uintptr_t>(functions_.data()));
}

const LoadedKernel* Module::find(const std::string& name) const {
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? nullptr : found->second;
}

std::unique_ptr<Module> Module::compile(const LoadedKernel& kernel, const Variant& variant) const {
    KernelRequest request{compiled_->reply.module, kernel.index, manifest(), variant};
    request.manifest.kernels = {*kernel.kernel};
    auto part = std::make_unique<Module>(
        std::make_shared<const Compiled>(Compiled{.recipe = compiled_->recipe,
                                                  .reply = compiled_->compile_kernel(request),
                                                  .id = compiled_->id,
                                                  .variant = variant}),
        globals_, scratch_);
    part->outline_ = this;
    return part;
}

const LoadedKernel& Module::in_variant(const LoadedKernel& kernel, const Variant& variant) const {
    if (outline_ != nullptr) {
        return outline_->in_variant(*outline_->find(kernel.kernel->name), variant);
    }
    if (!compiled_->reply.is_outline) {
        throw Error("its program was compiled as a whole");
    }
    const std::pair key(kernel.index, encode(variant));
    if (!parts_.lock()->contains(key)) {
        // No lock is held meanwhile, so that other threads can launch what is compiled already.
        std::unique_ptr<Module> part = compile(kernel, variant);
        parts_.lock()->try_emplace(key, std::move(part));
    }
    const Module& part = *parts_.lock()->at(key);
    if (!part.problem().empty()) {
        throw Error(part.problem());
    }
    return part.kernels_.at(0);
}

const LoadedKernel& Module::with_code(const LoadedKernel& kernel) const {
    if (!compiled_->reply.is_outline) {
        return kernels_[kernel.index];
    }
    std::atomic<const LoadedKernel*>& known = with_code_[kernel.index];
    if (known == nullptr) {
        known = &in_variant(kernel, compiled_->variant);
    }
    return *known;
}

const LoadedKernel* Module::fast_copy(const LoadedKernel& kernel) const try {
    if (outline_ != nullptr) {
        return outline_->fast_copy(kernel);
    }
    if (!fast_ && compiled_->compile_fast_copy) {
        fast_ = std::make_unique<Module>(
            std::make_shared<const Compiled>(Compiled{.recipe = compiled_->recipe,
                                                      .reply = compiled_->compile_fast_copy(),
                                                      .variant = {.fast = true},
                                                      .compile_kernel = compiled_->compile_kernel}),
            globals_, scratch_);
    }
    const LoadedKernel* copy = fast_ ? fast_->find(kernel.kernel->name) : nullptr;
    return copy != nullptr && copy->obstacle().empty() ? &fast_->with_code(*copy) : nullptr;
} catch (const Error&) {
    return nullptr;
}

} // namespace offload::engine
