"""Loads gdb-offload's plugin into gdb: `source gdb-offload.py`."""

import os
import sys

import gdb


def _start_gdb_offload(directory: str) -> None:
    if "gdb_offload" in sys.modules:
        return
    # We run the helper by hand, because an import would need a change to the user's sys.path
    # and would write a __pycache__ to our directory.
    helper = type(sys)("gdb_module")
    helper.__file__ = os.path.join(directory, "gdb_module.py")
    with open(helper.__file__, "rb") as source:
        exec(compile(source.read(), helper.__file__, "exec"), vars(helper))
    try:
        if helper.find() is None:
            gdb.write("gdb-offload: {}\n".format(helper.BUILDING), gdb.STDERR)
            gdb.flush(gdb.STDERR)
            helper.build()
        helper.load(helper.find()).start()
    except helper.Unavailable as error:
        gdb.write("gdb-offload: kernels cannot stop, because {}. Fix: {}\n".format(*error.args),
                  gdb.STDERR)


_start_gdb_offload(os.path.dirname(os.path.realpath(__file__)))
