#include "gdb-plugin/gdb/python.h"
#include "gdb-plugin/plugin.h"

// Importing has no effect on gdb, so preflight can try it.
PYBIND11_MODULE(gdb_offload, module) {
    module.doc() = "gdb-offload's commands and event handlers.";
    module.def("start", [] { offload::gdb::reporting_errors(offload::plugin::start); });
}
