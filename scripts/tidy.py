#!/usr/bin/env python3
"""Runs clang-tidy on files of a configured build/.

usage: scripts/tidy.py CLANG_TIDY FILE...

Most of clang-tidy's time goes into headers, so the files that the build compiles as a group are
checked as one text. If that finds anything, each of them is checked alone for the final answer.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(__file__).resolve().parent.parent / "build"
OUT = BUILD / "lint"
# The last one finds omp.h, which is among the headers of Debian's clang.
EXTRA_FLAGS = ["-Wno-error", "-Wno-unknown-warning-option", "-Werror=array-bounds",
               "-Werror=fortify-source", "-idirafter/usr/lib/llvm-19/lib/clang/19/include"]
# Nothing is to be written, and clang cannot read GCC's precompiled headers.
UNWANTED = re.compile(r" -Winvalid-pch -include \S+| -o .*| -O\w| --param\S+")


@dataclass(frozen=True)
class Group:
    files: list[Path]
    flags: list[str]
    joined: Path  # Where the text of all its files goes.


def read_groups(wanted: set[Path]) -> list[Group]:
    """Returns the build's groups, reduced to the wanted files. No file is in two groups."""
    left = set(wanted)
    groups = []
    for number, entry in enumerate(json.loads((BUILD / "compile_commands.json").read_text())):
        compiled = Path(entry["file"])
        names = (re.findall(r'#include "(.*)"', compiled.read_text())
                 if compiled.parent.name == "Unity" else [entry["file"]])
        files = [file for name in names if (file := Path(name).resolve()) in left]
        if files:
            left -= set(files)
            flags = shlex.split(UNWANTED.sub("", entry["command"]))[1:]
            groups.append(Group(files, flags + EXTRA_FLAGS, OUT / f"group-{number}.cpp"))
    # For a file that the build does not list, clang-tidy guesses the flags from its neighbours.
    return groups + [Group([file], [], file) for file in sorted(left)]


def command_for(file: Path, group: Group) -> list[str]:
    return ["cc" if file.suffix == ".c" else "c++", *group.flags, str(file)]


def write_commands(groups: list[Group]) -> None:
    (OUT / "compile_commands.json").write_text(json.dumps(
        [{"directory": str(BUILD), "file": str(file), "arguments": command_for(file, group)}
         for group in groups if group.flags for file in [*group.files, group.joined]]))


def run_tidy(tidy: str, file: Path) -> tuple[bool, str]:
    result = subprocess.run([tidy, "-p", OUT, "--quiet", file], stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT, text=True)
    return result.returncode == 0, re.sub(r".* generated\.\n", "", result.stdout)


def passes(tidy: str, group: Group) -> bool:
    complaint = ""
    if len(group.files) > 1:
        # The text is copied and not included, because some checks look only at the main file.
        group.joined.write_bytes(b"".join(file.read_bytes() for file in group.files))
        passed, complaint = run_tidy(tidy, group.joined)
        if passed:
            return True
    results = [run_tidy(tidy, file) for file in group.files]
    print(*(output for _, output in results), sep="", end="", flush=True)
    passed = all(passed for passed, _ in results)
    if passed and complaint:
        print("Checked slowly, one file at a time, after", complaint.splitlines()[0], flush=True)
    return passed


def main() -> int:
    tidy, *names = sys.argv[1:]
    groups = read_groups({Path(name).resolve() for name in names})
    # The largest go first, so that all processors finish at about the same time.
    groups.sort(key=lambda group: len(group.files), reverse=True)
    OUT.mkdir(exist_ok=True)
    write_commands(groups)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(lambda group: passes(tidy, group), groups))) else 1


if __name__ == "__main__":
    sys.exit(main())
