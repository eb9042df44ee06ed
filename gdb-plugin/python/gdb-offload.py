"""Loads gdb-offload's module into gdb: `source gdb-offload.py`."""

import importlib.machinery
import importlib.util
import os
import sys

import gdb


def _load_gdb_offload(directory: str) -> None:
    if "gdb_offload" in sys.modules:
        return
    # Python picks the build whose name has this interpreter's version in it.
    spec = importlib.machinery.PathFinder.find_spec("gdb_offload", [directory])
    if spec is None or spec.loader is None:
        gdb.write(
            "gdb-offload: there is no plugin for this gdb's Python {}.{}; build it in "
            "gdb-offload's sources with: scripts/build-plugin {}\n".format(
                *sys.version_info[:2], os.path.realpath("/proc/self/exe")
            ),
            gdb.STDERR,
        )
        return
    module = sys.modules["gdb_offload"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)


_load_gdb_offload(os.path.dirname(os.path.realpath(__file__)))
