"""Finds the reshapes that stayed between two ops, and the op to blame for each."""

from collections.abc import Callable, Iterable, Iterator

from iree_reshape.bridge.blame import Stuck
from iree_reshape.bridge.blocks import defining_op
from iree_reshape.bridge.reshapes import COLLAPSE, EXPAND, KINDS
from iree_reshape.core.graph import Graph, Port, Via
from iree_reshape.core.policy import Policy
from iree_reshape.core.refusal import UNDESCRIBED, Refusal
from iree_reshape.core.splitting import NO_GAIN, Splitter, Worth, first_offers
from iree_reshape.mlir.bindings import ir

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
_OUTSIDE = Refusal("it is in another block, and nothing moves out of its own")
_HARMLESS = Refusal("the ops on its two sides would not fuse without it either")
_ONLY_UNITS = Refusal("it only adds or removes unit dims, which are not spread; fold-unit-dims removes them")


def walled_reshapes(graph: Graph) -> Iterator[Stuck]:
    """The reshapes that can't move at all."""
    return (
        Stuck(op, op, why) for op, why in graph.walls.items() if KINDS.get(op.name, Via.CAST) is not Via.CAST
    )


def stuck_splits(graph: Graph, policy: Policy, worth: Worth | None = None) -> Iterator[Stuck]:
    """Why each expand went no higher, and each collapse no lower."""
    yield from walled_reshapes(graph)
    splitter = Splitter(graph, policy)
    for port in graph.ports():
        offers = first_offers(port)
        for offer in offers:
            reshape, node = reshape_at(port, EXPAND if offer.up else COLLAPSE), offer.end.node
            blocker = defining_op(port.source.value) if offer.up else port.op
            if blocker is None or is_boundary(blocker):
                continue
            verdict = splitter.judge(node, offer) if node else why_wall(graph, blocker, reshape)
            if isinstance(verdict, Refusal):
                yield Stuck(reshape, blocker, verdict)
            elif verdict and worth and is_between_ops(port):
                yield Stuck(reshape, reshape, NO_GAIN if worth(port) else _HARMLESS)
        if not offers and is_between_ops(port):
            yield Stuck(reshape_at(port), reshape_at(port), _ONLY_UNITS)


def stuck_between_nodes(
    graph: Graph, why: Callable[[Port], Iterable[tuple[ir.Operation, Refusal]]]
) -> Iterator[Stuck]:
    """`why` explains the edges between two described ops; a wall at either end explains itself."""
    yield from walled_reshapes(graph)
    for port in filter(is_between_ops, graph.ports()):
        reshape = reshape_at(port)
        if port.node and port.source.node:
            yield from (Stuck(reshape, blocker, refusal) for blocker, refusal in why(port))
        else:
            wall = defining_op(port.source.value) if port.node else port.op
            yield Stuck(reshape, wall, why_wall(graph, wall, reshape))


def is_boundary(op: ir.Operation) -> bool:
    return op.name.startswith(_BOUNDARIES)


def is_between_ops(port: Port) -> bool:
    if not port.link or Via.GROUPED not in port.link.chain_kinds or port.only_size or port.source.uniform:
        return False
    producer = defining_op(port.source.value)
    return producer is not None and not is_boundary(producer) and not is_boundary(port.op)


def reshape_at(port: Port, preferred: str = EXPAND) -> ir.Operation:
    assert port.link is not None
    ops = [link.op for link in port.link.chain() if link.kind is not Via.CAST]
    return next((op for op in ops if op.name == preferred), ops[0])


def why_wall(
    graph: Graph, wall: ir.Operation, stuck: ir.Operation, unknown: Refusal = UNDESCRIBED
) -> Refusal:
    if wall in graph.walls:
        return graph.walls[wall]
    if wall.name == "tensor.extract":
        return Refusal("it picks single elements by their indices")
    return unknown if wall.block == stuck.block else _OUTSIDE
