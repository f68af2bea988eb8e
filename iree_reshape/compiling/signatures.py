"""Finds the signatures of a model's functions, as its module will have them."""

from dataclasses import replace

from iree_reshape.compiling.flags import Flags
from iree_reshape.compiling.inputs import BuildInput
from iree_reshape.compiling.manifest import Port, Signature
from iree_reshape.compiling.ports import signature_of
from iree_reshape.frontends.imported import Imported
from iree_reshape.mlir.bindings import iree_version
from iree_reshape.ops.analysis.abi import entry_points
from iree_reshape.reading.parse import parse
from iree_reshape.reading.source import Source
from iree_reshape.support.errors import InputError

# IREE's flags that change a function's types, in the order in which it applies them, and their defaults.
_CONVERSIONS = (
    ("iree-input-demote-f64-to-f32", True, {"float64": "float32", "complex128": "complex64"}),
    ("iree-input-demote-f32-to-f16", False, {"float32": "float16"}),
    ("iree-input-promote-f16-to-f32", False, {"float16": "float32"}),
    ("iree-input-promote-bf16-to-f32", False, {"bfloat16": "float32"}),
    ("iree-input-demote-i64-to-i32", False, {"int64": "int32", "uint64": "uint32"}),
)
# Earlier releases may update an argument in place although the program does not ask for it.
_FIRST_TO_KEEP_ARGUMENTS = (3, 14)
_RESOURCES = b"\n{-#"


def signatures(model: BuildInput, flags: Flags) -> dict[str, Signature]:
    """Of those public functions that take and return only tensors and numbers."""
    found = _imported(model.imported) if model.imported else _parsed(model.mlir)
    if flags.phases[0] != "start":
        return found

    def converted(port: Port) -> Port:
        for flag, default, types in _CONVERSIONS:
            if port.dtype in types and flags.is_on(flag, default):
                port = replace(port, dtype=types[port.dtype])
        return port

    return {
        name: replace(x, inputs=tuple(map(converted, x.inputs)), outputs=tuple(map(converted, x.outputs)))
        for name, x in found.items()
    }


def _imported(model: Imported) -> dict[str, Signature]:
    inputs, outputs = (
        tuple(Port(x.name, x.shape, x.dtype.name) for x in side) for side in (model.inputs, model.outputs)
    )
    release = tuple(map(int, (iree_version() or "0").split(".")[:2]))
    return {model.function: Signature(inputs, outputs, model.conditions, release >= _FIRST_TO_KEEP_ARGUMENTS)}


def _parsed(source: Source) -> dict[str, Signature]:
    if not source.is_bytecode and _RESOURCES in source.data:  # The weights, which may be most of the text.
        source = Source(source.name, source.data[: source.data.rindex(_RESOURCES)])
    try:
        module = parse(source, allow_unregistered_dialects=True)
    except InputError:
        return {}
    found = {name: signature_of(inputs, outputs) for name, inputs, outputs in entry_points(module)}
    return {name: signature for name, signature in found.items() if signature}
