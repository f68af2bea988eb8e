"""A compiled model, as Python calls it."""

import os
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from iree_reshape.compiling.manifest import Manifest, Port, read_manifest
from iree_reshape.compiling.ports import declared_signature
from iree_reshape.frontends.imported import TensorInfo
from iree_reshape.running.arguments import as_array, check_sizes, in_order
from iree_reshape.running.cpus import ADVICE, check_cpu
from iree_reshape.running.module import (
    HostTensor,
    Module,
    RunFailure,
    Value,
    address,
    by_scope,
    cores,
    declarations,
    map_file,
)
from iree_reshape.support.elements import ELEMENTS
from iree_reshape.support.errors import InputError, UsageError, did_you_mean
from iree_reshape.support.files import check_writable, writing

if TYPE_CHECKING:
    from iree_reshape.profiling.profile import Profile

# The first name of each: IREE takes a signless integer for a signed one.
_HAL_ELEMENTS = {names.numpy: names.hal for names in reversed(ELEMENTS.values())}
_SUB_BYTE = ("int4", "uint4")
# Scratch memory is kept by its exact size, so each new set of shapes adds to it.
_SHAPES_KEPT = 4
_PLACEHOLDER = np.zeros((), np.int8)


class Model:
    """Made by `compile` and `load`. Call it with arrays, by position or by name."""

    inputs: tuple[TensorInfo, ...]
    outputs: tuple[TensorInfo, ...]
    warnings: tuple[str, ...]
    """Those of its build."""

    def __init__(
        self,
        path: str,
        function: str | None,
        threads: int | None,
        parameters: Sequence[str],
        must_run: bool = True,
    ) -> None:
        self._path, self._threads, self._parameters = path, threads or cores(), parameters
        try:
            with open(path, "rb") as file:
                manifest, self._code = read_manifest(file, path), map_file(file)
            self._manifest = manifest or self._declared_manifest()
        except OSError as error:
            raise InputError(f"cannot read '{path}': {error.strerror}") from None
        except (RunFailure, ValueError):
            raise InputError(f"'{path}' is no whole module of this IREE release; is it cut short?") from None
        self._function = self._choose(function)
        self._signature = self._manifest.functions[self._function]
        self.inputs, self.outputs = _infos(self._signature.inputs), _infos(self._signature.outputs)
        self.warnings = tuple(self._manifest.warnings)
        self._lock, self._process = threading.Lock(), os.getpid()
        self._shapes_seen: set[tuple[tuple[int, ...], ...]] = set()
        self._module: Module | str
        """Or why it can't run here."""
        try:
            self._module = self._start()
        except InputError as error:
            if must_run:
                raise
            self._module = str(error)

    def __call__(self, /, *inputs: Any, **named_inputs: Any) -> Any:
        """Returns an array, or a tuple if there are several. Calls from several threads take turns."""
        module, arrays = self._running_module(), self._arrays(inputs, named_inputs)
        values = list(map(_to_value, arrays, self._signature.inputs))
        with self._lock:
            self._prepare_for(tuple(array.shape for array in arrays), module)
            try:
                arguments = module.upload(values, self._signature.only_reads_inputs)
                results = module.download(module.call(self._function, arguments))
            except RunFailure as failure:
                shapes = ", ".join(
                    f"{x.name}: {list(y.shape)}" for x, y in zip(self.inputs, arrays, strict=True)
                )
                raise UsageError(f"the model can't be run on {shapes}: {failure}") from None
        outputs = tuple(map(_to_array, _unshared(results, values), self.outputs))
        return outputs[0] if len(outputs) == 1 else outputs

    def profile(self, /, *inputs: Any, **named_inputs: Any) -> "Profile":
        """Where the time of a call on these inputs goes. Print the result."""
        from iree_reshape.profiling.profile import profile
        from iree_reshape.profiling.timing import TimedFunction

        self._running_module()
        values = list(map(_to_value, self._arrays(inputs, named_inputs), self._signature.inputs))
        with tempfile.TemporaryDirectory(prefix="iree-reshape-") as scratch:
            self.save(file := Path(scratch, "model.vmfb"))  # The file that was loaded may be gone.
            options = self._function, self._threads, self._parameters
            # A copy is called, so that this model's state stays as it is.
            passing = Model(str(file), *options)._seconds_passing(inputs, named_inputs)
            return profile(TimedFunction(file, *options), self._manifest, values, passing)

    def __repr__(self) -> str:
        return f"Model({', '.join(map(str, self.inputs))}) -> ({', '.join(map(str, self.outputs))})"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes an ordinary module of IREE, completely or not at all."""
        check_writable(os.fspath(path))
        with writing(os.fspath(path)) as file:
            file.write(self._code)

    def _seconds_passing(self, inputs: Sequence[Any], named_inputs: Mapping[str, Any]) -> float:
        """The least time that a call spends on its arguments and results."""
        times = []
        for _ in range(3):
            start = time.perf_counter()
            self(*inputs, **named_inputs)
            times.append(time.perf_counter() - start - self._running_module().seconds_of_last_call)
        return min(times)

    def _running_module(self) -> Module:
        if isinstance(self._module, str):
            raise InputError(self._module)
        if os.getpid() != self._process:  # The runtime's threads are not there, and the call would hang.
            raise UsageError("a model does not survive a fork; load it in the process that calls it")
        return self._module

    def _arrays(self, inputs: Sequence[Any], named_inputs: Mapping[str, Any]) -> list[np.ndarray]:
        given = zip(in_order(self.inputs, inputs, named_inputs), self.inputs, strict=True)
        return [_PLACEHOLDER if info.dtype.hasobject else as_array(value, info) for value, info in given]

    def _start(self) -> Module:
        check_cpu(self._path, self._manifest, self._function, self._parameters)
        device = "local-sync" if self._threads == 1 else "local-task"
        try:
            return Module(self._code, device, by_scope(self._parameters), self._threads)
        except RunFailure as failure:
            raise InputError(f"cannot load '{self._path}': {_explained(failure)}") from None

    def _prepare_for(self, shapes: tuple[tuple[int, ...], ...], module: Module) -> None:
        if shapes not in self._shapes_seen:
            check_sizes(self._signature, shapes)
            if len(self._shapes_seen) == _SHAPES_KEPT:
                module.release_scratch()
                self._shapes_seen.clear()
            self._shapes_seen.add(shapes)

    def _declared_manifest(self) -> Manifest:
        """For a module that iree-compile built."""
        found = {name: declared_signature(text) for name, text in declarations(self._code).items()}
        return Manifest({name: signature for name, signature in found.items() if signature})

    def _choose(self, function: str | None) -> str:
        names = list(self._manifest.functions)
        if not names:
            raise InputError(
                f"'{self._path}' lists no function that takes and returns tensors and numbers; "
                "it may be cut short, or built by iree-compile in place of iree-reshape-compile"
            )
        if function is not None and function not in names:
            raise UsageError(f"the model has no function '{function}'; {did_you_mean(function, names)}")
        if function is None and len(names) > 1 and "main" not in names:
            raise UsageError(f"the model has the functions {', '.join(names)}; choose one with function=")
        return function or ("main" if "main" in names else names[0])


def _infos(ports: Sequence[Port]) -> tuple[TensorInfo, ...]:
    return tuple(TensorInfo(port.name, port.shape, np.dtype(port.dtype)) for port in ports)


def _explained(failure: RunFailure) -> str:
    if "parameter" in str(failure):
        return f"give its weights, as parameters=['SCOPE=FILE']: {failure}"
    if "INCOMPATIBLE" in str(failure) or "UNAVAILABLE" in str(failure):
        return f"it was built for another CPU or device; {ADVICE}"
    return str(failure)


def _to_value(array: np.ndarray, port: Port) -> Value:
    if port.is_number:
        return float(array) if array.dtype.kind in "fV" else int(array.astype(np.int64))
    if port.dtype in _SUB_BYTE:
        nibbles = np.pad(array.reshape(-1).view(np.uint8) & 15, (0, array.size % 2))
        data = nibbles[::2] | nibbles[1::2] << 4
    else:
        data = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    return HostTensor(array.shape, _HAL_ELEMENTS.get(port.dtype, "INT_8"), data)


def _to_array(value: Value, info: TensorInfo) -> np.ndarray:
    """The runtime does not know which integers are unsigned."""
    if not isinstance(value, HostTensor):
        return np.asarray(value).astype(info.dtype)
    data = value.data
    if value.element.endswith("INT_4"):
        data = np.stack([data & 15, data >> 4], axis=1).reshape(-1)[: np.prod(value.shape, dtype=int)]
    return data.view(info.dtype).reshape(value.shape)


def _unshared(results: Sequence[Value], arguments: Sequence[Value]) -> list[Value]:
    """A result may be an argument, a slice of one, or another result. That one is copied."""
    if all(not isinstance(x, HostTensor) or x.data.flags.owndata for x in results):
        return list(results)
    unshared = list(results)
    spans = [(*_span(x), n) for n, x in enumerate([*results, *arguments]) if isinstance(x, HostTensor)]
    starts, ends, numbers = np.array(spans).T
    overlaps = (starts[:, None] < ends) & (starts < ends[:, None])
    for number in numbers[np.triu(overlaps, 1).any(axis=1)]:
        if number < len(results) and isinstance(result := results[number], HostTensor):
            unshared[number] = result._replace(data=result.data.copy())
    return unshared


def _span(buffer: HostTensor) -> tuple[int, int]:
    start = address(buffer.data)
    return start, start + buffer.data.size
