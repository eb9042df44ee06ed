#include "server/agent/openmp/sanitized/build.h"

#include "server/agent/openmp/checks/mappings.h"
#include "server/agent/openmp/races/in_flight.h"
#include "server/agent/openmp/sanitized/real.h"
#include "server/agent/session/log.h"
#include "server/base/imports.h"
#include "server/base/loaded_object.h"

#include <set>

namespace offload::agent::openmp::sanitized {

namespace {

/// The addresses at which the followed images are loaded.
Shared<std::set<uintptr_t>>& followed_images() {
    static auto& instance = lasting<Shared<std::set<uintptr_t>>>();
    return instance;
}

std::atomic<bool> is_following = false;
std::atomic<const void* (*)()> host_task_finder = nullptr;

/// libomptarget opens libomp.so through its own search path. ThreadSanitizer intercepts that call,
/// which loses the path, so we name the copy that is loaded.
void* open_for_runtime(const char* name, int flags) {
    Dl_info libomp{};
    const bool wants_libomp = name != nullptr && std::string_view(name) == "libomp.so" &&
                              dladdr(dlsym(RTLD_DEFAULT, "__kmpc_fork_call"), &libomp) != 0;
    return dlopen(wants_libomp ? libomp.dli_fname : name, flags);
}

bool imports_any(const link_map& object, const Strings& symbols) {
    bool found = false;
    redirect_imports(object, [&](std::string_view symbol) {
        found |= contains(symbols, symbol);
        return nullptr;
    });
    return found;
}

} // namespace

bool is_sanitized() {
    static const bool sanitized = dlsym(RTLD_DEFAULT, "__tsan_init") != nullptr;
    return sanitized;
}

void help_runtime_find_tools() {
    Hooks hooks;
    hooks.add("dlopen", open_for_runtime);
    for (const link_map* object : host_objects()) {
        if (is_openmp_runtime(*object) && !contains(object->l_name, "libomp.so")) {
            hooks.install_in(*object);
        }
    }
}

void follow_host() {
    Hooks hooks;
    add_host_hooks(hooks);
    for (const link_map* object : host_objects()) {
        if (!is_openmp_runtime(*object) && !contains(object->l_name, "libclang_rt.")) {
            hooks.install_in(*object);
        }
    }
    is_following = true;
}

void follow_image(const link_map& image) {
    if (!imports_any(image, {"__tsan_init"})) {
        return note_incomplete(
            "some regions were not checked for races, since their code was built "
            "without -fsanitize=thread.");
    }
    Hooks hooks;
    add_access_hooks(hooks, imports_any(image, {"__kmpc_flush", "__tsan_atomic_thread_fence"}));
    add_team_hooks(hooks);
    add_lock_hooks(hooks);
    add_task_hooks(hooks);
    hooks.install_in(image);
    followed_images().lock()->insert(image.l_addr);
}

bool follows_races() {
    return is_following;
}

CheckedRegion::CheckedRegion(const Directive& region) {
    if (const uintptr_t image = object_at(region.code).bias;
        !followed_images().lock()->contains(image)) {
        return;
    }
    launch_ = std::make_shared<races::Launch>(region, mappings().lock()->reached_by(region));
    task_.emplace(launch_, real<"omp_get_thread_limit", int>() == 1,
                  reinterpret_cast<uintptr_t>(&region));
}

CheckedRegion::~CheckedRegion() {
    task_.reset();
    if (races::Footprint* footprint = races::in_flight::Recording::footprint();
        footprint != nullptr && launch_) {
        track([&] { launch_->watch.add_touches(*footprint); });
    }
}

const void* tied_host_task() {
    const auto find = host_task_finder.load();
    return find != nullptr ? find() : nullptr;
}

void find_host_tasks_with(const void* (*find)()) {
    host_task_finder = find;
}

} // namespace offload::agent::openmp::sanitized
