"""One compiled module on a device of its own."""

import mmap
import os
import threading
import time
from collections.abc import Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from iree import runtime

_ALIGNMENT = 64
"""Compiled code counts on it for every buffer."""
_WORTH_SHARING = 1 << 15
"""Fewer bytes are copied sooner than shared."""
MAX_WORKERS = 64
_flags_lock = threading.Lock()


class HostTensor(NamedTuple):
    """A tensor, as the runtime holds it."""

    shape: tuple[int, ...]
    element: str
    """The name of a `HalElementType`, such as `FLOAT_32`."""
    data: np.ndarray
    """Its bytes."""


Value = HostTensor | int | float


def shapes_of(values: Sequence[Value]) -> dict[int, tuple[int, ...]]:
    """Of the tensors among them, by their places."""
    return {number: x.shape for number, x in enumerate(values) if isinstance(x, HostTensor)}


class RunFailure(Exception):
    """The module did not load, or a call failed."""

    @staticmethod
    def of(error: Exception) -> "RunFailure":
        return RunFailure(str(error).strip().partition("\n")[0])


STATUSES = (RuntimeError, ValueError, IndexError, NotImplementedError, OSError, MemoryError)
"""What the bindings turn IREE's statuses into."""


def map_file(file: BinaryIO) -> mmap.mmap:
    """The runtime's own `mmap` needs the right to write."""
    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def by_scope(specs: Sequence[str]) -> dict[str, list[str]]:
    """Files of parameters. Each is given as `[SCOPE=]FILE`, as for iree-run-module."""
    files: dict[str, list[str]] = {}
    for spec in specs:
        scope, equals, file = spec.partition("=")
        is_scoped = equals and not Path(spec).exists()
        files.setdefault(scope if is_scoped else "", []).append(file if is_scoped else spec)
    return files


def declarations(code: mmap.mmap) -> dict[str, str]:
    """IREE's notes on the exported functions. None of the module's code runs."""
    try:
        module = runtime.VmModule.wrap_buffer(runtime.VmInstance(), code)
    except STATUSES as error:
        raise RunFailure.of(error) from None
    notes = {name: module.lookup_function(name).reflection for name in module.function_names}
    return {name: each.get("iree.abi.declaration", "") for name, each in notes.items()}


class Module:
    """For one thread at a time. On the CPU, it keeps the memory of a call for the next."""

    def __init__(
        self,
        code: mmap.mmap,
        device: str,
        parameters: Mapping[str, Sequence[str]],
        threads: int | None = None,
    ) -> None:
        self._is_local, instance = device.startswith("local"), runtime.VmInstance()
        try:
            self._device = _new_driver(device, threads).create_device_by_uri(
                device, allocators=["caching"] if self._is_local else None
            )
            providers = [_index(files).create_provider(scope=scope) for scope, files in parameters.items()]
            self._module = runtime.VmModule.wrap_buffer(instance, code)
            weights = runtime.create_io_parameters_module(instance, *providers)
            hal = runtime.create_hal_module(instance, devices=[self._device])
            self._context = runtime.VmContext(instance, [weights, hal, self._module])
        except STATUSES as error:
            raise RunFailure.of(error) from None
        self._allocator = self._device.allocator
        self.release_scratch()  # That of the initializers.

    def __del__(self) -> None:
        # Its buffers go back to the device's allocator, which must still be there.
        self._context = None

    def upload(self, values: Sequence[Value], only_read: bool = False) -> Any:
        """The arguments of a call. If it will only read them, they may share the memory of `values`."""
        arguments = runtime.VmVariantList(len(values))
        for value in values:
            if isinstance(value, HostTensor):
                element = int(getattr(runtime.HalElementType, value.element))
                arguments.push_ref(
                    runtime.HalBufferView(self._buffer(value.data, only_read), value.shape, element)
                )
            else:
                (arguments.push_float if isinstance(value, float) else arguments.push_int)(value)
        return arguments

    def call(self, function: str, arguments: Any) -> Any:
        results, start = runtime.VmVariantList(1), time.perf_counter()
        try:
            self._context.invoke(self._module.lookup_function(function), arguments, results)
        except STATUSES as error:
            raise RunFailure.of(error) from None
        self.seconds_of_last_call = time.perf_counter() - start
        return results

    def download(self, values: Any) -> list[Value]:
        """A large tensor on the CPU is not copied. It stays valid for as long as its array lives."""
        found: list[Value] = []
        for number in range(len(values)):
            value = values.get_variant(number)
            if not isinstance(value, int | float):
                if (view := values.get_as_object(number, runtime.HalBufferView)) is None:
                    raise RunFailure(f"value {number} is neither a tensor nor a number")
                element = runtime.HalElementType(int(view.element_type)).name
                value = HostTensor(tuple(view.shape), element, self._bytes(view))
            found.append(value)
        return found

    def release_scratch(self) -> None:
        self._allocator.trim()

    def _buffer(self, data: np.ndarray, only_read: bool) -> Any:
        memory, usage = runtime.MemoryType.DEVICE_LOCAL, runtime.BufferUsage.DEFAULT
        if (
            only_read
            and data.size >= _WORTH_SHARING
            and data.flags.writeable
            and not address(data) % _ALIGNMENT
        ):
            return self._allocator.import_host_allocation(data, memory, usage)
        return self._allocator.allocate_buffer_copy(memory, usage, self._device, data)

    def _bytes(self, view: Any) -> np.ndarray:
        if not (size := view.byte_length):
            return np.zeros(0, np.uint8)
        if not self._is_local:
            as_bytes = runtime.HalBufferView(view.get_buffer(), [size], int(runtime.HalElementType.UINT_8))
            return np.array(runtime.DeviceArray(self._device, as_bytes).to_host())
        mapped = view.map().asarray([size], np.dtype(np.uint8))
        return np.asarray(_Mapping(mapped, self._device)) if size >= _WORTH_SHARING else mapped.copy()


class _Mapping:
    """The base of an array. A buffer that outlived its device would crash the process."""

    def __init__(self, mapped: np.ndarray, device: Any) -> None:
        self._mapped, self._device = mapped, device
        self.__array_interface__ = mapped.__array_interface__ | {"data": (address(mapped), False)}

    def __del__(self) -> None:
        del self._mapped


def address(array: np.ndarray) -> int:
    return array.__array_interface__["data"][0]


def runtime_tool(name: str) -> Path:
    """One of the programs that come with the runtime."""
    return Path(str(resources.files("iree._runtime_libs") / name))


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _new_driver(device: str, threads: int | None) -> Any:
    """The number of workers is a flag of the whole process, which a driver reads when it is made."""
    with _flags_lock:
        runtime.flags.parse_flags(f"--task_topology_group_count={min(threads or cores(), MAX_WORKERS)}")
        try:
            return runtime._binding.create_hal_driver(device)
        finally:
            runtime.flags.parse_flags("--task_topology_group_count=0")


def _index(files: Sequence[str]) -> Any:
    index = runtime.ParameterIndex()
    for file in files:
        index.load(file)
    return index
