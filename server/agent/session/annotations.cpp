// The functions that annotated programs look up by name. Such programs use our header, ittnotify,
// or Advisor's header or Fortran module.
#include "server/agent/session/choice.h"
#include "server/base/files.h"
#include "server/base/shared.h"

#include <algorithm>
#include <unistd.h>

namespace offload::agent {

namespace {

/// In ittnotify's scopes, the bit that stands for offloaded code.
constexpr int offload_scope = 2;

/// Advisor's other kind of push disables observation, which concerns only its own model.
constexpr int disables_collection = 1;

/// For each push that awaits its pop, whether it paused. Both kinds share one pop.
Shared<std::vector<bool>>& pushes() {
    static auto& all = lasting<Shared<std::vector<bool>>>();
    return all;
}

void push_annotation(bool pauses) {
    pushes().lock()->push_back(pauses);
    if (pauses) {
        push_pause();
    }
}

void pop_annotation() {
    const auto all = pushes().lock();
    if (all->empty() || all->back()) {
        pop_pause();
    }
    all->resize(all->size() - std::min<size_t>(all->size(), 1));
}

template <typename Work> void obey(Work work) noexcept try {
    work();
} catch (const std::exception& error) {
    write_all(STDERR_FILENO, "gdb-offload: an annotation was ignored: ");
    write_all(STDERR_FILENO, error.what());
}

} // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): Intel's names.
#pragma GCC visibility push(default)
extern "C" {

/// With this, ittnotify binds the groups in INTEL_ITTNOTIFY_GROUPS by name.
const char* __itt_api_version() {
    return "gdb-offload";
}

void __itt_pause() {
    obey([] { set_paused(true); });
}

void __itt_resume() {
    obey([] { set_paused(false); });
}

void __itt_pause_scoped(int scope) {
    obey([&] { (scope & offload_scope) != 0 ? set_paused(true) : void(); });
}

void __itt_resume_scoped(int scope) {
    obey([&] { (scope & offload_scope) != 0 ? set_paused(false) : void(); });
}

void __itt_detach() {
    obey(push_pause);
}

void __itt_model_disable_push(int what) {
    obey([&] { push_annotation(what == disables_collection); });
}

void __itt_model_disable_pop() {
    obey(pop_annotation);
}

int __itt_model_is_collection_disabled() {
    bool paused = false;
    obey([&] { paused = is_paused(); });
    return paused ? 1 : 0;
}

void __itt_model_site_beginA(const char* name) {
    obey([&] { begin_annotation(name != nullptr ? name : ""); });
}

/// Fortran's names are padded with spaces, and its lengths have 32 bits.
void __itt_model_site_beginAL(const char* name, int length) {
    obey([&] {
        const size_t size = name != nullptr ? std::max(length, 0) : 0;
        begin_annotation(std::string(trim({name, size})));
    });
}

void __itt_model_site_end_2() {
    obey(end_annotation);
}

// These describe Advisor's model of threads, which says nothing about kernels. The Fortran module
// calls them without testing that they exist.
void __itt_model_task_beginAL() {}
void __itt_model_task_end_2() {}
void __itt_model_iteration_taskAL() {}
void __itt_model_aggregate_task() {}
void __itt_model_lock_acquire_2() {}
void __itt_model_lock_release_2() {}
void __itt_model_induction_uses() {}
void __itt_model_reduction_uses() {}
void __itt_model_observe_uses() {}
void __itt_model_clear_uses() {}

} // extern "C"
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

} // namespace offload::agent
