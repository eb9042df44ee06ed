#pragma once

#include "gdb-plugin/core/loader.h"
#include "gdb-plugin/executor/host/system_debug_info.h"

#include <set>

namespace offload::plugin {

/// Takes over the reading of shared libraries' symbols from gdb, in order to leave out the vendors'
/// compilers and drivers. Those take most of the time before the first stop, and hold none of the
/// user's code.
class Libraries {
public:
    explicit Libraries(Loader& loader);
    /// Reads the symbols of any library in the current backtrace that was left out. Runs commands.
    void complete_backtrace();

private:
    void take_over_reading();
    void on_process_end();
    void let_gdb_read();
    void read_new();

    SystemDebugInfo system_debug_info_;
    bool reads_symbols_ = false;
    std::set<std::string> left_out_;
};

} // namespace offload::plugin
