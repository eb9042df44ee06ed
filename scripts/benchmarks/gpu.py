"""What the checks cost on a GPU, against a plain run and against NVIDIA's compute-sanitizer."""

import shutil
import statistics
import subprocess
import sys
import tempfile

from .runs import KERNELS, SOURCES, analysing, expect_same_result, run, workload

# At this scale a launch takes a large GPU a tenth of a millisecond or more.
LARGE = 16
FAST_ROUNDS = 50
SLOW_ROUNDS = 2
Times = dict[str, list[float]]


def has_gpu() -> bool:
    return subprocess.run([*workload("reduction", 0.01, 0), "gpu"], capture_output=True,
                          check=False).returncode == 0


def build_for_cuda(directory: str) -> str | None:
    if shutil.which("nvcc") is None or shutil.which("compute-sanitizer") is None:
        print("compute-sanitizer: skipped, for want of CUDA's toolkit")
        return None
    program = f"{directory}/workloads"
    run(["nvcc", "-O2", "-arch=native", "-lineinfo", str(SOURCES / "benchmark/workloads.cu"),
         "-o", program])
    return program


def commands_for(kernel: str, cuda: str | None) -> dict[str, list[str]]:
    def plain(scale: int, rounds: int) -> list[str]:
        return [*workload(kernel, scale, rounds), "gpu"]

    def checked(checks: str, scale: int, rounds: int) -> list[str]:
        return analysing("check", "--device", "gpu", "--checks", checks) + plain(scale, rounds)

    commands = {
        "plain": plain(LARGE, FAST_ROUNDS), "bounds": checked("bounds", LARGE, FAST_ROUNDS),
        "memory": checked("memory", LARGE, SLOW_ROUNDS), "all": checked("all", LARGE, SLOW_ROUNDS),
        "plain, small": plain(1, FAST_ROUNDS), "bounds, small": checked("bounds", 1, FAST_ROUNDS),
    }
    if cuda is not None:
        commands["CUDA"] = [cuda, kernel, str(LARGE), str(FAST_ROUNDS)]
        commands["memcheck"] = ["compute-sanitizer", "--error-exitcode", "1", cuda, kernel,
                                str(LARGE), str(SLOW_ROUNDS)]
    return commands


def time_kernels(cuda: str | None) -> Times:
    """Gives the least wall time of a launch, for each way to run each kernel."""
    times: Times = {}
    for kernel in KERNELS:
        runs = {name: run(command) for name, command in commands_for(kernel, cuda).items()}
        for small in (False, True):
            expect_same_result(
                kernel, [each for name, each in runs.items() if name.endswith("small") == small])
        for name, each in runs.items():
            if name.startswith("bounds") and ", 0 in the executor" not in each.output:
                sys.exit(f"the bounds of {kernel} were not checked on the GPU:\n{each.output}")
            times.setdefault(name, []).append(each.number("wall"))
    return times


def measure() -> None:
    if not has_gpu():
        print("GPU: skipped, since OpenCL offers none")
        return
    with tempfile.TemporaryDirectory() as directory:
        times = time_kernels(build_for_cuda(directory))

    def show(title: str, row: list[float], digits: int) -> None:
        print(f"{title:32}" + "".join(
            f"{number:10.{digits}f}" for number in (*row, statistics.geometric_mean(row))))

    print(f"{'':32}" + "".join(f"{name:>10}" for name in (*KERNELS, "geomean")))
    for name, row in times.items():
        show(name + ", ms", [1000 * seconds for seconds in row], 3)
    for over, under in (("bounds", "plain"), ("bounds, small", "plain, small"), ("memory", "plain"),
                        ("all", "plain"), ("memcheck", "CUDA")):
        if over in times:
            show(f"{over} / {under}", [a / b for a, b in zip(times[over], times[under])], 2)
