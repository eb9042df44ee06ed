#pragma once

#include <optional>
#include <string>

namespace offload::plugin {

/// Whenever gdb reads a library, it looks each breakpoint's file up again among the files of all
/// libraries. The C library's debug info names so many that 200 breakpoints then cost a second for
/// each library. So a run with many breakpoints does without that debug info, if none of them can
/// need it.
class SystemDebugInfo {
public:
    SystemDebugInfo();

    /// Whether this run does without the library's debug info.
    [[nodiscard]] bool is_left_out(const std::string& library) const;
    /// Keeps gdb from finding any separate debug info, until `reveal` is called.
    void hide();
    void reveal();

private:
    void on_start();

    bool is_left_out_ = false;
    std::optional<std::string> hidden_folders_;
};

} // namespace offload::plugin
