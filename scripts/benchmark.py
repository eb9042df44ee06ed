#!/usr/bin/env python3
"""Times gdb-offload beside plain runs and other tools, and checks the results of each.

Run scripts/test first. It takes about ten minutes, and wants an idle machine.
"""

import argparse
import sys
from pathlib import Path

from benchmarks import checking, compiling, debugging, gpu, scaling

CMAKE_CACHE = Path(__file__).resolve().parent.parent / "build/CMakeCache.txt"
PARTS = {
    "checks": checking.against_pocl,
    "oclgrind": checking.against_oclgrind,
    "sycl": checking.against_sanitizer,
    "scaling": scaling.measure,
    "compiling": compiling.measure,
    "debugging": debugging.measure,
    "gpu": gpu.measure,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="any of " + ", ".join(PARTS) + " (default: all)")
    names = parser.parse_args().parts or list(PARTS)
    for name in names:
        if name not in PARTS:
            sys.exit(f"there is no part called {name}")
    if "OFFLOAD_QUICK:BOOL=ON" in CMAKE_CACHE.read_text():
        sys.exit("build/ is not fully optimised; run scripts/test first")
    for name in names:
        PARTS[name]()
        print(flush=True)


if __name__ == "__main__":
    main()
