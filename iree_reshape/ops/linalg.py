"""linalg.generic and the named linalg ops."""

from collections.abc import Mapping
from dataclasses import dataclass

from iree_reshape.bridge.blocks import body_of
from iree_reshape.bridge.build import Builder
from iree_reshape.bridge.sizes import Sizes
from iree_reshape.core.graph import Node
from iree_reshape.core.nest import Dims, Loop, Nest
from iree_reshape.core.refusal import UNDESCRIBED, Refusal
from iree_reshape.mlir.attributes import attributes_of, downcast, i64_array, segment_sizes
from iree_reshape.mlir.bindings import ir, linalg_indexing_maps
from iree_reshape.ops.family import OpFamily, register_op
from iree_reshape.ops.index_ops import remap_index_ops
from iree_reshape.ops.maps import generic_attributes, loops_in, renumbered

GENERIC = "linalg.generic"
TRANSPOSE = "linalg.transpose"

_COMPOUND = Refusal("that loop is part of a compound index, as in a convolution")
_NAMED_ATTRIBUTES = frozenset(
    {"indexing_maps", "permutation", "dimensions", "strides", "dilations", "cast", "kind", "fun"}
)


@dataclass(frozen=True)
class Access(Loop):
    """No loop of the op: it stands for a dim whose index is a constant or a compound expression."""

    expr: ir.AffineExpr = None


@register_op("linalg.*")
class Linalg(OpFamily):
    own_attributes = frozenset({"operandSegmentSizes"})
    optional_attributes = _NAMED_ATTRIBUTES

    def describe(self, op: ir.Operation, sizes: Sizes) -> Nest | Refusal:
        maps = linalg_indexing_maps(op)
        if maps is None or not len(op.regions):
            return UNDESCRIBED
        return _nest(op, maps, None)

    def rebuild(self, node: Node, build: Builder) -> ir.Operation | None:
        op = node.op
        if node.groups is None and [port.dims for port in node.inputs] == list(node.nest.operands.values()):
            return None
        if node.name == TRANSPOSE and len(node.inputs[0].dims) == len(node.results[0].dims) > 0:
            op.attributes["permutation"] = i64_array(map(node.inputs[0].dims.index, node.results[0].dims))
            return None
        kept = {
            name: attribute
            for name, attribute in attributes_of(op).items()
            if name not in _NAMED_ATTRIBUTES and not name.startswith("linalg.")
        }
        inits = len(node.results)
        attributes = kept | segment_sizes(len(op.operands) - inits, inits) | _structure(node)
        generic = build.create(GENERIC, op.results.types, op.operands, attributes, regions=1)
        body = body_of(op)
        # Older releases give linalg.map no argument for its output.
        for init in list(op.operands)[len(body.arguments) :]:
            body.add_argument(init.type.element_type, op.location)
        remap_index_ops(node, "linalg.index", build)
        body.append_to(generic.regions[0])
        return generic


@register_op(GENERIC)
class Generic(OpFamily):
    own_attributes = frozenset({"indexing_maps", "iterator_types", "operandSegmentSizes"})

    def describe(self, op: ir.Operation, sizes: Sizes) -> Nest | Refusal:
        attributes = op.attributes
        key = attributes["indexing_maps"], attributes["iterator_types"], len(op.results)
        if key not in sizes.memo:
            nest = _nest(op, *key[:2])
            # Maps don't tell a scalar from a tensor of rank 0.
            if any(not len(map_.value.results) for map_ in key[0]):
                return nest
            sizes.memo[key] = nest
        return sizes.memo[key]

    def rebuild(self, node: Node, build: Builder) -> None:
        attributes = node.op.attributes
        key = tuple(node.loops), len(node.op.operands), *((port.index, port.dims) for port in node.inputs)
        structure = None if any(isinstance(loop, Access) for loop in node.loops) else build.memo.get(key)
        if structure is None:
            structure = build.memo[key] = _structure(node)
        for name, attribute in structure.items():
            attributes[name] = attribute
        remap_index_ops(node, "linalg.index", build)


def _nest(op: ir.Operation, maps_attr: ir.Attribute, iterators: ir.Attribute | None) -> Nest | Refusal:
    maps = [map_.value for map_ in maps_attr]
    if any(map_.n_symbols for map_ in maps):
        return Refusal("its indexing maps have symbols")
    count, first_init = maps[0].n_dims, len(maps) - len(op.results)
    accesses: list[Access] = []
    compound: set[int] = set()
    operands: dict[int, Dims] = {}
    for index, (map_, operand) in enumerate(zip(maps, op.operands, strict=True)):
        dims = []
        for expr in map_.results:
            expr = downcast(expr)
            if isinstance(expr, ir.AffineDimExpr):
                dims.append(expr.position)
                continue
            dims.append(count + len(accesses))
            compound |= loops_in(expr)
            is_zero = isinstance(expr, ir.AffineConstantExpr) and expr.value == 0
            accesses.append(Access(f"access {dims[-1]}", fixed=None if is_zero else _COMPOUND, expr=expr))
        if isinstance(operand.type, ir.ShapedType):
            operands[index] = tuple(dims)
    results = [operands[index] for index in range(first_init, len(maps))]
    loops = []
    for loop in range(count):
        accumulates = any(loop not in dims for dims in results)
        reduces = accumulates if iterators is None else "reduction" in str(iterators[loop])
        role = "reduction" if reduces else "parallel"
        loops.append(Loop(role, reduces or accumulates, _COMPOUND if loop in compound else None))
    return Nest([*loops, *accesses], operands, results)


def _structure(node: Node) -> dict[str, ir.Attribute]:
    real = [number for number, loop in enumerate(node.loops) if not isinstance(loop, Access)]
    position = {number: index for index, number in enumerate(real)}
    numbers: Mapping[int, int] = position
    if node.groups is not None:
        numbers = {group.old[0]: position[group.new[0]] for group in node.groups if group.new[0] in position}

    def expression(number: int) -> int | ir.AffineExpr:
        loop = node.loops[number]
        return renumbered(loop.expr, numbers) if isinstance(loop, Access) else position[number]

    maps: list[list[int | ir.AffineExpr]] = [[] for _ in node.op.operands]
    for port in node.inputs:
        maps[port.index] = list(map(expression, port.dims))
    return generic_attributes([node.loops[number].role for number in real], maps)
