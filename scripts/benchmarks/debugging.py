"""What debugging costs, against plain gdb and a plain run."""

import os
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Callable

from .runs import KERNELS, OFFLOAD, PROGRAMS, SOURCES, run, workload

ROUNDS = 9
CLOCK = "python print('{}', time.perf_counter())"
MILLION = [str(PROGRAMS / "run_kernel"), "-g", "1048576", "-l", "64"]


def batch(*commands: str) -> list[str]:
    return ["-nx", "--batch", *(word for command in commands for word in ("-ex", command))]


def marked_line(file: str, marker: str) -> str:
    lines = (SOURCES / file).read_text().splitlines()
    number = next(at for at, line in enumerate(lines, 1) if line.endswith("@" + marker))
    return f"{os.path.basename(file)}:{number}"


def time_to_stop(command: list[str]) -> float:
    done = run(command)
    if "hit Breakpoint 1" not in done.output:
        sys.exit(f"{command[0]} did not stop:\n{done.output}")
    return done.seconds


def time_reported(command: list[str]) -> float:
    return run(command).number("seconds")


def show(title: str, theirs: float, mine: float) -> None:
    print(f"{title:58} {theirs:7.3f} s {mine:9.3f} s {mine / theirs:7.4f}", flush=True)


def compare(title: str, measure: Callable[[list[str]], float], baseline: list[str],
            ours: list[str]) -> None:
    """Alternates the two, so that noise affects both. The first round only warms the caches."""
    pairs = [(measure(baseline), measure(ours)) for _ in range(ROUNDS + 1)][1:]
    theirs, mine = (statistics.median(times) for times in zip(*pairs))
    show(title, theirs, mine)


def far_item() -> None:
    def stop(command: str) -> float:
        return time_to_stop([OFFLOAD, *batch(command, "run"), *MILLION, "million", "large.cl"])

    line = marked_line("opencl/large.cl", "ready")
    mine = statistics.median(stop(f"offload break {line} item 1000000") for _ in range(ROUNDS))
    # A convenience function keeps the condition from being compiled.
    first, later = (stop(f"break {line} if !$_isvoid(i) && i == {item}") for item in (0, 50_000))
    show("Item 1,000,000, against gdb's rate over 50,000 items", first + 20 * (later - first), mine)


def first_and_millionth() -> None:
    def stop(command: str, item: int) -> float:
        """The time from the launch's call to the stop. Starting the program would swamp it."""
        done = run([OFFLOAD, *batch("python import time", "offload catch launch",
                                    command.format(item), "run", CLOCK.format("began"), "continue",
                                    CLOCK.format("ended"), "print i"),
                    *MILLION, "million", "large.cl"])
        if f"$1 = {item}\n" not in done.output:
            sys.exit(f"work-item {item} was not reached:\n{done.output}")
        return done.number("ended") - done.number("began")

    line = marked_line("opencl/large.cl", "ready")
    for title, command in (("offload break", f"offload break {line} item {{}}"),
                           ("a condition", f"break {line} if i == {{}}")):
        pairs = [(stop(command, 0), stop(command, 1_000_000)) for _ in range(ROUNDS)]
        first, far = (statistics.median(times) for times in zip(*pairs))
        show(f"From item 0 to 1,000,000 by {title}, against 0.1 s", 0.1, far - first)


