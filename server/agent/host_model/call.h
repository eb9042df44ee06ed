#pragma once

#include "server/agent/host_model/watch.h"

namespace offload::agent {

/// One API call of a checked program, for as long as it lasts.
class Call {
public:
    /// A light call starts no thread and touches no buffer's data, so the watch need not pause.
    enum class Weight : uint8_t { full, light, light_but_tells_of_completion };

    /// `is_idle` says, as the call ends, whether the runtime has nothing left to do.
    Call(const char* name, Weight weight, bool (*is_idle)());
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call();

    /// The innermost call on this thread. Calls nest when the runtime calls the program back.
    static Call& current();
    [[nodiscard]] const char* name() const { return name_; }

    /// The call was recorded at this stack, and only takes effect now. The stack must outlast it.
    void was_recorded_at(const HostStack& stack) { recorded_at_ = &stack; }
    [[nodiscard]] HostStack stack() const {
        return recorded_at_ != nullptr ? *recorded_at_ : HostStack::capture();
    }

    /// Reports what is wrong with the call. Its failure is then not reported as well.
    void blame(Finding finding);
    /// Keeps a failure of this call from being reported.
    void excuse() { is_explained_ = true; }
    /// Gives a detail to include if the call's failure is reported.
    void add_detail(std::string detail) { detail_ = std::move(detail); }
    /// Reports that the call failed, unless it was blamed or excused. `status` names the API's
    /// error.
    void report_failure(const std::string& status);

private:
    const char* name_;
    std::optional<WatchPause> pause_;
    Call* outer_;
    const HostStack* recorded_at_ = nullptr;
    bool is_explained_ = false;
    std::string detail_;
};

/// Call this for a command that the model cannot follow, which may order any others and write any
/// memory at any time. It marks all commands as complete and all memory as written, and ends the
/// watch, so that no false finding follows.
void lose_track();

} // namespace offload::agent
