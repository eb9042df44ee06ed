#!/usr/bin/env python3
"""Checks the product's structure. docs/architecture.md explains the layers.

usage: scripts/layers.py [CHECKOUT]

No folder may include a folder that includes it, directly or through others. A folder and its
subfolder count as two. Each layer may include only the layers below it, and no lock is recursive.
"""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

PRODUCT = ["client", "gdb-plugin", "server"]
SUFFIXES = {".c", ".cl", ".cpp", ".def", ".h", ".S"}
# A layer may include the layers that it lists, and all that those may include.
LAYERS: dict[str, list[str]] = {
    "server/base": [],
    "server/contracts": ["server/base"],
    "server/results": ["server/contracts"],
    "server/capture": ["server/contracts"],
    "server/engine": ["server/results"],
    "server/compare": ["server/engine"],
    "server/agent/session": ["server/engine"],
    "server/agent/page_watch": ["server/agent/session"],
    "server/agent/host_model": ["server/agent/page_watch"],
    "server/agent/capturing": ["server/agent/host_model", "server/capture"],
    "server/agent/dispatch": ["server/agent/capturing", "server/compare"],
    "server/agent/level_zero": ["server/agent/dispatch"],
    "server/agent/opencl": ["server/agent/dispatch"],
    "server/agent/openmp": ["server/agent/dispatch"],
    "server/agent/replay": ["server/agent/dispatch"],
    "server/agent/sycl": ["server/agent/dispatch"],
    "server/compiler": ["server/contracts"],
    "server/daemon": ["server/capture"],
    "server/preflight": ["server/contracts"],
    "gdb-plugin": ["server/results", "server/capture"],
    "client": ["server/results", "server/capture", "server/preflight"],
}

Include = tuple[Path, Path]  # A file, and one that it includes.


def layer_of(file: Path) -> str | None:
    return next((layer for layer in LAYERS if file.is_relative_to(layer)), None)


def may_include(layer: str, other: str | None) -> bool:
    return layer == other or any(may_include(lower, other) for lower in LAYERS[layer])


def includes_in(root: Path, file: Path, text: str) -> Iterator[Include]:
    for name in re.findall(r'(?m)^\s*#\s*include\s*["<](.+?)[">]', text):
        places = [root / file.parent / name, root / name]
        header = next((place.resolve() for place in places if place.is_file()), None)
        if header and header.is_relative_to(root):
            yield file, header.relative_to(root)


def layer_problems(includes: list[Include]) -> Iterator[str]:
    for file, header in includes:
        if (layer := layer_of(file)) and not may_include(layer, layer_of(header)):
            yield f"{file}: {layer} may not include {header}"


def cycle_problems(includes: list[Include]) -> Iterator[str]:
    examples = {(file.parent, header.parent): f"{file} includes {header}"
                for file, header in includes if file.parent != header.parent}
    while True:
        sorter: TopologicalSorter[Path] = TopologicalSorter()
        for folder, included in examples:
            sorter.add(included, folder)
        try:
            sorter.prepare()
            return
        except CycleError as error:
            cycle = error.args[1]
            # The cycle's steps are removed, so that the next round finds another cycle.
            steps = [examples.pop(step) for step in zip(cycle, cycle[1:])]
            yield "\n  ".join(["These folders include each other:", *steps])


def problems(root: Path) -> Iterator[str]:
    includes: list[Include] = []
    for path in sorted(path for top in PRODUCT for path in (root / top).rglob("*")):
        if path.suffix not in SUFFIXES:
            continue
        file, text = path.relative_to(root), path.read_text(encoding="utf-8")
        if not layer_of(file):
            yield f"{file}: its folder is in none of the layers that scripts/layers.py lists"
        if re.search(r"recursive_(timed_)?mutex|PTHREAD_\w*RECURSIVE", text):
            yield f"{file}: no lock may be recursive"
        includes += includes_in(root, file, text)
    yield from layer_problems(includes)
    yield from cycle_problems(includes)


if __name__ == "__main__":
    checkout = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent.parent
    sys.exit("\n".join(problems(checkout.resolve())) or 0)
