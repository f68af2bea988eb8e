"""A whole module's tensor dataflow, for the storage analysis. Ops are looked at only as it asks."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from iree_reshape.core.storage import Flow, Place, Write
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.values import body_of, defining_op, name_of, ops_in, reachable_blocks, users
from iree_reshape.ops import catalog
from iree_reshape.ops.analysis.flows import (
    BETWEEN_BLOCKS,
    flows_between_blocks,
    flows_through,
    updated_operands,
)
from iree_reshape.ops.analysis.globals import is_private
from iree_reshape.ops.analysis.sizes import Sizes
from iree_reshape.support.errors import OpFailure
from iree_reshape.support.symbols import symbol_name


class ModuleDataflow:
    def __init__(self, module: ir.Module, memo: dict[object, object] | None = None) -> None:
        self.writes: list[Write] = []
        self._sizes = Sizes({}, memo)
        self._positions: dict[ir.Operation, int] = {}
        self._from: dict[Place, list[Flow]] = defaultdict(list)
        self._into: dict[Place, list[Flow]] = defaultdict(list)
        self._through = cache(self._read_flows)

        bodies = {function: _named_ops(function) for function in _functions_in(module.operation)}
        by_name: dict[str, list[ir.Operation]] = defaultdict(list)
        for function in bodies:
            if function.name != catalog.INITIALIZER and bodies[function]:
                by_name[name_of(function)].append(function)
        public = (function for each in by_name.values() for function in each if not is_private(function))
        self.inputs: list[Place] = [argument for each in public for argument in body_of(each).arguments]
        loads = (op for ops in bodies.values() for op, name in ops if name == catalog.GLOBAL_LOAD)
        self.inputs += [symbol_name(load.attributes["global"]) for load in loads]
        for ops in bodies.values():
            is_ordered = not any(name in catalog.CALLS for _, name in ops)
            for position, (op, name) in enumerate(ops):
                self._positions[op] = position if is_ordered else -1
                self._read_writes(op, name, by_name)

    def flows_from(self, place: Place) -> list[Flow]:
        ops = dict.fromkeys(users(place) if isinstance(place, ir.Value) else ())
        return self._from[place] + [flow for op in ops for flow in self._through(op) if flow.source == place]

    def flows_into(self, place: Place) -> list[Flow]:
        op = defining_op(place) if isinstance(place, ir.Value) else None
        return self._into[place] + [
            flow for flow in (self._through(op) if op else ()) if flow.target == place
        ]

    def inputs_of(self, place: Place) -> Iterable[Place]:
        op = defining_op(place) if isinstance(place, ir.Value) else None
        return [*(flow.source for flow in self._into[place]), *(op.operands if op else ())]

    def _read_flows(self, op: ir.Operation) -> list[Flow]:
        try:
            flows = flows_through(op, self._sizes)
        except Exception as error:
            raise OpFailure(op) from error
        return [flow._replace(position=self._positions.get(flow.op, -1)) for flow in flows]

    def _read_writes(self, op: ir.Operation, name: str, functions: dict[str, list[ir.Operation]]) -> None:
        for operand, result, kind in updated_operands(op):
            self.writes.append(Write(op.operands[operand], op.results[result], kind, self._positions[op]))
        for flow in flows_between_blocks(op, functions) if name.startswith(BETWEEN_BLOCKS) else ():
            if not isinstance(flow, Flow):
                flow, destination, kind = flow
                self.writes.append(Write(destination, flow.target, kind))
            self._from[flow.source].append(flow)
            self._into[flow.target].append(flow)


def _functions_in(module: ir.Operation) -> list[ir.Operation]:
    """Modules may nest deeper than Python recurses."""
    ops = [module]
    for op in ops:
        ops += ops_in(body_of(op)) if op.name == catalog.MODULE else ()
    return [op for op in ops if op.name in catalog.FUNCTIONS]


def _named_ops(container: ir.Operation) -> list[tuple[ir.Operation, str]]:
    """In program order, with the ops of nested containers in their place."""
    ops = []
    for block in (block for region in container.regions for block in reachable_blocks(region)):
        for op in ops_in(block):
            ops.append((op, name := op.name))
            if name.startswith(catalog.CONTAINERS):
                ops += _named_ops(op)
    return ops
