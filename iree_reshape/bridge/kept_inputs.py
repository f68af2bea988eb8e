"""Keeps IREE from overwriting an argument or a constant that it left alone before a pass.

IREE updates a tensor in place if the update is its only use, and otherwise updates a copy. So a rewrite that
takes the other uses away, or puts a reshape between them and the update, adds a write that the caller sees:

                                        util.optimization_barrier %cache
%all = concat(%cache[:n], %row)    =>   %new = insert %row into %cache[n]
%new = insert %row into %cache[n]       %all = %new[:n + 1]

The barrier computes nothing. It is a use that IREE does not remove.
"""

from collections.abc import Iterator
from math import inf
from typing import cast

from iree_reshape.bridge.dataflow import ModuleDataflow
from iree_reshape.core.storage import Distance, Flow, Place, WriteKind
from iree_reshape.mlir.bindings import ir
from iree_reshape.ops.families.barriers import add_use, is_unused


class KeptInputs:
    """Made before the pass."""

    def __init__(self, dataflow: ModuleDataflow) -> None:
        self._views: dict[Place, float] = {}
        for input_, _, views in _updates_of_inputs(dataflow):
            self._views[input_] = max(views, self._views.get(input_, 0))

    def restore(self, module: ir.Module) -> int:
        """Returns how many barriers it added."""
        if all(views == inf for views in self._views.values()):
            return 0
        updates = _updates_of_inputs(ModuleDataflow(module))
        exposed = {update: None for input_, update, views in updates if views > self._views.get(input_, inf)}
        return sum(add_use(cast(ir.Value, update.source), update.op) for update in exposed)


def _updates_of_inputs(dataflow: ModuleDataflow) -> Iterator[tuple[Place, Flow, float]]:
    """With the number of views between the destination and the nearest value that has another use.

    Whoever stores to an input wants it overwritten, so those are left out.
    """
    inputs = set(dataflow.inputs)
    stored = {w.destination for w in dataflow.writes if w.kind is WriteKind.STORE} & inputs
    stored |= {w.destination for w in dataflow.writes if w.kind is WriteKind.EXTERNAL}
    written = (w.written for w in dataflow.writes if w.kind in (WriteKind.UPDATE, WriteKind.INSERT))
    for update in (flow for place in written for flow in dataflow.flows_into(place) if flow.tied):
        places = [update.source]
        for place in places:
            places += [x.source for x in dataflow.flows_into(place) if _is_view(x) and x.source not in places]
        if stored.isdisjoint(places) and not inputs.isdisjoint(places):
            shared = (number for number, place in enumerate(places) if _is_shared(dataflow, place))
            views = next(shared, inf)
            yield from ((place, update, views) for place in places if place in inputs)


def _is_view(flow: Flow) -> bool:
    return flow.distance is Distance.VIEW and not flow.tied and not flow.copies


def _is_shared(dataflow: ModuleDataflow, place: Place) -> bool:
    return len({flow.op for flow in dataflow.flows_from(place) if not is_unused(flow.op)}) > 1
