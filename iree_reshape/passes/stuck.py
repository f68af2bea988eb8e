"""Finds the reshapes that stayed between two ops, and the op to blame for each."""

from collections.abc import Callable, Iterable, Iterator

from iree_reshape.bindings import ir
from iree_reshape.bridge.blame import Stuck
from iree_reshape.bridge.reshapes import COLLAPSE, EXPAND, KINDS
from iree_reshape.bridge.types import defining_op
from iree_reshape.core.graph import Graph, Port, Via
from iree_reshape.core.policy import Policy
from iree_reshape.core.refusal import Refusal
from iree_reshape.core.splitting import Splitter, first_offers

# A reshape that has reached one of these is out of the way: no op is left to fuse with.
_BOUNDARIES = (
    "arith.constant",
    "func.return",
    "util.return",
    "util.global.",
    "hal.",
    "flow.tensor.constant",
    "flow.tensor.tie_shape",
    "iree_tensor_ext.compute_barrier.",
)
_UNDESCRIBED = Refusal("no rule describes it")
_OUTSIDE = Refusal("it is in another block, and a reshape never leaves its own")
_ONLY_UNITS = Refusal("it only adds or removes unit dims, which are not spread; fold-unit-dims removes them")


def walled_reshapes(graph: Graph) -> Iterator[Stuck]:
    """The reshapes that can't move at all."""
    return (
        Stuck(op, op, why) for op, why in graph.walls.items() if KINDS.get(op.name, Via.CAST) is not Via.CAST
    )


def stuck_splits(graph: Graph, policy: Policy) -> Iterator[Stuck]:
    """Why each expand went no higher, and each collapse no lower."""
    yield from walled_reshapes(graph)
    splitter = Splitter(graph, policy)
    for port in graph.ports():
        offers = first_offers(port)
        for offer in offers:
            reshape = reshape_at(port, EXPAND if offer.up else COLLAPSE)
            node = port.source.node if offer.up else port.node
            blocker = defining_op(port.source.value) if offer.up else port.op
            if blocker is None or blocker.name.startswith(_BOUNDARIES):
                continue
            verdict = splitter.judge(node, offer) if node else _why_wall(graph, blocker, reshape)
            if isinstance(verdict, Refusal):
                yield Stuck(reshape, blocker, verdict)
        if not offers and is_between_nodes(port):
            yield Stuck(reshape_at(port), reshape_at(port), _ONLY_UNITS)


def stuck_between_nodes(
    graph: Graph, why: Callable[[Port], Iterable[tuple[ir.Operation, Refusal]]]
) -> Iterator[Stuck]:
    yield from walled_reshapes(graph)
    for port in filter(is_between_nodes, graph.ports()):
        yield from (Stuck(reshape_at(port), blocker, refusal) for blocker, refusal in why(port))


def is_between_nodes(port: Port) -> bool:
    return bool(port.node and port.source.node and port.link and Via.GROUPED in port.link.chain_kinds)


def reshape_at(port: Port, preferred: str = EXPAND) -> ir.Operation:
    assert port.link is not None
    ops = [link.op for link in port.link.chain() if link.kind is not Via.CAST]
    return next((op for op in ops if op.name == preferred), ops[0])


def _why_wall(graph: Graph, wall: ir.Operation, reshape: ir.Operation) -> Refusal:
    if wall in graph.walls:
        return graph.walls[wall]
    if wall.name == "tensor.extract":
        return Refusal("it picks single elements by their indices")
    return _UNDESCRIBED if wall.block == reshape.block else _OUTSIDE
