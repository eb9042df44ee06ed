#include "server/agent/session/choice.h"

#include "server/agent/session/analysis.h"
#include "server/agent/session/log.h"
#include "server/base/shared.h"
#include "server/results/control.h"

#include <algorithm>
#include <atomic>

namespace offload::agent {

namespace {

/// A program that jumps out of an annotated part never ends it, so only this many are kept.
constexpr size_t max_annotations = 64;

struct State {
    bool paused = analysis().start_paused;
    Control control;
    std::chrono::steady_clock::time_point control_expires;
    uint64_t serial = 0;
    uint64_t pushes = 0;
    uint64_t matching = 0;
    Strings annotations;
};

Shared<State>& shared_state() {
    static auto& state = lasting<Shared<State>>();
    return state;
}

/// Applies any new directive of `gdb-offload control`, and then `change`. Returns whether
/// collection is paused.
template <typename Change> bool update(Change change) {
    const auto state = shared_state().lock();
    if (const auto now = std::chrono::steady_clock::now();
        analysis().collects() && now >= state->control_expires) {
        state->control = read_control(analysis().result_directory);
        state->control_expires = now + control_lifetime;
    }
    const Control& control = state->control;
    if (control.serial > state->serial) {
        state->serial = control.serial;
        state->paused = control.directive != Directive::resume;
    }
    change(*state);
    const bool paused = state->paused || state->pushes > 0 || control.directive == Directive::stop;
    show_paused(paused, state->serial);
    return paused;
}

} // namespace

Choice choose_launch(const std::string& name, const Kernel* compiled) {
    if (is_paused()) {
        return Choice::paused;
    }
    const Analysis& asked = analysis();
    const auto names_it = [&](const std::string& glob) { return matches_glob(glob, name); };
    if ((!asked.kernels.empty() && std::ranges::none_of(asked.kernels, names_it)) ||
        (compiled != nullptr && !compiled->selected)) {
        return Choice::unselected;
    }
    const uint64_t number = ++shared_state().lock()->matching;
    return number > asked.launch_skip && number - asked.launch_skip <= asked.launch_count
               ? Choice::selected
               : Choice::unselected;
}

void count_unanalysed(Choice choice, const std::string& name, const std::string& reason) {
    if (choice == Choice::selected) {
        return report_skipped(name, reason);
    }
    ++std::atomic_ref(choice == Choice::paused ? counters().paused_launches
                                               : counters().unselected);
}

bool is_paused() {
    return update([](State&) {});
}

void set_paused(bool paused) {
    update([&](State& state) { state.paused = paused; });
}

void push_pause() {
    update([](State& state) { ++state.pushes; });
}

void pop_pause() {
    update([](State& state) {
        state.paused = state.paused && state.pushes > 0;
        state.pushes -= std::min<uint64_t>(state.pushes, 1);
    });
}

void begin_annotation(std::string name) {
    const auto state = shared_state().lock();
    if (state->annotations.size() == max_annotations) {
        state->annotations.erase(state->annotations.begin());
    }
    state->annotations.push_back(std::move(name));
}

void end_annotation() {
    const auto state = shared_state().lock();
    state->annotations.resize(state->annotations.size() -
                              std::min<size_t>(state->annotations.size(), 1));
}

std::string current_annotation() {
    const auto state = shared_state().lock();
    return state->annotations.empty() ? "" : state->annotations.back();
}

} // namespace offload::agent
