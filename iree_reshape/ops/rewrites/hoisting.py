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
from itertools import count
from typing import NamedTuple

from iree_reshape.core.refusal import Handle, Refusal, Stuck
from iree_reshape.mlir.attributes import is_resource, optional_attribute
from iree_reshape.mlir.bindings import ir, nested_ops
from iree_reshape.mlir.packages import HAS_IREE
from iree_reshape.mlir.values import body_of, create
from iree_reshape.ops import catalog
from iree_reshape.ops.analysis.constant_globals import module_of
from iree_reshape.ops.analysis.layout_chains import (
    Chain,
    chain_from,
    clone_chain,
    fold_chain,
    reshapes_of,
    signature,
)
from iree_reshape.ops.analysis.weights import FLOW_CONSTANT, Weights
from iree_reshape.ops.rewrites.globals import count_references
from iree_reshape.support.symbols import symbol_name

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
            reference = ir.FlatSymbolRefAttr.get(holder.attributes["sym_name"].value)
            name, attributes = catalog.GLOBAL_LOAD, {"global": reference, "is_immutable": ir.UnitAttr.get()}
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
    op.result.replace_all_uses_with(create(name, op, attributes, op.result.type).result)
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
    values = [*(load.result for load in weight.sources), *(store.operands[0] for store in weight.stores)]
    if initial is None:
        is_set_once = len(weight.stores) == 1 and catalog.in_initializer(weight.stores[0])
    else:
        is_set_once = not weight.stores and (is_dense(initial) or str(initial).startswith("#flow.parameter."))
    is_known = references[symbol_name(weight.global_.attributes["sym_name"])] == len(values)
    return None if is_set_once and is_known and all(x.type == type_ for x in values) else _NOT_SET_ONCE


def is_dense(value: ir.Attribute) -> bool:
    return isinstance(value, ir.DenseElementsAttr) or is_resource(value)


def symbol_names(module: ir.Module) -> set[str]:
    symbols = (op for op in nested_ops(module.operation) if "sym_name" in op.attributes)
    return {symbol_name(op.attributes["sym_name"]) for op in symbols}


def first_function(module: ir.Operation) -> ir.Operation:
    return next(op.operation for op in body_of(module).operations if op.operation.name in catalog.FUNCTIONS)


def new_names(module: ir.Module) -> Iterator[str]:
    taken = symbol_names(module)
    yield from (name for name in (f"__weight_{number}" for number in count()) if name not in taken)


def new_global(source: ir.Operation, name: str) -> ir.Operation:
    """Behind the devices, and before any initializer that could call the function."""
    module = module_of(source)
    assert module is not None
    attributes = {"sym_name": ir.StringAttr.get(name), "sym_visibility": ir.StringAttr.get("private")}
    return create(catalog.GLOBAL, first_function(module), attributes, location=source.location)


def new_initializer(global_: ir.Operation) -> ir.Operation:
    """An empty one, right behind the global. Returns its terminator."""
    signature_ = {"function_type": ir.TypeAttr.get(ir.Type.parse("() -> ()"))}
    initializer = create(catalog.INITIALIZER, global_, signature_, regions=1)
    global_.move_before(initializer)
    body = ir.Block.create_at_start(initializer.regions[0])
    return ir.Operation.create("util.return", loc=global_.location, ip=ir.InsertionPoint(body))


def _initialize(global_: ir.Operation, value: ir.Attribute, chain: Chain) -> None:
    """The weight as it was stored is then needed only while the initializer runs."""
    if "initial_value" in global_.attributes:
        del global_.attributes["initial_value"]
    end = new_initializer(global_)
    name = catalog.CONSTANT if is_dense(value) else FLOW_CONSTANT
    source = create(name, end, {"value": value}, chain[0].operands[0].type)
    reference = ir.FlatSymbolRefAttr.get(global_.attributes["sym_name"].value)
    create(
        catalog.GLOBAL_STORE, end, {"global": reference}, operands=[clone_chain(chain, source.result, end)]
    )
