"""What a first check costs, when neither the runtime nor gdb-offload has anything in its cache."""

import ctypes.util
import os
import re
import resource
import sys
import tempfile
from pathlib import Path

from .runs import PROGRAMS, SOURCES, analysing, run

PR_SET_CHILD_SUBREAPER = 36
LOADS = (200, 400, 800, 1600, 3200)


def cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cold(command: list[str]) -> tuple[float, list[str]]:
    """The CPU time of all the processes of a run from empty caches, and the results it printed."""
    with tempfile.TemporaryDirectory() as caches:
        before = cpu_seconds_of_children()
        output = run(command, {"POCL_CACHE_DIR": f"{caches}/pocl", "XDG_CACHE_HOME": caches,
                               "GDB_OFFLOAD_CACHE": f"{caches}/offload"}).output
        try:
            while True:
                os.wait()
        except ChildProcessError:
            return (cpu_seconds_of_children() - before,
                    re.findall(r"^(?:out:|result) .*", output, re.MULTILINE))


def compare(name: str, command: list[str]) -> None:
    alone, expected = cold(command)
    checked, found = cold(analysing("check") + command)
    if not found or found != expected:
        sys.exit(f"{name} printed {found!r} when checked, and {expected!r} alone")
    print(f"{name:28}{alone:10.2f}{checked:10.2f}{checked / alone:10.2f}"
          f"{checked / (3 * alone + 2):18.2f}", flush=True)


def kernel_with(loads: int, name: str = "first") -> str:
    taps = "".join(f"    sum += {tap} * data[i + {tap + 8}];\n" for tap in range(1, loads + 1))
    return (f"kernel void {name}(global int* data) {{\n    int i = get_global_id(0), sum = 1;\n"
            f"{taps}    data[i] = sum;\n}}\n")


def launching(source: str, file: Path) -> list[str]:
    file.write_text(source)
    return [str(PROGRAMS / "run_kernel"), "first", str(file)]


def measure_growth(file: Path) -> None:
    """Prints what the kernel's loads add to a first check, and to a first `access`."""
    print(f"{'CPU milliseconds for each load':32}" + "".join(f"{loads:8}" for loads in LOADS))
    for mode in ("check", "access"):
        least, *times = (cold(analysing(mode) + launching(kernel_with(loads), file))[0]
                         for loads in (1, *LOADS))
        print(f"{mode:32}" + "".join(f"{1000 * (time - least) / loads:8.2f}"
                                     for time, loads in zip(times, LOADS)), flush=True)


def measure() -> None:
    # A process that outlives its parent then becomes our child, and its time is counted.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    print(f"{'First check, CPU seconds':28}{'alone':>10}{'checked':>10}{'ratio':>10}"
          f"{'/ (3 alone + 2)':>18}")
    for name, library, package, calls in (("CLBlast", "clblast", "libclblast1", ["axpy", "gemm"]),
                                          ("clFFT", "clFFT", "libclfft2", ["fft"])):
        if ctypes.util.find_library(library) is None:
            print(f"{name}: skipped; sudo apt install {package} python3-pyopencl")
        else:
            compare(name, [str(SOURCES / "hosts/libraries.py"), *calls])
    with tempfile.TemporaryDirectory() as directory:
        file = Path(directory, "generated.cl")
        others = "".join(kernel_with(2, f"other{number}") for number in range(399))
        compare("1 kernel of 400", launching(kernel_with(2) + others, file))
        compare("400 loads", launching(kernel_with(400), file))
        measure_growth(file)
