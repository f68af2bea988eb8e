"""linalg.generic and the named linalg ops."""

from dataclasses import replace
from typing import NamedTuple

from iree_reshape.core.contraction import Contraction, find_contraction
from iree_reshape.core.expr import loops_in
from iree_reshape.core.graph import Node
from iree_reshape.core.nest import Dims, Inspection, Kind, Loop, Nest, Traits
from iree_reshape.core.refusal import UNDESCRIBED, Refusal
from iree_reshape.core.size import ZERO
from iree_reshape.mlir.attributes import attributes_of, i64_array, segment_sizes, set_attributes
from iree_reshape.mlir.bindings import ir, linalg_indexing_maps
from iree_reshape.mlir.types import shaped_type
from iree_reshape.mlir.values import body_of
from iree_reshape.ops.analysis.sizes import Sizes
from iree_reshape.ops.building.builder import Builder
from iree_reshape.ops.building.expressions import remap_index_ops
from iree_reshape.ops.catalog import GENERIC, LINALG_INDEX
from iree_reshape.ops.families.generic import BATCH_MMT4D, MMT4D, structure
from iree_reshape.ops.families.linalg_body import inspect_body, is_cheap, multiply_adds, yields_its_input
from iree_reshape.ops.family import ANY_NAMED_LINALG_OP, OpFamily, register_op
from iree_reshape.ops.maps import read_map

TRANSPOSE = "linalg.transpose"
_MATMULS = tuple(
    f"linalg.{name}" for name in ("contract", "matmul", "batch_matmul", "matvec", "vecmat", "batch_matvec")
)
_COMPOUND = Refusal("that loop is part of a compound index, as in a convolution")
_PACKED = Refusal("it is an mmt4d, which back ends match by name")
_MEMOIZED = "linalg.memoized_indexing_maps"
_NAMED_ATTRIBUTES = frozenset(
    {"indexing_maps", "permutation", "dimensions", "strides", "dilations", "cast", "kind", "fun"}
)


@register_op(ANY_NAMED_LINALG_OP)
class Named(OpFamily):
    optional_attributes = _NAMED_ATTRIBUTES | {"operandSegmentSizes"}
    reads_sizes = False

    def describe(self, op: ir.Operation, sizes: Sizes) -> Nest | Refusal:
        maps = linalg_indexing_maps(op)
        if maps is None or not len(op.regions):
            return UNDESCRIBED
        nest = _read_loops(op, maps, len(op.results))
        if isinstance(nest, Refusal):
            return nest
        copies, _, adds = _body_traits(op, _form(op, nest), sizes)
        if op.name in (MMT4D, BATCH_MMT4D):
            loops = [loop._replace(fixed=_PACKED) for loop in nest.loops]
            return replace(
                nest, loops=loops, traits=Traits(Kind.LINALG, True, multiply_adds=adds, packed=True)
            )
        has_maps = op.name in (TRANSPOSE, *_MATMULS)
        return replace(nest, traits=Traits(Kind.LINALG, True, has_maps, copies, False, adds, sliceable=True))

    def inspect(self, op: ir.Operation) -> Inspection:
        return inspect_body(body_of(op))

    def rebuild(self, node: Node, build: Builder) -> ir.Operation | None:
        op = node.op
        remap_index_ops(node, LINALG_INDEX, build)
        if node.loops == node.nest.loops and all(x.dims == node.nest.operands[x.number] for x in node.inputs):
            return None
        if op.name == TRANSPOSE and len(node.inputs[0].dims) == len(node.results[0].dims) > 0:
            op.attributes["permutation"] = i64_array(map(node.inputs[0].dims.index, node.results[0].dims))
            return None
        if _takes_maps(node):
            op.attributes["indexing_maps"] = _structure(node, build)["indexing_maps"]
            _forget_memoized_maps(op)
            return None
        kept = {
            name: attribute
            for name, attribute in attributes_of(op).items()
            if name not in _NAMED_ATTRIBUTES and not name.startswith("linalg.")
        }
        inits = len(node.results)
        attributes = kept | segment_sizes(len(op.operands) - inits, inits) | _structure(node, build)
        generic = build.create(GENERIC, op.results.types, op.operands, attributes, regions=1)
        body = body_of(op)
        # Older releases give linalg.map no argument for its output.
        for init in list(op.operands)[len(body.arguments) :]:
            body.add_argument(shaped_type(init).element_type, op.location)
        body.append_to(generic.regions[0])
        return generic


@register_op(GENERIC)
class Generic(OpFamily):
    own_attributes = frozenset({"indexing_maps", "iterator_types", "operandSegmentSizes"})
    optional_attributes = frozenset({"doc", "library_call"})
    reads_sizes = False

    def describe(self, op: ir.Operation, sizes: Sizes) -> Nest | Refusal:
        """Models repeat their layers, so generics that look alike share one description."""
        attributes, memo = op.attributes, sizes.memo
        maps = attributes["indexing_maps"]
        key = maps, attributes["iterator_types"], len(op.results)
        form = memo.get(key)
        if form is None:
            nest = _read_loops(op, maps, len(op.results))
            if isinstance(nest, Refusal):
                return nest
            form = _form(op, nest)
            # Maps don't tell a scalar from a tensor of rank 0.
            if all(len(map_.value.results) for map_ in maps):
                memo[key] = form
        body = _body_traits(op, form, sizes)
        if body not in form.with_traits:
            form.with_traits[body] = replace(
                form.nest, traits=Traits(Kind.LINALG, False, True, *body, sliceable=True)
            )
        return form.with_traits[body]

    def inspect(self, op: ir.Operation) -> Inspection:
        return inspect_body(body_of(op))

    def rebuild(self, node: Node, build: Builder) -> None:
        set_attributes(node.op, _structure(node, build))
        _forget_memoized_maps(node.op)
        remap_index_ops(node, LINALG_INDEX, build)


