#include "gdb-plugin/gdb/entry_point.h"
#include "gdb-plugin/gdb/python.h"

// Importing has no effect on gdb, so preflight can try it.
PYBIND11_MODULE(gdb_offload, module) {
    module.doc() = "gdb-offload's commands and event handlers.";
    module.def("start", [] { offload::gdb::reporting_errors(offload::plugin::start); });
}