def many_conditions() -> None:
    """Times whole runs, in which no condition is ever true."""
    count = 200

    def seconds(command: list[str]) -> float:
        done = run(command)
        if done.output.count("its condition was never true") != sum(
                word.startswith("break ") for word in command):
            sys.exit(f"some breakpoints were not tested:\n{done.output}")
        return done.seconds

    def compare_counts(title: str, lines: list[str], program: list[str], *setup: str) -> None:
        stops = [f"break {line} if i == {-number}" for number, line in enumerate(lines, 1)]
        one, many = ([OFFLOAD, *batch(*setup, *some, "run"), *program]
                     for some in (stops[:1], stops))
        compare(f"{count} conditions {title}, against one", seconds, one, many)

    same = [marked_line("opencl/large.cl", "ready")] * count
    compare_counts("at one line", same, [*MILLION, "million", "large.cl"])
    # A run with many breakpoints does without libc's debug info, which saves it some time.
    compare_counts("with no libc debug info", same, [*MILLION, "million", "large.cl"],
                   "set debug-file-directory /nonexistent")
    with tempfile.TemporaryDirectory() as directory:
        source = Path(directory, "lines.cl")
        text = (SOURCES / "benchmark/lines.cl").read_text().splitlines(keepends=True)
        first = next(at for at, line in enumerate(text) if "@repeated" in line)
        source.write_text("".join(text[:first] + [text[first]] * count + text[first + 1:]))
        lines = [f"{source.name}:{first + 1 + at}" for at in range(count)]
        for items in (4096, 1048576):
            compare_counts(f"at {count} lines, {items:,} items", lines,
                           [str(PROGRAMS / "run_kernel"), "-g", str(items), "-l", "64", "lines",
                            str(source)])


def step_back() -> None:
    def seconds(stop: str) -> float:
        done = run([OFFLOAD, *batch("python import time", stop, "run", "delete",
                                    CLOCK.format("began"), "reverse-step", CLOCK.format("ended"),
                                    "print i"),
                    *MILLION, "million", "large.cl"])
        if "$1 = 1048575" not in done.output:
            sys.exit(f"the step back went astray:\n{done.output}")
        return done.number("ended") - done.number("began")

    # With a condition, every earlier group has run in the copy that gdb steps in, and is kept.
    stop = f"break {marked_line('opencl/large.cl', 'ready')} if i == 1048575"
    show("A step back in the last of a million, against its target", 0.2,
         statistics.median(seconds(stop) for _ in range(ROUNDS)))


def forward() -> None:
    """Times kernels in the copy that gdb steps in, against GDB_OFFLOAD_BASELINE, an older build."""
    older = os.environ.get("GDB_OFFLOAD_BASELINE")
    if not older:
        return
    ratios = []
    for kernel in KERNELS:
        rest = ["--all-launches", *batch("run"), *workload(kernel, 0.1, 30)]
        pairs = [(run([older, *rest]).number("cpu"), run([OFFLOAD, *rest]).number("cpu"))
                 for _ in range(ROUNDS)]
        # A launch takes milliseconds, and a neighbour on the machine can double that for a whole
        # run. So the fastest launch counts, and not the median.
        theirs, mine = (min(times) for times in zip(*pairs))
        show(f"Debugging the {kernel} forwards, against the older build", theirs, mine)
        ratios.append(mine / theirs)
    print(f"{'Their geometric mean':80} {statistics.geometric_mean(ratios):7.4f}")


def measure() -> None:
    print(f"{'':58} {'baseline':>9} {'gdb-offload':>11} {'ratio':>7}")
    transform = str(PROGRAMS / "transform")
    if os.path.exists(transform):
        commands = batch("break " + marked_line("sycl/transform.cpp", "load"), "run")
        compare("First SYCL kernel stop, against plain gdb", time_to_stop,
                ["gdb", *commands, "--args", transform, "cpu"],
                [OFFLOAD, "--device", "cpu", *commands, transform, "cpu"])
    else:
        print("First SYCL kernel stop: skipped, for want of the SYCL toolchain")
    far_item()
    first_and_millionth()
    many_conditions()
    step_back()
    forward()

    commands = batch("break never_launched", "run")
    for title, launches, size in (("40 launches of a 384x384 product", 40, 384),
                                  ("100,000 launches of a 4x4 product", 100_000, 4)):
        program = [str(PROGRAMS / "throughput"), str(launches), str(size)]
        compare(f"{title}, against a plain run", time_reported, program,
                [OFFLOAD, "--device", "cpu", *commands, *program])
