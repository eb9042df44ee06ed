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
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PIGLIT = Path("/usr/lib/x86_64-linux-gnu/piglit")
TIME_LIMIT = 900
FAILS_BY_ITS_FAULT = {
    # It writes past the end of a __local argument and needs the value, which `check` drops.
    "check": ["atomic_int64_cmpxchg-local"],
    # They write past the end of a buffer, and on a CPU device that can crash them.
    "compare": ["bswap", "clz-optimizations"],
}
BY_OWN_FAULT = "fail by their own faulty access"
CHECKED = "launches checked"
Report = dict[str, Any]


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


def count_findings(program: Program, report: Report) -> Counter[str]:
    """Prints those that are not known."""
    for finding in report.get("findings", []):
        place = finding["locations"][0]
        print(f"{program.suite} {program.name}: {finding['kind']} at {place['file']}:"
              f"{place['line']}: {finding['message']}", flush=True)
    known = Counter("known differences" if finding["kind"] == "device-mismatch" else "real findings"
                    for finding in report.get("suppressed", []))
    return known + Counter({"other findings": len(report.get("findings", []))})


def judge(program: Program, command: str) -> Counter[str]:
    with tempfile.TemporaryDirectory() as directory:
        check = [str(ROOT / "build/bin/gdb-offload"), command, "--format=json", "--output=report",
                 "--jobs=2",  # This makes even small launches try a parallel run.
                 "--suppressions", str(ROOT / "scripts/conformance-suppressions.txt"), "--"]
        passed = passes(program, check, directory)
        saved = Path(directory, "report")
        report: Report = json.loads(saved.read_text() or "{}") if saved.exists() else {}
        checked = report.get("launches", {}).get("checked", 0)
        if not passed and program.name in FAILS_BY_ITS_FAULT[command] and report.get("suppressed"):
            return count_findings(program, report) + Counter({BY_OWN_FAULT: 1})
        if not passed and not passes(program, [], directory):
            counts = Counter({"do not pass on the vendor's runtime": 1})
            if command == "compare":
                # If the device is at fault, this is what `compare` is there to find.
                counts.update(count_findings(program, report) + Counter({CHECKED: checked}))
            return counts
    if not passed:
        print(f"{program.suite} {program.name}: FAILS", flush=True)
        return Counter({"fail": 1})
    if not report or (program.launches and checked == 0):
        reasons = "; ".join(skipped["reason"] for skipped in report.get("not_checked", []))
        print(f"{program.suite} {program.name}: NO LAUNCH WAS CHECKED {reasons}", flush=True)
        return Counter({"fail": 1})
    for skipped in report["not_checked"]:
        print(f"{program.suite} {program.name}: fell back, because {skipped['reason']}", flush=True)
    return count_findings(program, report) + Counter(
        {"pass": 1, CHECKED: checked, "launches fell back": report["launches"]["skipped"]})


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
        print(suite + ": " + ", ".join(f"{count} {what}" for what, count in counts.most_common()))
    wrong = any(counts["fail"] + counts["other findings"] + counts["launches fell back"]
                or not counts["pass"] + counts[BY_OWN_FAULT]
                for counts in totals.values())
    return 1 if wrong or not totals else 0


if __name__ == "__main__":
    sys.exit(main())
