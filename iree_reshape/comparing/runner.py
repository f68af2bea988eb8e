"""Runs a model in a process of its own, whose peak memory is then the model's.

That process imports this file, so it must not import the compiler's bindings.
"""

import multiprocessing
import signal
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from iree import runtime

from iree_reshape.running.module import Module, RunFailure, Value, map_file


class Call(NamedTuple):
    module: Path
    function: str
    device: str
    arguments: Sequence[Value]
    parameters: Mapping[str, Sequence[str]]
    """The files of each scope."""
    has_state: bool
    """A call may store to globals, which only the next one shows."""

    def load(self) -> tuple[Callable[[], Any], Callable[[Any], dict[str, Any]]]:
        with open(self.module, "rb") as file:
            module = Module(map_file(file), self.device, self.parameters)
        arguments = module.upload(self.arguments)

        def named(values: Any, role: str) -> dict[str, Value]:
            # Copies, since a later call may write to the same buffers.
            return {f"{role} {number}": deepcopy(x) for number, x in enumerate(module.download(values))}

        def read(results: Any) -> dict[str, Value]:
            outputs = named(results, "result") | named(arguments, "argument")
            if self.has_state:
                again = module.call(self.function, module.upload(self.arguments))
                outputs |= named(again, "the second call's result")
            return outputs

        return lambda: module.call(self.function, arguments), read


class Job(Protocol):
    def load(self) -> tuple[Callable[[], Any], Callable[[Any], dict[str, Any]]]:
        """A function that makes one call, and one that reads the outputs from what that returns."""


def drivers() -> list[str]:
    return runtime.query_available_drivers()


class Runner:
    def __init__(self, job: Job) -> None:
        # A process that starts from this one would inherit its peak.
        processes = multiprocessing.get_context("forkserver")
        self._connection, theirs = processes.Pipe()
        self._process = processes.Process(target=_serve, args=(theirs, job), daemon=True)
        self._process.start()
        theirs.close()
        self.outputs: dict[str, Any] = {}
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


def _serve(connection: Connection, job: Job) -> None:
    import resource

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        call, read = job.load()
        results = call()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        connection.send((read(results), peak))
        while connection.recv() is None:
            start = time.perf_counter()
            call()
            connection.send(time.perf_counter() - start)
    except (EOFError, ConnectionError):
        pass
    except Exception as error:
        connection.send(RunFailure.of(error))
