"""How the checker's time and memory grow."""

import os
import tempfile

from .checking import ALL, MEMORY
from .runs import PROGRAMS, expect_same_result, run, workload
from .sycl import find_toolchain

# The stencil's three buffers at scale 1. It uses two, and only those can have shadow.
BUFFER_BYTES = 2048 * 2048 * 4
GIB = 1 << 30
TINY_LAUNCHES = 50_000
TURNS = 3
# What the program does after each launch.
SHAPES = ("nothing", "finish", "read", "events", "waits", "profiled")


def show_shapes(title: str, program: list[str], shapes: tuple[str, ...],
                environment: dict[str, str] | None = None) -> None:
    """Prints the least time of a checked run of each shape over the least of a plain one."""
    rows = {"cpu": "", "wall": ""}
    for shape in shapes:
        command = [*program, shape, str(TINY_LAUNCHES)]
        pairs = [(run(command, environment), run(ALL + command, environment))
                 for _ in range(TURNS)]
        for clock in rows:
            plain, checked = (min(each.number(clock) for each in runs) for runs in zip(*pairs))
            rows[clock] += f"{checked / plain:10.2f}"
    for clock, row in rows.items():
        print(f"{title:39} {clock:4}{row}", flush=True)


def tiny_launches() -> None:
    print(f"{'Tiny launches, all checks / a plain run':44}"
          + "".join(f"{shape:>10}" for shape in SHAPES))
    show_shapes("OpenCL", [str(PROGRAMS / "tiny_launches")], SHAPES)
    sycl = find_toolchain()
    if sycl is None:
        print("Intel's runtime and SYCL: skipped, for want of the SYCL toolchain")
        return
    intel = sycl.runtime()
    show_shapes("OpenCL, Intel's runtime", [str(PROGRAMS / "tiny_launches")], SHAPES, intel)
    with tempfile.TemporaryDirectory() as directory:
        program = sycl.build("sycl_tiny_launches.cpp", f"{directory}/sycl_tiny_launches", "-O2")
        for memory in ("device", "shared", "buffer"):
            show_shapes(f"SYCL, {memory} memory", [*program, memory], SHAPES[:3], intel)


def measure() -> None:
    print(f"{'Stencil, from scale 1 to 10':32}{'time':>8}{'memory':>8}{'extra / buffers':>18}")
    plain = [run(workload("stencil", scale, 2)) for scale in (1, 10)]
    for name, prefix in (("memory", MEMORY), ("all", ALL)):
        small, large = (run(prefix + workload("stencil", scale, 2)) for scale in (1, 10))
        expect_same_result("stencil", [plain[1], large])
        extra = (large.peak_bytes - plain[1].peak_bytes) / (2 * 10 * BUFFER_BYTES)
        print(f"{name:32}{large.number('cpu') / small.number('cpu'):8.2f}"
              f"{large.peak_bytes / small.peak_bytes:8.2f}{extra:18.2f}")

    if os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") < 20 * GIB:
        print("Buffers of 1 GiB: skipped, since that takes 20 GiB of memory")
    else:
        huge = workload("stencil", GIB / BUFFER_BYTES, 0)
        runs = [run(huge), run(ALL + huge)]
        expect_same_result("stencil", runs)
        print(f"Buffers of 1 GiB, all checks: right result, at a peak of "
              f"{runs[1].peak_bytes / GIB:.1f} GiB against {runs[0].peak_bytes / GIB:.1f} GiB")

    def tiny(launches: int) -> list[str]:
        return [str(PROGRAMS / "throughput"), str(launches), "4"]

    few, many = (run(ALL + tiny(launches)) for launches in (10_000, 100_000))
    print(f"From 10,000 to 100,000 tiny launches, all checks: "
          f"{many.number('seconds') / few.number('seconds'):.1f} times the time, "
          f"{many.peak_bytes / few.peak_bytes:.2f} times the memory, and "
          f"{many.number('seconds') / run(tiny(100_000)).number('seconds'):.1f} times a plain run")
    tiny_launches()
