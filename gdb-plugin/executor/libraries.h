#pragma once

#include "gdb-plugin/gdb/breakpoints.h"

#include <list>
#include <set>

namespace offload::plugin {

/// Reads the symbols of shared libraries in gdb's place, leaving out the vendors' compilers and
/// drivers. Those take most of the time before the first stop, and hold none of the user's code.
class Libraries {
public:
    /// Takes over once gdb has its own breakpoint in the dynamic loader. Runs commands.
    void take_charge();
    void hand_back();
    /// Reads what was left out of the current backtrace. Runs commands.
    void complete_backtrace();

private:
    void read_new();

    std::list<gdb::Hook> hooks_;
    std::set<std::string> left_out_;
};

} // namespace offload::plugin
