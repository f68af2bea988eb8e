"""Drops the unit dims of private globals.

    util.global private @g : tensor<1x4xf32>        util.global private @g : tensor<4xf32>
    %0 = util.global.load @g                   =>   %0 = expand_shape (util.global.load @g)
    util.global.store %1, @g                        util.global.store (collapse_shape %1), @g

The stages then cancel these reshapes against those of the ops that lose their unit dims.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from iree_reshape.core.refusal import Refusal, Stuck
from iree_reshape.core.storage import OVERWRITTEN, Pins
from iree_reshape.mlir.attributes import groups_attribute, i64_array, optional_attribute
from iree_reshape.mlir.bindings import ir, run_native_pass
from iree_reshape.mlir.types import DYNAMIC, shaped_type
from iree_reshape.mlir.values import name_of, users
from iree_reshape.ops import catalog
from iree_reshape.ops.analysis.globals import count_references, globals_in, is_private
from iree_reshape.ops.building.spelling import apply, before, dynamic_dims
from iree_reshape.ops.families.reshapes import COLLAPSE, EXPAND
from iree_reshape.support.symbols import symbol_name

# Their type says nothing about their contents.
_RETYPABLE = (
    "#flow.parameter.named<",
    "#stream.parameter.named<",
    "#util.uninitialized",
    "#util.byte_pattern<",
)
_CONVOLUTIONS = ("linalg.conv_", "linalg.depthwise_conv_", "linalg.pooling_")


class _Global(NamedTuple):
    op: ir.Operation
    type: ir.RankedTensorType
    accesses: list[ir.Operation]
    """Its loads and stores."""
    refusal: Refusal | None


def fold_global_unit_dims(module: ir.Module, ops: Sequence[ir.Operation], pins: Pins, every: bool) -> int:
    """`ops` are all that may be rewritten. Unless `every`, one that a convolution reads stays."""
    chosen = [each for each in _with_unit_dims(module, ops, pins, every) if not each.refusal]
    for each in chosen:
        kept = [dim for dim, size in enumerate(each.type.shape) if size != 1]
        folded = _keeping(each.type, kept)
        each.op.attributes["type"] = ir.TypeAttr.get(folded)
        if (initial := optional_attribute(each.op, "initial_value")) is not None:
            each.op.attributes["initial_value"] = _reshaped(initial, kept, folded)
        for access in each.accesses:
            if access.name == catalog.GLOBAL_LOAD:
                _expand_loaded(access, kept)
            else:
                with before(access):
                    access.operands[0] = _collapse(access.operands[0], kept)
    return len(chosen)


def stuck_globals(module: ir.Module, ops: Sequence[ir.Operation], pins: Pins, every: bool) -> list[Stuck]:
    return [Stuck(x.op, x.op, x.refusal) for x in _with_unit_dims(module, ops, pins, every) if x.refusal]


def _with_unit_dims(module: ir.Module, ops: Sequence[ir.Operation], pins: Pins, every: bool) -> list[_Global]:
    found = [(op, op.attributes["type"].value) for op in globals_in(module.operation)]
    found = [
        (op, type_) for op, type_ in found if isinstance(type_, ir.RankedTensorType) and 1 in type_.shape
    ]
    if not found:
        return []
    accesses: dict[str, list[ir.Operation]] = defaultdict(list)
    for op in ops:
        if op.name in (catalog.GLOBAL_LOAD, catalog.GLOBAL_STORE):
            accesses[symbol_name(op.attributes["global"])].append(op)
    references = count_references(module)
    judged = []
    for op, type_ in found:
        name = name_of(op)
        own = [access for access in accesses[name] if catalog.module_of(access) == op.parent]
        refusal = _why_kept(op, type_, own)
        if references[name] != len(accesses[name]):
            refusal = refusal or Refusal("something other than a function's load or store refers to it")
        if name in pins.places:
            refusal = refusal or OVERWRITTEN
        if not every and any(map(_feeds_convolution, own)):
            refusal = refusal or Refusal("a convolution reads it, and keeps its unit dims")
        judged.append(_Global(op, type_, own, refusal))
    return judged


def _why_kept(
    op: ir.Operation, type_: ir.RankedTensorType, accesses: Sequence[ir.Operation]
) -> Refusal | None:
    initial = optional_attribute(op, "initial_value")
    if not is_private(op):
        return Refusal("it is not private, so others may rely on its type")
    if type_.encoding is not None:
        return Refusal("its type has an encoding")
    if any(value.type != type_ for access in accesses for value in (*access.operands, *access.results)):
        return Refusal("it is loaded or stored with another type than its own")
    if initial is not None and not _can_reshape(initial, type_):
        return Refusal("the bindings can't give its initial value another shape")
    return None


def _can_reshape(initial: ir.Attribute, type_: ir.RankedTensorType) -> bool:
    if isinstance(initial, ir.DenseResourceElementsAttr):
        return False
    if not isinstance(initial, ir.DenseElementsAttr):
        return str(initial).startswith(_RETYPABLE) and str(initial).endswith(f" : {type_}")
    stated = initial.type.shape
    return len(stated) == type_.rank and all(
        b in (a, DYNAMIC) for a, b in zip(stated, type_.shape, strict=True)
    )


def _feeds_convolution(access: ir.Operation) -> bool:
    return any(user.name.startswith(_CONVOLUTIONS) for x in access.results for user in users(x))


def _keeping(type_: ir.ShapedType, kept: Sequence[int]) -> ir.RankedTensorType:
    return ir.RankedTensorType.get([type_.shape[dim] for dim in kept], type_.element_type)


def _reassociation(rank: int, kept: Sequence[int]) -> dict[str, ir.Attribute]:
    """Each unit dim joins the kept dim before it, or else the first."""
    starts = [0, *kept[1:], rank] if kept else []
    return {"reassociation": groups_attribute([range(start, end) for start, end in pairwise(starts)])}


def _collapse(value: ir.Value, kept: Sequence[int]) -> ir.Value:
    groups = _reassociation(shaped_type(value).rank, kept)
    return apply(COLLAPSE, _keeping(shaped_type(value), kept), value, **groups)


def _expand_loaded(load: ir.Operation, kept: Sequence[int]) -> None:
    type_ = shaped_type(load.result)
    attributes = _reassociation(type_.rank, kept) | {"static_output_shape": i64_array(type_.shape)}
    with before(load):
        loaded = load.clone().operation.result
        loaded.set_type(_keeping(type_, kept))
        load.result.replace_all_uses_with(apply(EXPAND, type_, loaded, *dynamic_dims(loaded), **attributes))
    load.erase()


def _reshaped(initial: ir.Attribute, kept: Sequence[int], folded: ir.Type) -> ir.Attribute:
    if not isinstance(initial, ir.DenseElementsAttr):
        # The bindings have no class for these attributes.
        return ir.Attribute.parse(f"{str(initial).rpartition(' : ')[0]} : {folded}")
    # Nor can they reshape elements of every type, so MLIR's folder does it.
    scratch = ir.Module.create()
    with ir.InsertionPoint(scratch.body):
        collapsed = _collapse(apply(catalog.CONSTANT, initial.type, value=initial), kept)
        apply(catalog.BARRIER, collapsed.type, collapsed)
    run_native_pass("canonicalize", scratch)
    return scratch.body.operations[0].attributes["value"]
