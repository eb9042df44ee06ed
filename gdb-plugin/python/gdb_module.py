"""Finds the module that joins the plugin to this gdb's Python, or builds it in the user's cache.

When preflight runs this file in gdb, it prints the module's path, or a problem and its fix.
Every start of gdb runs this code, so modules that only a build needs are imported late.
"""

import importlib.machinery
import importlib.util
import os
import sys
from types import ModuleType
from typing import List, Optional

import gdb

HELPERS = os.path.dirname(os.path.realpath(__file__))
SOURCES = os.path.join(HELPERS, "module-source")
LIBRARY = os.path.join(HELPERS, "libgdb-offload-plugin.so")
FILE_NAME = "gdb_offload" + importlib.machinery.EXTENSION_SUFFIXES[0]
VERSION = "{}.{}".format(*sys.version_info)
BUILDING = "building the plugin's module for Python {}. This is done once.".format(VERSION)
COMPILERS = ("clang++-19", "g++", "c++")


class Unavailable(Exception):
    """There is no usable module. The two arguments are the problem and its fix."""


def user_cache() -> str:
    chosen = os.environ.get("XDG_CACHE_HOME", "")
    return chosen if os.path.isabs(chosen) else os.path.expanduser("~/.cache")


def cache() -> str:
    chosen = os.environ.get("GDB_OFFLOAD_CACHE")
    return os.path.abspath(chosen or os.path.join(user_cache(), "gdb-offload"))


def cached_module() -> str:
    """The path has a hash of the install's path and sources, so a stale module is never used."""
    import hashlib
    digest = hashlib.sha256(os.fsencode(HELPERS))
    for folder, _, names in sorted(os.walk(SOURCES)):
        for name in sorted(names):
            with open(os.path.join(folder, name), "rb") as source:
                digest.update(source.read())
    return os.path.join(cache(), "gdb-modules", digest.hexdigest()[:16], FILE_NAME)


def find() -> Optional[str]:
    shipped = os.path.join(HELPERS, FILE_NAME)
    if os.path.isfile(shipped):
        return shipped
    cached = cached_module()
    # Code from another user's folder must not run in this user's gdb.
    return cached if os.path.isfile(cached) and os.stat(cache()).st_uid == os.geteuid() else None


def load(path: str) -> ModuleType:
    spec = importlib.util.spec_from_file_location("gdb_offload", path)
    assert spec is not None and spec.loader is not None
    try:
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    except ImportError as error:
        raise Unavailable(
            "the plugin does not load: {}".format(error),
            "install the library that is named there, or build gdb-offload on this machine"
            if os.path.dirname(path) == HELPERS else "remove " + os.path.dirname(path)) from error
    sys.modules["gdb_offload"] = module
    return module


def python_headers() -> str:
    """A bundled Python may lack headers, but those of any build of the same version will do."""
    import sysconfig
    name = "python" + VERSION + sys.abiflags
    download = os.path.join(user_cache(), "gdb-offload-tools", "python-" + VERSION)
    for folder in (sysconfig.get_paths()["include"], os.path.join(download, "include", name),
                   "/usr/include/" + name, "/usr/local/include/" + name):
        if os.path.isfile(os.path.join(folder, "Python.h")):
            return folder
    raise Unavailable(
        "the plugin has no module for Python {}, and building one needs Python.h".format(VERSION),
        "sudo apt install libpython{0}-dev, or: micromamba create -p {1} -c conda-forge python={0}"
        .format(VERSION, download))


def compile_commands(output: str) -> List[List[str]]:
    """Returns the commands that may build the module, in the order in which to try them."""
    import shutil
    headers = python_headers()
    compilers = [name for name in COMPILERS if shutil.which(name)]
    if not compilers:
        raise Unavailable(
            "the plugin has no module for Python {}, and building one needs a C++ compiler"
            .format(VERSION), "sudo apt install clang-19")
    # A pybind11 beside the headers may support a Python that is too new for our copies.
    candidates = (os.path.join(SOURCES, "pybind11-new"), os.path.dirname(headers),
                  os.path.join(SOURCES, "pybind11-old"))
    pybind11s = [each for each in candidates if os.path.isdir(os.path.join(each, "pybind11"))]
    return [[compiler, "-std=c++20", "-shared", "-fPIC", "-fvisibility-inlines-hidden", "-w",
             "-Wfatal-errors", "-iquote", SOURCES, "-I", headers, "-isystem", pybind11,
             os.path.join(SOURCES, "module.cpp"), LIBRARY, "-Wl,-rpath,$ORIGIN", "-o", output]
            for pybind11 in pybind11s for compiler in compilers]


def compile_module(module: str) -> None:
    import subprocess
    # The file gets its real name only when it is complete, so no other gdb loads half of it.
    unfinished = "{}.{}.{}".format(module, os.uname().nodename, os.getpid())
    # These may have been set for a vendor's gdb or for the program, and would mislead the compiler.
    environment = {name: value for name, value in os.environ.items()
                   if name not in ("LD_LIBRARY_PATH", "LD_PRELOAD", "CPATH", "CPLUS_INCLUDE_PATH")}
    commands = compile_commands(unfinished)
    log_path = module + ".log"
    with open(log_path, "wb", buffering=0) as log:
        for command in commands:
            log.write(os.fsencode(" ".join(command) + "\n"))
            if subprocess.call(command, env=environment, stdin=subprocess.DEVNULL, stdout=log,
                               stderr=log) == 0:
                os.replace(unfinished, module)
                return
    raise Unavailable("the plugin's module for Python {} failed to compile".format(VERSION),
                      "see the compiler's errors in " + log_path)


def build() -> None:
    import contextlib
    import fcntl
    module = cached_module()
    folder = os.path.dirname(module)
    try:
        os.makedirs(cache(), mode=0o700, exist_ok=True)
        if os.stat(cache()).st_uid != os.geteuid():
            raise PermissionError("it belongs to another user")
        os.makedirs(folder, exist_ok=True)
        with contextlib.suppress(FileExistsError):
            os.symlink(LIBRARY, os.path.join(folder, os.path.basename(LIBRARY)))
        with open(module + ".lock", "wb") as lock:
            # The lock only avoids building twice, so a file system without locks will do.
            with contextlib.suppress(OSError):
                fcntl.flock(lock, fcntl.LOCK_EX)
            if not os.path.isfile(module):
                compile_module(module)
    except OSError as error:
        raise Unavailable(
            "the plugin's module for Python {} cannot be built in {}: {}"
            .format(VERSION, cache(), error.strerror or error),
            "set GDB_OFFLOAD_CACHE to a directory that you can write to") from error


def report(may_build: bool) -> None:
    try:
        if may_build and find() is None:
            build()
        path = find()
        if path is None:
            # This raises Unavailable if the headers or a compiler are missing.
            compile_commands("")
            print("module-needs-building=" + BUILDING)
        else:
            load(path)
            print("module=" + path)
    except Unavailable as error:
        print("module-problem={}\nmodule-fix={}".format(*error.args))


if __name__ == "__main__":
    report(may_build=gdb.convenience_variable("may_build") is not None)
