"""Runs one compiled module in a process of its own, whose peak memory is then the module's.

That process imports this file, so it must not import the compiler's bindings.
"""

import multiprocessing
import signal
import sys
import time
from collections.abc import Mapping, Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

from iree import runtime

from iree_reshape.running.module import Module, RunFailure, Value, map_file


class Call(NamedTuple):
    module: Path
    function: str
    device: str
    arguments: Sequence[Value]
    parameters: Mapping[str, Sequence[str]]
    """The files of each scope."""
    writes_arguments: bool
    has_state: bool
    """A call may store to globals, which only the next one shows."""


def drivers() -> list[str]:
    return runtime.query_available_drivers()


class Runner:
    def __init__(self, call: Call) -> None:
        # A process that starts from this one would inherit its peak.
        processes = multiprocessing.get_context("forkserver")
        self._connection, theirs = processes.Pipe()
        self._process = processes.Process(target=_serve, args=(theirs, call), daemon=True)
        self._process.start()
        theirs.close()
        self.outputs: dict[str, Value] = {}
        """By names such as `result 0`."""
        self.peak_bytes = 0

    def wait_for_outputs(self) -> None:
        self.outputs, self.peak_bytes = self._answer()

    def seconds(self) -> float:
        """Of one more call."""
        self._connection.send(None)
        return self._answer()

    def close(self) -> None:
        self._process.kill()
        self._process.join()

    def _answer(self) -> Any:
        try:
            answer = self._connection.recv()
        except EOFError:
            self._process.join()
            raise RunFailure(f"it crashed with code {self._process.exitcode}") from None
        if isinstance(answer, RunFailure):
            raise answer
        return answer


def _serve(connection: Connection, call: Call) -> None:
    import resource

    def read(values: Any, role: str) -> dict[str, Value]:
        return {f"{role} {number}": value for number, value in enumerate(module.download(values))}

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        with open(call.module, "rb") as file:
            module = Module(map_file(file), call.device, call.parameters)
        arguments = module.upload(call.arguments)
        results = module.call(call.function, arguments)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        outputs = read(results, "result")
        if call.writes_arguments:
            outputs |= read(arguments, "argument")
        if call.has_state:
            arguments = module.upload(call.arguments)  # Anew, since the call may have overwritten them.
            outputs |= read(module.call(call.function, arguments), "the second call's result")
        connection.send((outputs, peak))
        while connection.recv() is None:
            start = time.perf_counter()
            module.call(call.function, arguments)
            connection.send(time.perf_counter() - start)
    except (EOFError, ConnectionError):
        pass
    except Exception as error:
        connection.send(RunFailure.of(error))
