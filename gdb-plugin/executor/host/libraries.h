#pragma once

#include "gdb-plugin/core/loader.h"

#include <set>

namespace offload::plugin {

/// Reads the symbols of shared libraries in gdb's place, leaving out the vendors' compilers and
/// drivers. Those take most of the time before the first stop, and hold none of the user's code.
class Libraries {
public:
    explicit Libraries(Loader& loader);
    /// Reads what was left out of the current backtrace. Runs commands.
    void complete_backtrace();

private:
    void take_charge();
    void hand_back();
    void let_gdb_read();
    void read_new();

    bool in_charge_ = false;
    std::set<std::string> left_out_;
};

} // namespace offload::plugin
