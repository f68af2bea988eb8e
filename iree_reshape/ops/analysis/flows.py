"""How tensors flow through each op, and which buffers it overwrites: the input of `core/storage.py`."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence

from iree_reshape.core.nest import Extents, Kind, Nest
from iree_reshape.core.size import ONE, ZERO, Shape, Size, without_units
from iree_reshape.core.storage import Distance, Flow, Place, WriteKind
from iree_reshape.mlir.attributes import optional_attribute
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.types import shaped_type
from iree_reshape.mlir.values import body_of, defining_op, enclosing, has_uses, last_op
from iree_reshape.ops import catalog
from iree_reshape.ops.analysis.sizes import Sizes
from iree_reshape.ops.families import reshapes
from iree_reshape.ops.families.uniform import is_uniform
from iree_reshape.ops.family import family_of
from iree_reshape.support.symbols import symbol_name

# Each result is the operand of the same number, or may be once IREE has elided a copy.
_VIEWS = (
    *reshapes.KINDS,
    *catalog.MARKERS,
    *(f"hal.tensor.{name}" for name in ("import", "export", "alias", "barrier", "transients")),
    *(f"flow.tensor.{name}" for name in ("clone", "transfer", "barrier")),
    catalog.BARRIER,
)
_BITCASTS = ("flow.tensor.bitcast", "iree_tensor_ext.bitcast", "tensor.bitcast")
# Likewise, with the elements in other places.
_PACKS = ("linalg.pack", "linalg.unpack")
_MOVED_VIEWS = (*_BITCASTS, "flow.tensor.slice", *_PACKS)
# The operand that each updates in place.
_INSERTS = {"tensor.insert_slice": 1, "tensor.insert": 1, "flow.tensor.update": 0, "flow.tensor.store": 1}
BETWEEN_BLOCKS = (catalog.GLOBAL, catalog.ALIAS, *catalog.RETURNS, *catalog.CALLS, "scf.", "cf.")
"""The ops that `flows_between_blocks` may have something to say about."""
_ELEMENTWISE = ("arith.", "math.", "complex.")

Functions = Mapping[str, Sequence[ir.Operation]]
Store = tuple[Flow, Place, WriteKind]
"""A flow into a place of its own, and the destination that this place overwrites."""


def updated_operands(op: ir.Operation) -> list[tuple[int, int, WriteKind]]:
    """The operand and the result that share a buffer, for each result that `op` computes in place."""
    name, operands = op.name, op.operands
    if name in _INSERTS:
        tied = [(_INSERTS[name], 0)]
    elif name.startswith(("linalg.", "iree_linalg_ext.")) and name not in _MOVED_VIEWS:
        results = len(op.results)
        tied = [(len(operands) - results + x, x) for x in range(results)] if results <= len(operands) else []
    elif name.startswith((catalog.DISPATCHES, *catalog.CALLS)) and "tied_operands" in op.attributes:
        workload = op.attributes["operandSegmentSizes"][0] if name not in catalog.CALLS else 0
        listed = enumerate(entry.value for entry in op.attributes["tied_operands"])
        tied = [(workload + operand, result) for result, operand in listed if operand >= 0]
    else:
        return []
    kind = WriteKind.INSERT if name in _INSERTS else WriteKind.UPDATE
    # IREE makes a new buffer for an empty or a fill, and for a destination that a linalg op does not read.
    return [
        (operand, result, kind)
        for operand, result in tied
        if not is_uniform(defining_op(operands[operand])) and _reads(op, operand)
    ]


def flows_through(op: ir.Operation, sizes: Sizes) -> list[Flow]:
    """From the operands of an op to its results."""
    name, operands, results = op.name, list(op.operands), list(op.results)
    if name.startswith(_VIEWS + _MOVED_VIEWS):
        same = name not in _MOVED_VIEWS or (name in _BITCASTS and _same_width(operands[0], results[0], sizes))
        pairs = zip(operands, results, strict=False)
        return [Flow(op, a, b, Distance.VIEW, same, copies=name in _PACKS) for a, b in pairs]
    if name == catalog.EXTRACT:
        return _captured(op)
    tied = {(operand, result) for operand, result, _ in updated_operands(op)}
    family = (
        family_of(name) if all(sizes.element(x) for x in (*operands, *results) if _is_shaped(x)) else None
    )
    nest = family.describe(op, sizes) if family and results else None
    flows = []
    for number, source in enumerate(operands):
        for place, target in enumerate(results):
            if (number, place) in tied:
                flows.append(Flow(op, source, target, Distance.VIEW, tied=True))
            elif _is_shaped(source) and _is_shaped(target) and _reads(op, number):
                flow = Flow(op, source, target, Distance.FUSED, keeps_index=name.startswith(_ELEMENTWISE))
                if isinstance(nest, Nest):
                    flows += _described(flow, nest, number, place, sizes)
                else:
                    flows.append(flow)
    return flows


def flows_between_blocks(op: ir.Operation, functions: Functions) -> Iterator[Flow | Store]:
    """Through calls, branches, loops and globals, and into buffers that belong to someone else."""
    name = op.name
    if name == catalog.GLOBAL_LOAD:
        yield Flow(op, symbol_name(op.attributes["global"]), op.result, Distance.VIEW)
    elif name == catalog.GLOBAL_STORE:
        yield from _carried(op, 0, symbol_name(op.attributes["global"]))
    elif name == catalog.ALIAS:
        storage = sum(list(op.attributes["operandSegmentSizes"])[:2])
        yield _store(op, 0, op.operands[storage], WriteKind.EXTERNAL)
    elif name in catalog.RETURNS:
        yield from _output_arguments(op)
    elif name in catalog.CALLS:
        for callee in functions.get(symbol_name(op.attributes["callee"]), ()):
            yield from _passed(op, op.operands, body_of(callee).arguments)
            for block in callee.regions[0].blocks:
                if (last := last_op(block)).name in catalog.RETURNS:
                    yield from _passed(last, last.operands, op.results)
    elif name.startswith("scf."):
        yield from _structured_control_flow(op)
    elif name.startswith("cf.") and len(op.successors):
        yield from _branch(op)


def _branch(op: ir.Operation) -> Iterator[Flow | Store]:
    """A branch to its own block or an earlier one closes a loop."""
    blocks = list(op.block.region.blocks)
    targets = [(block, argument) for block in op.successors for argument in block.arguments]
    for number, (block, argument) in enumerate(targets, start=len(op.operands) - len(targets)):
        if blocks.index(block) <= blocks.index(op.block):
            yield from _carried(op, number, argument)
        else:
            yield from _passed(op, [op.operands[number]], [argument])


def _structured_control_flow(op: ir.Operation) -> Iterator[Flow | Store]:
    """The values that a loop carries are the last of its operands, of its arguments and of each yield."""
    operands = list(op.operands)
    if len(op.regions):
        arguments = list(body_of(op).arguments) if len(op.regions[0].blocks) else []
        yield from _passed(op, operands[::-1], arguments[::-1])
        return
    parent = op.parent
    assert parent is not None
    yield from _passed(op, operands[::-1], list(parent.results)[::-1])
    if op.name == "scf.condition":
        yield from _passed(op, operands[1:], parent.regions[1].blocks[0].arguments)
    elif parent.name in catalog.LOOPS:
        arguments = list(body_of(parent).arguments)
        for number, argument in enumerate(arguments[len(arguments) - len(operands) :]):
            yield from _carried(op, number, argument)


def _output_arguments(return_: ir.Operation) -> Iterator[Store]:
    function = return_.parent
    assert function is not None
    for number, attributes in enumerate(optional_attribute(function, "arg_attrs") or ()):
        if "iree.abi.output" in attributes and attributes["iree.abi.output"].value < len(return_.operands):
            argument = body_of(function).arguments[number]
            yield _store(return_, attributes["iree.abi.output"].value, argument, WriteKind.EXTERNAL)


def _passed(op: ir.Operation, sources: Iterable[ir.Value], targets: Iterable[ir.Value]) -> Iterator[Flow]:
    return (Flow(op, a, b, Distance.VIEW) for a, b in zip(sources, targets, strict=False) if a.type == b.type)


def _store(op: ir.Operation, number: int, destination: Place, kind: WriteKind) -> Store:
    return Flow(op, op.operands[number], (op, number), Distance.VIEW), destination, kind


def _carried(op: ir.Operation, number: int, destination: Place) -> Iterator[Flow | Store]:
    """The value may be computed into its destination's buffer, or take that buffer's place."""
    if _is_shaped(op.operands[number]):
        yield _store(op, number, destination, WriteKind.STORE)
        yield Flow(op, op.operands[number], destination, Distance.PIECE)


def _captured(extract: ir.Operation) -> list[Flow]:
    """An extract in a body feeds the op that has the body."""
    user = enclosing(extract.parent, ("linalg.", "iree_linalg_ext.", "tensor."))
    results = [] if user is None else list(user.results)
    return [Flow(user, extract.operands[0], result, Distance.FUSED, keeps_index=False) for result in results]


def _described(flow: Flow, nest: Nest, operand: int, result: int, sizes: Sizes) -> list[Flow]:
    kind, dims = nest.traits.kind, nest.operands[operand]
    source, target = flow.op.operands[operand], flow.op.results[result]
    copies = nest.traits.copies or kind in (Kind.INSERT, Kind.CONCAT, Kind.PAD)
    flow = flow._replace(copies=copies, is_dynamic=not shaped_type(target).has_static_shape)
    if kind in (Kind.SLICE, Kind.INSERT):
        if operand:
            return []
        whole, part = (source, target) if kind is Kind.SLICE else (flow.op.operands[1], source)
        window = _window(whole, [(loop.low, loop.stride) for loop in nest.loops], part, sizes)
        if kind is Kind.SLICE:
            return [flow._replace(distance=Distance.VIEW, keeps_index=True, takes=window)]
        return [flow._replace(distance=Distance.PIECE, keeps_index=True, puts=window)]
    if kind is Kind.CONCAT:
        dim = flow.op.attributes["dim"].value
        start = sizes.sum(sizes.shape(piece)[dim] for piece in list(flow.op.operands)[:operand])
        window = _window(target, [(start if x == dim else ZERO, ONE) for x in dims], source, sizes)
        return [flow._replace(distance=Distance.PIECE, keeps_index=True, puts=window)]
    joins_a_root = kind in (Kind.LINALG, Kind.PAD, Kind.GATHER, Kind.MAP_STORE)
    if not joins_a_root or any(loop.reduction for loop in nest.loops):
        return [flow._replace(distance=Distance.ROOT)]
    shape = dict(zip(dims, _typed_shape(source), strict=True))
    shape |= dict(zip(nest.results[result], _typed_shape(target), strict=True))
    moving = [[loop for loop in each if shape[loop] != ONE] for each in (dims, nest.results[result])]
    same = moving[0] == moving[1] and all(nest.loops[loop].extents is Extents.EQUAL for loop in dims)
    # A rewrite may fold a copy away, which leaves a view.
    is_copy = nest.traits.copies and set(moving[0]) == set(moving[1])
    return [flow._replace(distance=Distance.VIEW if is_copy else Distance.FUSED, keeps_index=same)]


def _window(whole: ir.Value, steps: Sequence[tuple[Size, Size]], part: ir.Value, sizes: Sizes) -> Hashable:
    """Equal for a slice and an insert that touch the same elements. `steps` has each offset and stride."""
    inner, lengths = (
        sizes.facts.resolve_shape(shape) for shape in (sizes.shape(whole)[1:], sizes.shape(part))
    )
    return inner, tuple(steps), without_units(lengths)


def _typed_shape(tensor: ir.Value) -> Shape:
    return tuple(map(Size, shaped_type(tensor).shape))


def _same_width(first: ir.Value, second: ir.Value, sizes: Sizes) -> bool:
    one, other = sizes.element(first), sizes.element(second)
    return bool(one and other and one.bits == other.bits)


def _is_shaped(value: ir.Value) -> bool:
    return isinstance(value.type, ir.ShapedType)


def _reads(op: ir.Operation, operand: int) -> bool:
    """A linalg op reads an operand only if its body does."""
    if not op.name.startswith("linalg.") or not len(op.regions):
        return True
    arguments = body_of(op).arguments
    return operand < len(arguments) and has_uses(arguments[operand])
