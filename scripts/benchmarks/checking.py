"""What the analyses cost, against a plain run and against other checkers."""

import shutil
import statistics
import tempfile
from typing import Callable

from .runs import KERNELS, analysing, expect_same_result, run, workload
from .sycl import find_toolchain

Commands = dict[str, list[str]]
MEMORY = analysing("check", "--checks", "memory")
ALL = analysing("check", "--checks", "all")


def tabulate(commands_for: Callable[[str], Commands], ratios: list[tuple[str, str]],
             environment: dict[str, str] | None = None, turns: int = 1) -> None:
    """Prints the ratios of the least CPU time and the least wall time of a launch."""
    times: dict[tuple[str, str, str], float] = {}
    for kernel in KERNELS:
        commands = commands_for(kernel)
        runs = [(name, run(command, environment))
                for _ in range(turns) for name, command in commands.items()]
        expect_same_result(kernel, [each for _, each in runs])
        for name in commands:
            for clock in ("cpu", "wall"):
                times[kernel, name, clock] = min(
                    each.number(clock) for its, each in runs if its == name)
    print(f"{'':44}" + "".join(f"{name:>10}" for name in (*KERNELS, "geomean")))
    for over, under in ratios:
        for clock in ("cpu", "wall"):
            row = [times[kernel, over, clock] / times[kernel, under, clock] for kernel in KERNELS]
            print(f"{over + ' / ' + under:39} {clock:4}" +
                  "".join(f"{ratio:10.2f}" for ratio in (*row, statistics.geometric_mean(row))))


def against_pocl() -> None:
    prefixes: Commands = {
        "PoCL": [], "memory": MEMORY, "all": ALL, "access": analysing("access"),
        "numeric": analysing("check", "--numeric"),
        "memory, one thread": analysing("check", "--checks", "memory", "--jobs", "1"),
        "all, one thread": analysing("check", "--jobs", "1"),
        "access, one thread": analysing("access", "--jobs", "1"),
        "all, no vectors": ["env", "GDB_OFFLOAD_VECTORS=never", *ALL],
    }
    tabulate(lambda kernel: {name: prefix + workload(kernel, 1, 5)
                             for name, prefix in prefixes.items()},
             [("memory", "PoCL"), ("all", "PoCL"), ("access", "PoCL"), ("numeric", "all"),
              ("memory, one thread", "memory"), ("all, one thread", "all"),
              ("access, one thread", "access"), ("all, no vectors", "PoCL")], turns=5)


def against_oclgrind() -> None:
    if shutil.which("oclgrind") is None:
        print("Oclgrind: skipped; sudo apt install oclgrind")
        return
    oclgrind = ["oclgrind", "--data-races", "--uninitialized"]
    tabulate(lambda kernel: {"Oclgrind": oclgrind + workload(kernel, 0.05, 0),
                             "all": ALL + workload(kernel, 0.05, 5)}, [("Oclgrind", "all")])


def against_sanitizer() -> None:
    sycl = find_toolchain()
    if sycl is None:
        print("DPC++'s sanitizer: skipped, for want of the SYCL toolchain")
        return
    with tempfile.TemporaryDirectory() as directory:
        source = "sycl_workloads.cpp"
        programs: Commands = {}
        for level in ("-O0", "-O2"):
            programs["ASan " + level] = sycl.build(source, f"{directory}/asan{level}", level,
                                                   "-Xarch_device", "-fsanitize=address")
            programs["memory " + level] = MEMORY + sycl.build(source, f"{directory}/plain{level}",
                                                              level)
        runtime = sycl.runtime()
        tabulate(lambda kernel: {name: program + [kernel, "0.1", "2"]
                                 for name, program in programs.items()},
                 [("ASan -O0", "memory -O0"), ("ASan -O2", "memory -O2")], runtime)
        for name in ("memory -O0", "memory -O2"):
            rows, flat = (run(programs[name] + [kernel, "1", "9"], runtime)
                          for kernel in ("by_rows", "flat"))
            expect_same_result("the product with accessors", [rows, flat])
            print(f"{name}, acc[i][k] / acc[i * n + k]: cpu "
                  f"{rows.number('cpu') / flat.number('cpu'):.2f}")
