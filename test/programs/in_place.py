"""Results that are stored where their input was: in an argument, a global or a loop-carried value.

IREE reuses the buffer there, so a copy that a pass removes may be all that kept the values right.
"""

import numpy as np

from programs import producers
from programs.generics import elementwise
from programs.moves import insert_from_itself, moved, scatter_from_itself
from programs.opaque import bitcast, bitcast_of_booleans, sized_type
from programs.operands import exact_operand
from programs.regions import carry
from programs.reshapes import reshape_to
from programs.values import Dim, tensor_type

_ELEMENTS = ("f32",) * 6 + ("i32",) * 3 + ("f16", "i8", "i1", "i4", "complex<f32>")


def output_argument(builder):
    """`iree.abi.output` on an argument that is also read."""
    old = builder.argument(*_random_type(builder))
    builder.overwrite(old.name, _update(builder, old), annotate=True)


def aliased_argument(builder):
    """`hal.tensor.alias`, as PyTorch's mutated inputs import."""
    dims, element = _random_type(builder)
    view = builder.parameter("!hal.buffer_view", "".join(f"{dim.size}x" for dim in dims) + element)
    asked = f"hal.buffer_view.dim<{view} : !hal.buffer_view>"
    dims = [
        Dim(dim.size, True, (builder.op(f"{asked}[{position}] : index"),)) if dim.dynamic else dim
        for position, dim in enumerate(dims)
    ]
    type_ = sized_type(builder, dims, element)
    old = builder.offer(builder.op(f"hal.tensor.import {view} : !hal.buffer_view -> {type_}"), dims, element)
    new = _update(builder, old)
    stored = builder.op(f"hal.tensor.alias {new.name} : {type_} to {view} : !hal.buffer_view")
    builder.overwrite(view, builder.offer(stored, dims, element))


def updated_global(builder):
    dims, element = _random_type(builder)
    _update_global(builder, [Dim(dim.size) for dim in dims], element)


def global_with_unit_dims(builder):
    """A private global, constant or updated."""
    dims = [Dim(builder.new_dim(largest=6).size) for _ in range(builder.choose.between(0, 2))]
    for _ in range(builder.choose.between(1, 2)):
        dims.insert(builder.choose.between(0, len(dims)), Dim(1))
    if builder.choose.chance(35):
        elementwise(builder, _load_new_global(builder, dims, "f32", mutable=False)[1])
    else:
        _update_global(builder, dims, "f32")


def carried_value(builder):
    start = builder.argument(*_random_type(builder))
    if builder.choose.chance(50):
        start = producers.negate(builder, start)

    def body(carried):
        with builder.region() as text:
            builder.line(f"scf.yield {moved(builder, carried).typed}")
        return text[0]

    result = carry(builder, start, builder.choose.between(2, 3), body)
    _maybe_read(builder, start)
    return result


def updated_from_itself(builder):
    """A scatter or an insert whose destination is where its updates come from."""
    old = builder.argument(*_random_type(builder))
    if builder.choose.chance(40):
        old = producers.negate(builder, old)
    new = builder.choose.one_of((scatter_from_itself, scatter_from_itself, insert_from_itself))(builder, old)
    _maybe_read(builder, old)
    return new


def unusual_elements(builder):
    """Moves elements that some target can't gather, select or address."""
    element = builder.choose.one_of(("i4", "i1", "complex<f32>"))
    result = moved(builder, builder.argument(*_random_type(builder, element)))
    if builder.choose.chance(30):
        result = bitcast_of_booleans(builder, result) if element == "i1" else bitcast(builder)
    return elementwise(builder, result) if builder.choose.chance(40) else result


def _random_type(builder, element=None):
    """Sizes are often equal, so that a transpose keeps the type, and long enough to span several vectors."""
    choose, element = builder.choose, element or builder.choose.one_of(_ELEMENTS)
    sizes = choose.one_of(
        ((32,), (24,), (4, 4), (8, 8), (12, 12), (3, 16), (6, 32), (16, 4), (3, 2, 2), (4, 4, 4), (2, 6, 16))
    )
    # IREE builds few programs that have sub-byte elements and dynamic sizes.
    return [Dim(size) if element == "i4" else builder.dim(size) for size in sizes], element


def _update(builder, old):
    """The value to store over `old`. Other results may read `old`, before or after."""
    _maybe_read(builder, old)
    new = moved(builder, old)
    _maybe_read(builder, old)
    return new


def _maybe_read(builder, old):
    if builder.choose.chance(15):
        builder.choose.one_of((moved, elementwise))(builder, old)


def _update_global(builder, dims, element):
    symbol, old = _load_new_global(builder, dims, element, mutable=True)
    new = _update(builder, old)
    if builder.choose.chance(30):
        new = producers.add(builder, new, exact_operand(builder, dims, element))
    builder.line(f"util.global.store {reshape_to(builder, new, dims).name}, {symbol} : {old.type}")


def _load_new_global(builder, dims, element, mutable):
    shape = [dim.size for dim in dims]
    values = np.random.default_rng(builder.choose.between(0, 999)).integers(-8, 8, shape)
    spell = {"i1": lambda n: n % 2, "complex<f32>": lambda n: f"({n / 8}, {n % 3}.0)"}.get(
        element, lambda n: n / 8 if element[0] == "f" else n
    )
    nested = str(np.frompyfunc(spell, 1, 1)(values).tolist()).replace("'", "")
    symbol = builder.global_(tensor_type(dims, element), f"dense<{nested}>", mutable)
    return symbol, builder.tensor(f"util.global.load {symbol} :", dims, element)
