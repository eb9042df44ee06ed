#!/usr/bin/env python3
"""Runs clang-tidy on files of a configured build/, with their system headers precompiled.

usage: scripts/tidy.py CLANG_TIDY CLANG FILE...

Parsing those headers is most of clang-tidy's time. A file gets only headers that it includes
anyway, so a missing include still shows.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BUILD = Path(__file__).resolve().parent.parent / "build"
OUT = BUILD / "lint"
# The files that include the first of these make a group, then those that include the second...
LEADING_HEADERS = ["gmock/gmock.h", "pybind11/pybind11.h", "llvm/IR/IRBuilder.h",
                   "llvm/IR/Module.h", "nlohmann/json.hpp", "mutex", "filesystem", "functional",
                   "string"]
OTHER_HEADERS = ["algorithm", "array", "atomic", "chrono", "fmt/core.h", "map", "memory",
                 "optional", "set", "span", "stdexcept", "variant", "vector"]
# omp.h is among the headers of Debian's clang.
EXTRA_FLAGS = ["-Wno-error", "-Wno-unknown-warning-option", "-Werror=array-bounds",
               "-Werror=fortify-source", "-idirafter/usr/lib/llvm-19/lib/clang/19/include"]
# GCC's precompiled header, the output, and the flags in which a group's files may differ.
UNWANTED = re.compile(r" -Winvalid-pch -include \S+| -o .*| -O\d| -fPI[CE]| -fvisibility\S+"
                      r"| -fno-(exceptions|rtti)")


def read_flags() -> dict[Path, list[str]]:
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    return {Path(entry["file"]): shlex.split(UNWANTED.sub("", entry["command"]))[1:]
            for entry in entries}


def headers_of(clang: str, file: Path, flags: list[str]) -> set[str]:
    """Which of the listed headers the file includes, directly or not."""
    paths = subprocess.run([clang, *flags, *EXTRA_FLAGS, "-M", file], capture_output=True,
                           text=True).stdout.split()
    return {header for header in LEADING_HEADERS + OTHER_HEADERS
            if any(path.endswith("/" + header) for path in paths)}


def precompile(clang: str, headers: set[str], flags: list[str], name: str) -> Path:
    source = OUT / f"{name}.h"
    source.write_text("".join(f"#include <{header}>\n" for header in sorted(headers)))
    output = source.with_suffix(".pch")
    # Each target has macros of its own, and clang accepts extra ones in a header's user.
    shared = [flag for flag in flags if not flag.startswith("-D")]
    subprocess.run([clang, *shared, *EXTRA_FLAGS, "-fpch-instantiate-templates", "-x", "c++-header",
                    source, "-o", output], check=True)
    return output


def add_precompiled_headers(clang: str, flags: dict[Path, list[str]], files: list[Path]) -> None:
    known = [file for file in files if file in flags and file.suffix == ".cpp"]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        left = dict(zip(known, pool.map(lambda file: headers_of(clang, file, flags[file]), known)))
        groups = []
        for number, leader in enumerate(LEADING_HEADERS):
            members = [file for file, headers in left.items() if leader in headers]
            if len(members) > 2:
                common = set.intersection(*(left.pop(file) for file in members))
                groups.append((members, pool.submit(precompile, clang, common, flags[members[0]],
                                                    f"group-{number}")))
    for members, header in groups:
        for file in members:
            flags[file] += ["-include-pch", str(header.result())]


def passes(tidy: str, file: Path) -> bool:
    result = subprocess.run([tidy, "-p", OUT, "--quiet", file], stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT, text=True)
    print(re.sub(r".* generated\.\n", "", result.stdout), end="", flush=True)
    return result.returncode == 0


def main() -> int:
    tidy, clang, *names = sys.argv[1:]
    files = [Path(name).resolve() for name in names]
    OUT.mkdir(exist_ok=True)
    flags = read_flags()
    add_precompiled_headers(clang, flags, files)
    (OUT / "compile_commands.json").write_text(json.dumps(
        [{"directory": str(BUILD), "file": str(file),
          "arguments": ["cc" if file.suffix == ".c" else "c++", *words, *EXTRA_FLAGS, str(file)]}
         for file, words in flags.items()]))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(lambda file: passes(tidy, file), files))) else 1


if __name__ == "__main__":
    sys.exit(main())
