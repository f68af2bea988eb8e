"""Chains of ops that only lay a static tensor out: packs, transposes, and the reshapes between them."""

from collections.abc import Hashable
from math import prod

from iree_reshape.core.nest import Dims
from iree_reshape.mlir.attributes import attributes_of, optional_attribute
from iree_reshape.mlir.bindings import ir, linalg_indexing_maps
from iree_reshape.mlir.types import is_plain_tensor, shaped_type
from iree_reshape.mlir.values import body_of, defining_op, users
from iree_reshape.ops.attributes import is_placed
from iree_reshape.ops.catalog import CONSTANT, EMPTY, GENERIC
from iree_reshape.ops.families.linalg import TRANSPOSE
from iree_reshape.ops.families.linalg_body import yields_its_input
from iree_reshape.ops.families.pack import PACK
from iree_reshape.ops.families.reshapes import COLLAPSE, EXPAND
from iree_reshape.ops.maps import plain_dims

Chain = list[ir.Operation]
"""Each op is the only reader of the one before it."""

_RESHAPES = (COLLAPSE, EXPAND)
_MAX_FOLDED_ELEMENTS = 2**16
# Those that the bindings can give to NumPy.
_FOLDED_TYPES = ("f16", "f32", "f64", "i8", "i16", "i32", "i64")


def chain_from(use: ir.OpOperand) -> Chain:
    """The longest that starts at `use` and ends in a copy. It may be empty."""
    chain, uses = [], [use]
    while len(uses) == 1 and uses[0].operand_number == 0 and _lays_out(op := uses[0].owner.operation):
        chain.append(op)
        uses = list(op.result.uses)
    while chain and chain[-1].name in _RESHAPES:
        chain.pop()
    return chain


def reshapes_of(value: ir.Value) -> list[ir.Operation]:
    return [op for op in users(value) if op.name in _RESHAPES and _lays_out(op)]


def signature(chain: Chain) -> Hashable:
    """Equal for two chains that do the same."""
    return tuple(
        (op.name, op.result.type, *attributes_of(op).items(), *(x.attributes["value"] for x in _paddings(op)))
        for op in chain
    )


def clone_chain(chain: Chain, source: ir.Value, before: ir.Operation) -> ir.Value:
    for op in chain:
        others = [
            maker.clone(ir.InsertionPoint(before)).operation.result for maker in _other_operands(op) if maker
        ]
        clone = op.clone(ir.InsertionPoint(before)).operation
        for number, operand in enumerate([source, *others]):
            clone.operands[number] = operand
        source = clone.result
    return source


def fold_chain(value: ir.Attribute, chain: Chain) -> ir.Attribute | None:
    """None unless `value` is a small constant."""
    result = shaped_type(chain[-1].result)
    if not isinstance(value, ir.DenseElementsAttr) or prod(result.shape) > _MAX_FOLDED_ELEMENTS:
        return None
    if str(result.element_type) not in _FOLDED_TYPES:
        return None
    import numpy as np

    array = np.broadcast_to(np.array(value), value.type.shape)
    for op in chain:
        shape = shaped_type(op.result).shape
        if op.name == PACK:
            tiles = dict(zip(op.attributes["inner_dims_pos"], shape[array.ndim :], strict=True))
            outer = list(optional_attribute(op, "outer_dims_perm") or range(array.ndim))
            split = [(shape[outer.index(dim)], tiles.get(dim, 1)) for dim in range(array.ndim)]
            missing = [
                (0, count * tile - size) for (count, tile), size in zip(split, array.shape, strict=True)
            ]
            padding = next((x.attributes["value"].value for x in _paddings(op)), 0)
            array = np.pad(array, missing, constant_values=padding).reshape(
                [n for pair in split for n in pair]
            )
            inner = [*tiles, *(dim for dim in outer if dim not in tiles)]
            array = array.transpose([2 * dim for dim in outer] + [2 * dim + 1 for dim in inner])
        elif op.name not in _RESHAPES:
            array = array.transpose(_permutation(op))
        array = array.reshape(shape)
    return ir.DenseElementsAttr.get(np.ascontiguousarray(array), type=result.element_type)


def _lays_out(op: ir.Operation) -> bool:
    if op.name not in (PACK, TRANSPOSE, GENERIC, *_RESHAPES) or len(op.results) != 1:
        return False
    if not all(is_plain_tensor(x.type) and x.type.has_static_shape for x in (op.operands[0], op.result)):
        return False
    makers = _other_operands(op)
    if is_placed(attributes_of(op)) or not all(
        x and x.name in (EMPTY, CONSTANT) and not len(x.operands) for x in makers
    ):
        return False
    return op.name in (PACK, *_RESHAPES) or _permutation(op) is not None


def _other_operands(op: ir.Operation) -> list[ir.Operation | None]:
    return [defining_op(operand) for operand in list(op.operands)[1:]]


def _paddings(op: ir.Operation) -> list[ir.Operation]:
    return [maker for maker in _other_operands(op)[1:] if maker]


def _permutation(op: ir.Operation) -> Dims | None:
    """None unless the linalg op is a transpose."""
    maps = linalg_indexing_maps(op)
    if maps is None or len(maps) != 2 or not yields_its_input(body_of(op)):
        return None
    source, result = (plain_dims(map_.value) for map_ in maps)
    every = list(range(maps[0].value.n_dims))
    if source is None or result is None or sorted(source) != every or sorted(result) != every:
        return None
    return tuple(map(source.index, result))
