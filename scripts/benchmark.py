#!/usr/bin/env python3
"""Times gdb-offload against plain gdb and a plain run, side by side. Run scripts/test first."""

import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Callable

ROOT = Path(__file__).resolve().parent.parent
OFFLOAD = str(ROOT / "build/bin/gdb-offload")
PROGRAMS = ROOT / "build/tests/bin"
ROUNDS = 9


def output_of(command: list[str]) -> str:
    return subprocess.run(
        command, cwd=ROOT / "tests/programs/opencl", check=True, text=True,
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
    ).stdout


def batch(*commands: str) -> list[str]:
    return ["-nx", "--batch", *(word for command in commands for word in ("-ex", command))]


def marked_line(file: str, marker: str) -> str:
    lines = (ROOT / "tests/programs" / file).read_text().splitlines()
    number = next(at for at, line in enumerate(lines, 1) if line.endswith("@" + marker))
    return f"{os.path.basename(file)}:{number}"


def time_to_stop(command: list[str]) -> float:
    start = time.perf_counter()
    output = output_of(command)
    seconds = time.perf_counter() - start
    if "hit Breakpoint 1" not in output:
        sys.exit(f"{command[0]} did not stop:\n{output}")
    return seconds


def time_reported(command: list[str]) -> float:
    match = re.search(r"seconds (\S+)", output_of(command))
    if match is None:
        sys.exit(f"{command[0]} reported no time")
    return float(match[1])


def compare(title: str, measure: Callable[[list[str]], float], baseline: list[str],
            ours: list[str]) -> None:
    """The first pair only warms the caches. The two take turns, so that noise hits both."""
    pairs = [(measure(baseline), measure(ours)) for _ in range(ROUNDS + 1)][1:]
    theirs, mine = (statistics.median(times) for times in zip(*pairs))
    print(f"{title:58} {theirs:7.3f} s {mine:9.3f} s {mine / theirs:7.2f}", flush=True)


def main() -> None:
    print(f"{'':58} {'baseline':>9} {'gdb-offload':>11} {'ratio':>7}")
    transform = str(PROGRAMS / "transform")
    if os.path.exists(transform):
        commands = batch("break " + marked_line("sycl/transform.cpp", "load"), "run")
        compare("First SYCL kernel stop, against plain gdb", time_to_stop,
                ["gdb", *commands, "--args", transform, "cpu"],
                [OFFLOAD, "--device", "cpu", *commands, transform, "cpu"])
    else:
        print("First SYCL kernel stop: skipped, for want of the SYCL toolchain")

    commands = batch("break never_launched", "run")
    for title, launches, size in (("40 launches of a 384x384 product", 40, 384),
                                  ("100,000 launches of a 4x4 product", 100_000, 4)):
        program = [str(PROGRAMS / "throughput"), str(launches), str(size)]
        compare(f"{title}, against a plain run", time_reported, program,
                [OFFLOAD, "--device", "cpu", *commands, *program])


if __name__ == "__main__":
    main()