def infer_contraction(op: ir.Operation | ir.OpView) -> Contraction | None:
    """The roles of `op`'s loops, or None if it is no contraction.

    A contraction is a linalg op that adds the product of its two inputs to its one result, with casts
    and negations allowed. A convolution is none: its maps hold compound expressions.
    """
    op = op.operation
    maps = linalg_indexing_maps(op) if op.name.startswith("linalg.") and len(op.operands) == 3 else None
    if maps is None or not multiply_adds(body_of(op)):
        return None
    nest = _read_loops(op, maps, inits=1)
    if isinstance(nest, Refusal):
        return None
    static = {
        loop: size
        for number, dims in nest.operands.items()
        for loop, size in zip(dims, shaped_type(op.operands[number]).shape, strict=True)
        if size >= 0
    }
    nest = replace(nest, traits=Traits(Kind.LINALG, multiply_adds=True))
    return find_contraction(nest, [static.get(loop) for loop in range(len(nest.loops))])


def _forget_memoized_maps(op: ir.Operation) -> None:
    """A named op trusts them, and IREE may give a generic a name again."""
    if _MEMOIZED in op.attributes:
        del op.attributes[_MEMOIZED]


def _takes_maps(node: Node) -> bool:
    """A matmul keeps its name if only the last two dims of its inputs were swapped."""
    if node.op.name not in _MATMULS[:3] or node.loops != node.nest.loops:
        return False
    batch_stays = all(x.dims[:-2] == node.nest.operands[x.number][:-2] for x in node.inputs)
    return batch_stays and node.results[0].dims == node.nest.results[0]


def _read_loops(op: ir.Operation, maps_attribute: ir.ArrayAttr, inits: int) -> Nest | Refusal:
    maps = [map_.value for map_ in maps_attribute]
    if any(map_.n_symbols for map_ in maps):
        return Refusal("its indexing maps have symbols")
    count = maps[0].n_dims
    pseudo_loops: list[Loop] = []
    compound: set[int] = set()
    operands: dict[int, Dims] = {}
    for number, (map_, operand) in enumerate(zip(maps, op.operands, strict=True)):
        dims = []
        for index in read_map(map_):
            dims.append(index if isinstance(index, int) else count + len(pseudo_loops))
            if not isinstance(index, int):
                compound.update(loops_in(index))
                fixed = None if index == ZERO else _COMPOUND
                pseudo_loops.append(Loop(f"access {dims[-1]}", fixed=fixed, access=index))
        if isinstance(operand.type, ir.ShapedType):
            operands[number] = tuple(dims)
    results = [operands[number] for number in range(len(maps) - inits, len(maps))]
    iterators = op.attributes["iterator_types"] if op.name == GENERIC else None
    loops = []
    for loop in range(count):
        accumulates = any(loop not in dims for dims in results)
        reduces = accumulates if iterators is None else "reduction" in str(iterators[loop])
        role = "reduction" if reduces else "parallel"
        loops.append(Loop(role, reduces or accumulates, _COMPOUND if loop in compound else None))
    return Nest([*loops, *pseudo_loops], operands, results)


class _Form(NamedTuple):
    """What an op's maps say about the body that it may have."""

    nest: Nest
    reduces: bool
    largest_inputs: list[int]
    """The operands of the highest rank, less the inits."""
    with_traits: dict[tuple[bool, bool, bool], Nest]


def _form(op: ir.Operation, nest: Nest) -> _Form:
    ranks = {n: len(dims) for n, dims in nest.operands.items() if n < len(op.operands) - len(nest.results)}
    largest = [number for number, rank in ranks.items() if rank == max(ranks.values())]
    return _Form(nest, any(loop.reduction for loop in nest.loops), largest, {})


def _body_traits(op: ir.Operation, form: _Form, sizes: Sizes) -> tuple[bool, bool, bool]:
    """Whether it copies, widens and multiply-adds. The body is looked at only where the rest fits."""
    operands = op.operands
    count = len(operands)
    if form.reduces or not form.largest_inputs:
        return False, False, count == 3 and multiply_adds(body_of(op))
    result = sizes.element(operands[count - len(form.nest.results)])
    for number in form.largest_inputs:
        element = sizes.element(operands[number])
        if not (element and result and 0 < element.bits < result.bits):
            return count == 2 and element == result and yields_its_input(body_of(op)), False, False
    return False, is_cheap(body_of(op)), False


def _structure(node: Node, build: Builder) -> dict[str, ir.Attribute]:
    dims = {operand.number: operand.dims for operand in node.inputs}
    return structure(node.loops, [dims.get(number, ()) for number in range(len(node.op.operands))], build)
