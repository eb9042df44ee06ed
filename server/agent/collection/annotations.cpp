// What annotated programs look up: those that use our header, ittnotify, or advisor-annotate.h.
#include "server/agent/collection/choice.h"
#include "server/common/files.h"

#include <unistd.h>

using namespace offload::agent;

namespace {

/// In ittnotify's scopes, the bit that stands for offloaded code.
constexpr int offload_scope = 2;

template <typename Work> void obey(Work work) noexcept try {
    work();
} catch (const std::exception& error) {
    offload::write_all(STDERR_FILENO, "gdb-offload: an annotation was ignored: ");
    offload::write_all(STDERR_FILENO, error.what());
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

void __itt_model_disable_push(int /*what*/) {
    obey(push_pause);
}

void __itt_model_disable_pop() {
    obey(pop_pause);
}

int __itt_model_is_collection_disabled() {
    bool paused = false;
    obey([&] { paused = is_paused(); });
    return paused ? 1 : 0;
}

void __itt_model_site_beginA(const char* name) {
    obey([&] { begin_site(name != nullptr ? name : ""); });
}

void __itt_model_site_end_2() {
    obey(end_site);
}

} // extern "C"
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
