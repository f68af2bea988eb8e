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

import numpy as np


class Buffer(NamedTuple):
    """A tensor, as the runtime holds it."""

    shape: tuple[int, ...]
    element: str
    """The name of a `HalElementType`, such as `FLOAT_32`."""
    data: np.ndarray


Value = Buffer | int | float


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


class RunFailure(Exception):
    """The module did not load, or the call failed."""


def drivers() -> list[str]:
    from iree import runtime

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

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        module = _Module(call)
        results = module.call()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        outputs = module.read(results, "result")
        if call.writes_arguments:
            outputs |= module.read(module.arguments, "argument")
        if call.has_state:
            module.upload_arguments()
            outputs |= module.read(module.call(), "the second call's result")
        connection.send((outputs, peak))
        while connection.recv() is None:
            start = time.perf_counter()
            results = module.call()
            connection.send(time.perf_counter() - start)
    except (EOFError, ConnectionError):
        pass
    except Exception as error:  # The bindings turn IREE's statuses into several kinds.
        connection.send(RunFailure(str(error).strip().partition("\n")[0]))


class _Module:
    def __init__(self, call: Call) -> None:
        from iree import runtime

        self._runtime, instance = runtime, runtime.VmInstance()
        self._device = runtime.get_device(call.device)
        providers = []
        for scope, files in call.parameters.items():
            index = runtime.ParameterIndex()
            for file in files:
                index.load(file)
            providers.append(index.create_provider(scope=scope))
        module = runtime.VmModule.mmap(instance, str(call.module))
        parameters = runtime.create_io_parameters_module(instance, *providers)
        hal = runtime.create_hal_module(instance, devices=[self._device])
        self._context = runtime.VmContext(instance, [parameters, hal, module])
        self._function = module.lookup_function(call.function)
        self._given = call.arguments
        self.upload_arguments()

    def upload_arguments(self) -> None:
        """Anew, since a call may have overwritten them."""
        self.arguments = self._runtime.VmVariantList(len(self._given))
        for argument in self._given:
            if isinstance(argument, Buffer):
                self.arguments.push_ref(self._upload(argument))
            else:
                (self.arguments.push_float if isinstance(argument, float) else self.arguments.push_int)(
                    argument
                )

    def call(self) -> Any:
        results = self._runtime.VmVariantList(1)
        self._context.invoke(self._function, self.arguments, results)
        return results

    def read(self, values: Any, role: str) -> dict[str, Value]:
        found: dict[str, Value] = {}
        for number in range(len(values)):
            value = values.get_variant(number)
            if not isinstance(value, int | float):
                view = values.get_as_object(number, self._runtime.HalBufferView)
                if view is None:
                    raise RunFailure(
                        f"{role} {number} is neither a tensor nor a number, so it can't be compared"
                    )
                value = self._download(view)
            found[f"{role} {number}"] = value
        return found

    def _upload(self, buffer: Buffer) -> Any:
        runtime, device = self._runtime, self._device
        data = device.allocator.allocate_buffer_copy(
            runtime.MemoryType.DEVICE_LOCAL, runtime.BufferUsage.DEFAULT, device, buffer.data
        )
        return runtime.HalBufferView(data, buffer.shape, int(getattr(runtime.HalElementType, buffer.element)))

    def _download(self, view: Any) -> Buffer:
        runtime, size = self._runtime, view.byte_length
        data = np.zeros(0, np.uint8)
        if size:
            as_bytes = runtime.HalBufferView(view.get_buffer(), [size], int(runtime.HalElementType.UINT_8))
            data = np.array(runtime.DeviceArray(self._device, as_bytes).to_host())
        return Buffer(tuple(view.shape), runtime.HalElementType(int(view.element_type)).name, data)
