#include "gdb-plugin/gdb/python.h"
#include "gdb-plugin/plugin.h"

PYBIND11_MODULE(gdb_offload, module) {
    module.doc() = "gdb-offload's commands and event handlers.";
    offload::gdb::reporting_errors(offload::plugin::start);
}
