#!/usr/bin/env python3
"""Runs other people's programs under `gdb-offload check`, which puts every launch in the executor.

Whatever passes on the vendor's runtime has to pass here, with every launch checked and no finding
but the real ones that scripts/conformance-suppressions.txt lists. Each suite needs a program that
passes. Needs Debian's piglit, clpeak, python3-pyopencl, ffmpeg, python3-opencv and libclblast1.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PIGLIT = Path("/usr/lib/x86_64-linux-gnu/piglit")
TIME_LIMIT = 900
# This program writes past the end of a __local argument and reads the value back. It may fail,
# because `check` drops that write.
NEEDS_ITS_FAULT = "atomic_int64_cmpxchg-local"
# This one writes past the end of a buffer. `compare` runs it on the device too, and if that is a
# CPU, the write can crash the program.
OVERRUNS_THE_HEAP = "clz-optimizations"


@dataclass(frozen=True)
class Program:
    suite: str
    name: str
    command: list[str]
    # The text that it prints when it passes. If empty, it must print what it does on the vendor's.
    passed: str
    launches: bool = True  # Whether it launches any kernel.


def applications() -> list[Program]:
    # Filters that average are left out, since devices may round a tie either way.
    filters = ["dilation_opencl", "transpose_opencl", "erosion_opencl", "sobel_opencl",
               "pad_opencl=80:60:8:6"]
    ffmpeg = ("ffmpeg -nostdin -loglevel error -init_hw_device opencl -f lavfi "
              "-i testsrc=size=64x48 -frames:v 2 "
              "-vf format=rgba,hwupload,{},hwdownload,format=rgba -f framecrc -")
    found = [Program("ffmpeg", name.split("=")[0], ffmpeg.format(name).split(), "")
             for name in filters]
    script = str(ROOT / "tests/programs/hosts/libraries.py")
    libraries = {"OpenCV": ["pixels", "geometry", "filters"], "CLBlast": ["axpy", "gemm"]}
    return found + [Program(suite, name, [script, name], "result ok")
                    for suite, names in libraries.items() for name in names]


def programs(quick: bool) -> list[Program]:
    files = sorted((PIGLIT / "tests/cl/program/execute").rglob("*.cl"))
    files += sorted((PIGLIT / "generated_tests/cl").rglob("*.cl"))
    found = [Program("piglit", file.stem, [str(PIGLIT / "bin/cl-program-tester"), str(file)],
                     'PIGLIT: {"result": "pass" }') for file in files[::40 if quick else 1]]
    script = str(ROOT / "tests/programs/hosts/algorithms.py")
    algorithms = ["reduction"] if quick else ["array", "reduction", "scan", "sort", "radix_sort"]
    found += [Program("PyOpenCL", name, [script, name], "result ok") for name in algorithms]
    found += [] if quick else applications()
    peaks = {"kernel-latency": "latency :", "global-bandwidth": "float16 :",
             "compute-sp": "float16 :", "transfer-bandwidth": "memcpy to mapped ptr"}
    return found + [Program("clpeak", name, ["clpeak", "--" + name], passed,
                            launches=name != "transfer-bandwidth")
                    for name, passed in ({} if quick else peaks).items()]


def output_of(command: list[str], directory: str) -> str:
    try:
        return subprocess.run(command, cwd=directory, capture_output=True, text=True,
                              errors="replace", timeout=TIME_LIMIT).stdout
    except (subprocess.TimeoutExpired, FileNotFoundError):
        return ""


def passes(program: Program, prefix: list[str], directory: str) -> bool:
    output = output_of(prefix + program.command, directory)
    if program.passed:
        return program.passed in output
    return output != "" and (not prefix or output == output_of(program.command, directory))


def judge(program: Program, command: str) -> Counter[str]:
    with tempfile.TemporaryDirectory() as directory:
        check = [str(ROOT / "build/bin/gdb-offload"), command, "--format=json", "--output=report",
                 "--jobs=2",  # This makes even small launches try a parallel run.
                 "--suppressions", str(ROOT / "scripts/conformance-suppressions.txt"), "--"]
        passed = passes(program, check, directory)
        saved = Path(directory, "report")
        report = json.loads(saved.read_text() or "{}") if saved.exists() else {}
        if not passed and program.name == NEEDS_ITS_FAULT and report.get("suppressed"):
            return Counter({"need their own faulty access": 1})
        if (not passed and command == "compare" and program.name == OVERRUNS_THE_HEAP
                and report.get("suppressed") and not report["findings"]):
            return Counter({"crash on their own faulty access": 1})
        if not passed:
            if not passes(program, [], directory):
                return Counter({"do not pass on the vendor's runtime": 1})
            print(f"{program.suite} {program.name}: FAILS", flush=True)
            return Counter({"fail": 1})
    checked = report.get("launches", {}).get("checked", 0)
    if not report or (program.launches and checked == 0):
        reasons = "; ".join(skipped["reason"] for skipped in report.get("not_checked", []))
        print(f"{program.suite} {program.name}: NO LAUNCH WAS CHECKED {reasons}", flush=True)
        return Counter({"fail": 1})
    for finding in report["findings"]:
        place = finding["locations"][0]
        print(f"{program.suite} {program.name}: {finding['kind']} at {place['file']}:"
              f"{place['line']}: {finding['message']}", flush=True)
    for skipped in report["not_checked"]:
        print(f"{program.suite} {program.name}: fell back, because {skipped['reason']}", flush=True)
    known_differences = sum(each["kind"] == "device-mismatch" for each in report["suppressed"])
    return Counter({"pass": 1, "launches checked": checked,
                    "launches fell back": report["launches"]["skipped"],
                    "real findings": len(report["suppressed"]) - known_differences,
                    "known differences": known_differences,
                    "other findings": len(report["findings"])})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a sample that takes half a minute")
    parser.add_argument("--compare", action="store_true",
                        help="also compare each launch with the device")
    parser.add_argument("filter", nargs="?", default="", help="a part of a suite's or test's name")
    options = parser.parse_args()
    if not PIGLIT.exists():
        sys.exit("piglit is missing: sudo apt install piglit clpeak python3-pyopencl ffmpeg "
                 "python3-opencv libclblast1")
    chosen = [each for each in programs(options.quick) if options.filter in each.suite + each.name]
    totals: dict[str, Counter[str]] = {}
    commands = ["compare" if options.compare else "check"] * len(chosen)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for program, counts in zip(chosen, pool.map(judge, chosen, commands)):
            totals.setdefault(program.suite, Counter()).update(counts)
    for suite, counts in totals.items():
        print(suite + ": " + ", ".join(f"{count} {what}" for what, count in counts.items()))
    wrong = any(counts["fail"] + counts["other findings"] + counts["launches fell back"]
                or not counts["pass"] + counts["need their own faulty access"]
                for counts in totals.values())
    return 1 if wrong or not totals else 0


if __name__ == "__main__":
    sys.exit(main())
