#include "gdb-plugin/gdb/entry_point.h"
#include "gdb-plugin/gdb/python.h"

// Importing the module changes nothing in gdb, so preflight can safely test whether it loads.
PYBIND11_MODULE(gdb_offload, module) {
    module.doc() = "gdb-offload's commands and event handlers.";
    module.def("start", [] { offload::gdb::reporting_errors(offload::plugin::start); });
}
