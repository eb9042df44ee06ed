"""The SYCL toolchain that the build uses."""

import re
from dataclasses import dataclass
from pathlib import Path

from .runs import ROOT, SOURCES, run


@dataclass(frozen=True)
class Toolchain:
    prefix: str

    def build(self, source: str, program: str, *options: str) -> list[str]:
        """Compiles one of the benchmark's sources, and returns the command that runs it."""
        run([f"{self.prefix}/bin/icpx", "-fsycl", "-g", *options, f"-I{self.prefix}/include",
             f"-Wl,--disable-new-dtags,-rpath,{self.prefix}/lib",
             str(SOURCES / "benchmark" / source), "-o", program])
        return [program]

    def runtime(self) -> dict[str, str]:
        """The environment in which a program gets Intel's CPU runtime."""
        places = (Path(self.prefix, name) for name in ("etc/OpenCL/vendors", "lib/libintelocl.so"))
        return {"OCL_ICD_VENDORS": str(next(filter(Path.exists, places)))}


def find_toolchain() -> Toolchain | None:
    cache = (ROOT / "build/CMakeCache.txt").read_text()
    prefix = re.search(r"^OFFLOAD_SYCL_PREFIX:\w+=(.+)", cache, re.MULTILINE)
    return None if prefix is None else Toolchain(prefix[1])
