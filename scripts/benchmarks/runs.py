"""Runs a program, and reads what it and the system say about the run."""

import math
import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent
OFFLOAD = str(ROOT / "build/bin/gdb-offload")
PROGRAMS = ROOT / "build/tests/bin"
SOURCES = ROOT / "tests/programs"
KERNELS = ("product", "reduction", "stencil", "histogram", "sparse", "bodies")


@dataclass(frozen=True)
class Run:
    output: str
    seconds: float
    peak_bytes: int

    def number(self, label: str) -> float:
        match = re.search(rf"\b{label} (\d\S*)", self.output)
        if match is None:
            sys.exit(f"no {label} was reported:\n{self.output}")
        return float(match[1])


def run(command: list[str], environment: dict[str, str] | None = None) -> Run:
    """Ends the benchmark if the command fails, as `check` does when it has a finding."""
    with tempfile.TemporaryDirectory() as results:
        start = time.perf_counter()
        with subprocess.Popen(
            [word.replace("RESULTS", results) for word in command], cwd=SOURCES / "opencl",
            env=os.environ | (environment or {}), text=True,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        ) as process:
            output = process.stdout.read() if process.stdout else ""
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        seconds = time.perf_counter() - start
    if process.returncode != 0 or re.search(r"[1-9]\d* skipped|not a pass", output):
        sys.exit(f"{' '.join(command)} failed with status {process.returncode}:\n{output}")
    return Run(output, seconds, usage.ru_maxrss * 1024)


def analysing(mode: str, *options: str) -> list[str]:
    return [OFFLOAD, mode, "--result-dir", "RESULTS", *options, "--"]


def workload(kernel: str, scale: float, rounds: int) -> list[str]:
    return [str(PROGRAMS / "workloads"), str(SOURCES / "benchmark/workloads.cl"), kernel,
            str(scale), str(rounds)]


def expect_same_result(kernel: str, runs: list[Run]) -> None:
    sums = [each.number("checksum") for each in runs]
    if not all(math.isclose(each, sums[0], rel_tol=1e-5) for each in sums):
        sys.exit(f"the results of {kernel} differ: {sums}")
