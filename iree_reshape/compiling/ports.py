"""From MLIR's types, as text, to the inputs and outputs of a manifest."""

import re
from collections.abc import Iterable

from iree_reshape.compiling.manifest import Port, Signature
from iree_reshape.support.elements import ELEMENTS

_TENSOR = re.compile(r"tensor<((?:[\d?]+x)*)(.+)>|!torch\.v?tensor<\[([\d?,]*)\],(.+)>")
_NUMBERS = {"index": "i64", "!torch.int": "i64", "!torch.float": "f64", "!torch.bool": "i1"}
_NEVER_READ = "!hal.buffer_view"
_DECLARATION = re.compile(r"sync func @[^(]*\((.*)\) -> \((.*)\)")
_DECLARED = re.compile(r"%(.+?): ([^\s,]+)")

Typed = tuple[str | None, str]
"""A name, if there is one, and a type."""


def signature_of(inputs: Iterable[Typed], outputs: Iterable[Typed]) -> Signature | None:
    """None if one of them is neither a tensor nor a number."""
    sides = [
        [_port(name or f"{side}{number}", type_) for number, (name, type_) in enumerate(values)]
        for side, values in (("input", inputs), ("output", outputs))
    ]
    if not all(map(all, sides)):
        return None
    return Signature(tuple(filter(None, sides[0])), tuple(filter(None, sides[1])))


def declared_signature(declaration: str) -> Signature | None:
    """From IREE's own note on a function: `sync func @f(%input0: tensor<4xf32>) -> (%output0: i32)`."""
    found = _DECLARATION.fullmatch(declaration)
    return signature_of(*map(_DECLARED.findall, found.groups())) if found else None


def _port(name: str, type_: str) -> Port | None:
    if type_ == _NEVER_READ:
        return Port(name, (), "object")
    tensor = _TENSOR.fullmatch(type_)
    element = (tensor[2] or tensor[4]) if tensor else _NUMBERS.get(type_, type_)
    if element not in ELEMENTS:
        return None
    sizes = re.findall(r"[\d?]+", tensor[1] or tensor[3] or "") if tensor else []
    shape = tuple(None if size == "?" else int(size) for size in sizes)
    return Port(name, shape, ELEMENTS[element].numpy, is_number=not tensor)
