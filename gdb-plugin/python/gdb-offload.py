"""Loads gdb-offload's plugin into gdb: `source gdb-offload.py`."""

import os
import sys

import gdb


def _add_step_back_to_dap() -> None:
    """gdb's DAP server has no requests for going backwards, so we give it ours."""
    server, events, state = (sys.modules["gdb.dap." + name]
                             for name in ("server", "events", "state"))

    def go_back(thread: int, command: str, reason: "str | None") -> None:
        state.set_thread(thread)
        gdb.newest_frame().select()
        expect_stop = getattr(events, "expect_stop", lambda _reason: None)
        expect_stop(reason)
        try:
            events.exec_and_expect_stop(command)
        finally:
            expect_stop(None)

    def step_back(*, threadId: int, **_args: object) -> None:
        go_back(threadId, "reverse-next", "step")

    def reverse_continue(*, threadId: int, **_args: object) -> None:
        go_back(threadId, "reverse-continue", None)

    if "stepBack" not in server._commands:
        server.capability("supportsStepBack")(server.request("stepBack")(step_back))
        server.request("reverseContinue")(reverse_continue)


def _start_gdb_offload(directory: str) -> None:
    if "gdb_offload" in sys.modules:
        return
    # We run the helper by hand, because an import would need a change to the user's sys.path
    # and would write a __pycache__ to our directory.
    helper = type(sys)("gdb_module")
    helper.__file__ = os.path.join(directory, "gdb_module.py")
    with open(helper.__file__, "rb") as source:
        exec(compile(source.read(), helper.__file__, "exec"), vars(helper))
    try:
        if helper.find() is None:
            gdb.write("gdb-offload: {}\n".format(helper.BUILDING), gdb.STDERR)
            gdb.flush(gdb.STDERR)
            helper.build()
        helper.load(helper.find()).start()
        if "gdb.dap.server" in sys.modules:
            _add_step_back_to_dap()
    except helper.Unavailable as error:
        gdb.write("gdb-offload: kernels cannot stop, because {}. Fix: {}\n".format(*error.args),
                  gdb.STDERR)


_start_gdb_offload(os.path.dirname(os.path.realpath(__file__)))
