"""Prints what is needed to build the module for the gdb that runs this script."""

import sys
import sysconfig

import gdb

print("gdb-version=" + gdb.VERSION)
print("python-version={}.{}".format(*sys.version_info))
print("python-include=" + sysconfig.get_paths()["include"])
print("module-suffix=" + sysconfig.get_config_var("EXT_SUFFIX"))
