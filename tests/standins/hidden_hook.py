"""Sets the hidden breakpoint of gdb-oneapi's auto-attach script, which causes the libze warning."""

import gdb

gdb.Breakpoint("zeContextCreate", internal=True)
