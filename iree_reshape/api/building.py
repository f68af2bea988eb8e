"""From a model, as people have it, to one that they can call."""

import os
import sys
import tempfile
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from iree_reshape.compiling.cache import Cache, key_of
from iree_reshape.compiling.flags import Flags, expand_response_file, split_inputs
from iree_reshape.compiling.inputs import (
    BuildInput,
    files_read,
    input_of,
    is_onnx_file,
    onnx_input,
    pytorch_input,
    read_input,
)
from iree_reshape.compiling.targets import host_target
from iree_reshape.mlir.packages import require_runtime
from iree_reshape.reading.source import Source
from iree_reshape.rewriting.listener import Listener
from iree_reshape.support.errors import InputError, UsageError
from iree_reshape.support.progress import show_progress

if TYPE_CHECKING:
    from iree_reshape.api.model import Model

PathLike = str | os.PathLike[str]
_FROM_PYTORCH = (
    ("torch.nn", "Module"),
    ("torch.export", "ExportedProgram"),
    ("iree_reshape.frontends.pytorch.traced", "TracedGraph"),
)


def compile(
    model: object,
    example_inputs: object = None,
    *,
    dynamic_shapes: object = None,
    flags: Sequence[str] = (),
    cache: bool | PathLike = True,
    threads: int | None = None,
    function: str | None = None,
    parameters: Sequence[PathLike] = (),
) -> "Model":
    """Builds `model` for this machine's CPU, as iree-reshape-compile does.

    `model` is an ONNX model or MLIR, as a path, bytes or an object; a `torch.export.ExportedProgram`; or a
    `torch.nn.Module`, with `example_inputs` and perhaps `dynamic_shapes`. `flags` are iree-compile's.
    `cache` may name a folder. The other options are those of `load`.
    """
    iree_flags = _read_flags(flags)
    # With flags, it may be meant for another machine, and only be saved here.
    open_model = partial(_opener(threads, function, parameters), must_run=not iree_flags.words)
    modules = Cache.open(None if cache is True else cache) if cache and not iree_flags.touch_files else None
    with tempfile.TemporaryDirectory(prefix="iree-reshape-", ignore_cleanup_errors=True) as scratch:
        try:
            show_progress("reading the model")
            given = _recognize(model, example_inputs, dynamic_shapes, Path(scratch))
            compiled = _find_or_build(given, iree_flags, modules, open_model, Path(scratch))
        finally:
            show_progress("")
    for message in compiled.warnings:
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    return compiled


def load(
    path: PathLike,
    *,
    threads: int | None = None,
    function: str | None = None,
    parameters: Sequence[PathLike] = (),
) -> "Model":
    """Loads a module that `Model.save` or iree-reshape-compile wrote.

    It runs on `threads` cores, or on all. `function` is needed if there are several and none is `main`.
    `parameters` are archives of weights, each as `[SCOPE=]FILE`.
    """
    if not isinstance(path, str | os.PathLike):
        raise UsageError(f"expected the path of a module, not {type(path).__name__}")
    return _opener(threads, function, parameters)(os.fspath(path))


def _opener(
    threads: int | None, function: str | None, parameters: Sequence[PathLike]
) -> Callable[..., "Model"]:
    """Finds mistakes in these options before a long build."""
    require_runtime("calling a model")
    from iree_reshape.api.model import Model

    if threads is not None and not (isinstance(threads, int) and threads > 0):
        raise UsageError(f"threads must be a positive integer or None, not {threads!r}")
    return partial(Model, function=function, threads=threads, parameters=_words(parameters, "parameters"))


def _words(given: object, option: str) -> list[str]:
    items = given if isinstance(given, list | tuple) else [given]
    if not all(isinstance(item, str | os.PathLike) for item in items):
        raise UsageError(f"{option} must be a list of strings, not {given!r}")
    return list(map(str, items))


def _read_flags(given: Sequence[str]) -> Flags:
    words = (
        expand_response_file(word) if word.startswith("@") else [word] for word in _words(given, "flags")
    )
    others, flags = split_inputs(word for each in words for word in each)
    if others or "o" in flags.names or not flags.builds_module:
        raise UsageError(
            f"flags must be those of iree-compile for a whole build, with no input or -o: {given!r}"
        )
    return flags


def _recognize(model: Any, example_inputs: object, dynamic_shapes: object, folder: Path) -> BuildInput | str:
    """An ONNX file is left as its path, since the cache may spare its import."""
    if any(_is_a(model, *kind) for kind in _FROM_PYTORCH):
        return pytorch_input(model, "model", folder, example_inputs, dynamic_shapes)
    if example_inputs is not None or dynamic_shapes is not None:
        raise UsageError(
            f"example_inputs and dynamic_shapes are for a torch.nn.Module, not {type(model).__name__}"
        )
    if _is_a(model, "onnx", "ModelProto"):
        return onnx_input(model, "model", folder)
    if isinstance(model, str) and "{" in model and not os.path.exists(model):
        model = model.encode(errors="surrogateescape")
    if isinstance(model, bytes | bytearray | memoryview):
        return input_of(Source.of(bytes(model)), folder)
    if isinstance(model, str | os.PathLike):
        path = os.path.join(".", model) if os.fspath(model) == "-" else os.fspath(model)
        return path if is_onnx_file(path) else read_input(path, folder)
    if _is_a(model, "iree.compiler.ir", "Module"):
        with open(file := folder / "model.mlirbc", "wb") as stream:
            model.operation.write_bytecode(stream)
        return BuildInput("model", Source.read(str(file)))
    raise UsageError(f"expected an ONNX model, MLIR or a PyTorch module, not {type(model).__name__}")


def _is_a(value: object, module: str, name: str) -> bool:
    """Imports nothing: whoever has such a value has imported its module."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _find_or_build(
    given: BuildInput | str,
    flags: Flags,
    cache: Cache | None,
    open_model: Callable[[str], "Model"],
    folder: Path,
) -> "Model":
    key = _key(given, flags) if cache else ""
    if cache and (entry := cache.find(key)):
        with suppress(InputError):  # It is corrupt, or another process has just dropped it.
            return open_model(str(entry))
    from iree_reshape.compiling.build import Build

    model = read_input(given, folder) if isinstance(given, str) else given
    module = Build(model, flags, folder, listener=_Progress()).run().output
    assert module, "only a proof can withhold it"
    if cache and _key(given, flags) == key:  # Else the file was changed meanwhile.
        cache.store(key, module)
    return open_model(str(module))


def _key(given: BuildInput | str, flags: Flags) -> str:
    content: Sequence[Path | bytes | str]
    if isinstance(given, str):
        content = files_read(given)
    else:
        described = given.imported and replace(given.imported, path=Path())
        content = [Path(given.mlir.name) if given.mlir.is_whole_file else given.mlir.data, repr(described)]
    return key_of([*content, repr(flags), host_target()])


class _Progress(Listener):
    def progress(self, activity: str) -> None:
        show_progress(activity)
