#include "gdb-plugin/executor/conditions/calls.h"

#include "gdb-plugin/gdb/extensions.h"
#include "gdb-plugin/gdb/user_actions.h"

#include <utility>

namespace offload::plugin {

namespace {

/// One of gdb's settings, changed for a while.
class ChangedSetting {
public:
    ChangedSetting(std::string name, std::string value)
        : name_(std::move(name)), value_(std::move(value)) {}

    void change() {
        if (const std::string now = gdb::setting(name_); now != value_) {
            gdb::capture("set " + name_ + " " + value_);
            users_value_ = now;
        }
    }

    void restore() {
        if (const auto value = std::exchange(users_value_, std::nullopt);
            value && gdb::setting(name_) == value_) {
            gdb::capture("set " + name_ + " " + *value);
        }
    }

private:
    std::string name_;
    std::string value_;
    std::optional<std::string> users_value_;
};

} // namespace

void allow_calls_in_conditions() {
    if (gdb::major_version() >= 15) {
        return;
    }
    // The other threads still run while gdb tests a condition. It fails if it tries to resume them
    // for the call, so the call gets this thread alone.
    const auto locking = std::make_shared<ChangedSetting>("scheduler-locking", "on");
    // After the call gdb stops the other threads, and forgets to start them again. It does start
    // them after it has stepped over the breakpoint in place.
    const auto stepping = std::make_shared<ChangedSetting>("displaced-stepping", "off");
    gdb::on_function_call([=](bool starts) {
        if (!starts) {
            locking->restore();
        } else if (gdb::thread_is_running() && !gdb::is_on("non-stop")) {
            locking->change();
            stepping->change();
        }
    });
    gdb::on_resume([=] { stepping->restore(); });
}

} // namespace offload::plugin
