"""Lays each weight out once, when the module is loaded. IREE does that only during global optimization.

                                         util.initializer {
                                           %w = flow.tensor.constant #flow.parameter.named<"w">
    %w = flow.tensor.constant ...          util.global.store (linalg.pack %w), @w_packed
    %p = linalg.pack %w             =>   }
                                         %p = util.global.load @w_packed

That must not add to the memory that is held, so a weight that is read in two layouts stays as it is.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from iree_reshape.core.refusal import Handle, Refusal, Stuck
from iree_reshape.mlir.attributes import optional_attribute
from iree_reshape.mlir.bindings import ir, nested_ops
from iree_reshape.mlir.packages import HAS_IREE
from iree_reshape.mlir.values import name_of
from iree_reshape.ops import catalog
from iree_reshape.ops.analysis.globals import count_references
from iree_reshape.ops.analysis.layout_chains import (
    Chain,
    chain_from,
    clone_chain,
    fold_chain,
    reshapes_of,
    signature,
)
from iree_reshape.ops.analysis.weights import Weights, is_stored
from iree_reshape.ops.building.globals import load_attributes, new_global, new_initializer, new_names, store
from iree_reshape.ops.building.spelling import apply, before

_TWO_LAYOUTS = Refusal("its weight is also read in another layout, and keeping both would take more memory")
_NOT_SET_ONCE = Refusal("its weight is a global that is not just set once and then loaded")


class _LaidOut(NamedTuple):
    """A weight that some function lays out."""

    sources: list[ir.Operation]
    """The constants or the loads that give it."""
    chains: list[Chain]
    """One for each of their uses."""
    global_: ir.Operation | None
    stores: list[ir.Operation]
    refusal: Refusal | None


def hoist_layouts(module: ir.Module, pinned: Mapping[Handle, Refusal]) -> list[ir.Value]:
    """Returns the values that have lost their uses."""
    names, unused = new_names(module), []
    for sources, chains, global_, stores, refusal in _find(module, pinned):
        if refusal:
            continue
        chain, type_ = chains[0], chains[0][-1].result.type
        value = optional_attribute(global_, "initial_value") if global_ else sources[0].attributes["value"]
        folded = None if value is None else fold_chain(value, chain)
        if folded is None and not HAS_IREE:
            continue  # Stock MLIR has no initializers.
        if folded is not None and not global_:
            name, attributes = catalog.CONSTANT, {"value": folded}
        else:
            holder = global_ or new_global(sources[0], next(names))
            holder.attributes["type"] = ir.TypeAttr.get(type_)
            if folded is not None:
                holder.attributes["initial_value"] = folded
            elif value is not None:
                _initialize(holder, value, chain)
            else:
                stores[0].operands[0] = clone_chain(chain, stores[0].operands[0], stores[0])
            name, attributes = catalog.GLOBAL_LOAD, load_attributes(holder)
        for *_, end in chains:
            unused += _replace(end, name, attributes)
        unused += [source.result for source in sources]
    return unused


def _replace(op: ir.Operation, name: str, attributes: Mapping[str, ir.Attribute]) -> list[ir.Value]:
    """Returns the values that have lost their uses. A splat also takes in its reshapes, as in every pass."""
    unused, value = [op.result], attributes.get("value")
    if isinstance(value, ir.DenseElementsAttr) and value.is_splat:
        for reshape in reshapes_of(op.result):
            splat = ir.DenseElementsAttr.get_splat(reshape.result.type, value.get_splat_value())
            unused += _replace(reshape, name, {"value": splat})
    with before(op):
        op.result.replace_all_uses_with(apply(name, op.result.type, **attributes))
    return unused


def unhoisted_layouts(module: ir.Module, pinned: Mapping[Handle, Refusal]) -> Iterator[Stuck]:
    for weight in _find(module, pinned):
        ends = (chain[-1] for chain in weight.chains if chain and not catalog.in_initializer(chain[-1]))
        yield from (Stuck(end, end, weight.refusal) for end in ends if weight.refusal)


def _find(module: ir.Module, pinned: Mapping[Handle, Refusal]) -> list[_LaidOut]:
    weights, found = Weights(module), []
    for key, sources in weights.sources().items():
        chains = [chain_from(use) for source in sources for use in source.result.uses]
        if any(chain and not catalog.in_initializer(chain[0]) for chain in chains):
            refusal = _TWO_LAYOUTS if len(set(map(signature, chains))) > 1 else None
            refusal = next((pinned[op] for chain in chains for op in chain if op in pinned), refusal)
            found.append(
                _LaidOut(sources, chains, key if isinstance(key, ir.Operation) else None, [], refusal)
            )
    if not any(weight.global_ for weight in found):
        return found
    stores, references = defaultdict(list), count_references(module)
    for op in nested_ops(module.operation):
        if op.name == catalog.GLOBAL_STORE:
            stores[weights.global_of(op)].append(op)
    found = [weight._replace(stores=stores[weight.global_]) if weight.global_ else weight for weight in found]
    return [
        weight._replace(refusal=weight.refusal or _why_not_retyped(weight, references)) for weight in found
    ]


def _why_not_retyped(weight: _LaidOut, references: Mapping[str, int]) -> Refusal | None:
    if weight.global_ is None:
        return None
    type_, initial = (
        weight.global_.attributes["type"].value,
        optional_attribute(weight.global_, "initial_value"),
    )
    values = [*(load.result for load in weight.sources), *(op.operands[0] for op in weight.stores)]
    if initial is None:
        is_set_once = len(weight.stores) == 1 and catalog.in_initializer(weight.stores[0])
    else:
        is_set_once = not weight.stores and is_stored(initial)
    is_known = references[name_of(weight.global_)] == len(values)
    return None if is_set_once and is_known and all(x.type == type_ for x in values) else _NOT_SET_ONCE


def _initialize(global_: ir.Operation, value: ir.Attribute, chain: Chain) -> None:
    """The weight as it was stored is then needed only while the initializer runs."""
    if "initial_value" in global_.attributes:
        del global_.attributes["initial_value"]
    end, source = new_initializer(global_, value, chain[0].operands[0].type)
    store(clone_chain(chain, source, end), global_, end)
