#!/usr/bin/env python3
"""Lists Level Zero's functions and results, for functions.h and its neighbours.

usage: describe_api.py HEADER_FOLDER NEWER_API OUTPUT_FOLDER
"""

import re
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Call:
    name: str
    getter: str  # The function through which the loader asks a driver for the call's table.
    slot: int
    since: int  # The minor version of the API from which the table has this slot.
    parameters: str
    signature: str


def parameters_in(declaration: str) -> str:
    """Each parameter as TYPE:NAME, with a ! after it if it must not be null."""
    words = []
    for kind, name, marks in re.findall(r"^ +([\w *]+?) (\w+),? +///< (\S+)", declaration, re.M):
        # A structure that is passed by value shifts the arguments after it.
        if kind.startswith("ze_ipc_") and "*" not in kind:
            break
        required = ("*" in kind or kind.endswith("_handle_t")) and "[optional]" not in marks
        words.append(f"{kind.removeprefix('const ').replace(' ', '')}:{name}{'!' * required}")
    return " ".join(words)


def calls_in(headers: Path, api: str) -> list[Call]:
    tables = (headers / f"{api}_ddi.h").read_text()
    header = (headers / f"{api}_api.h").read_text()
    declarations = dict(re.findall(r"^(ze\w+)\(\n(.*?)^ +\);", header, re.M | re.S))
    calls = []
    for members, getter in re.findall(r"typedef struct _\w+_dditable_t\s*\{([^}]*)\}[^}]*?"
                                      r"^(\w+ProcAddrTable)\(", tables, re.M):
        for slot, function in enumerate(re.findall(r"_pfn(\w+)_t ", members)):
            name = api + function
            calls.append(Call(name, getter, slot, 0, parameters_in(declarations[name]),
                              f"decltype(&::{name})" if api == "ze" else "Untyped"))
    return calls


def main() -> None:
    headers, newer_file, output = map(Path, sys.argv[1:])
    rows = [line.split() for line in newer_file.read_text().splitlines() if line and line[0] != "#"]
    newer = [Call(row[0], f"{row[1]}ProcAddrTable", int(row[2]), int(row[3]), " ".join(row[5:]),
                  row[4]) for row in rows if len(row) > 1]
    calls = [call for api in ("ze", "zet", "zes") for call in calls_in(headers, api)
             if all(call.name != other.name for other in newer)] + newer
    getters = {call.getter for call in calls}
    getters |= {f"{row[0]}ProcAddrTable" for row in rows if len(row) == 1}
    results = set(re.findall(r"^ +(ZE_RESULT_\w+) = ", (headers / "ze_api.h").read_text(), re.M))

    (output / "ze_calls.def").write_text("".join(
        f'OFFLOAD_ZE_CALL({call.name}, {call.signature}, "{call.getter}", {call.slot}, '
        f'{call.since}, "{call.parameters}")\n' for call in calls))
    (output / "ze_tables.def").write_text(
        "".join(f"OFFLOAD_ZE_TABLE({name})\n" for name in sorted(getters)))
    (output / "ze_results.def").write_text(
        "".join(f"OFFLOAD_ZE_RESULT({name})\n" for name in sorted(results)))


if __name__ == "__main__":
    main()
