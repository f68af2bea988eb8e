"""Adds ops to a graph. Each takes its location from `beside`, and may use the sizes that `beside` can."""

from collections.abc import Sequence

from iree_reshape.core.edits import add_node
from iree_reshape.core.expr import Expr, Input
from iree_reshape.core.graph import Element, Graph, Node, Tensor, View
from iree_reshape.core.nest import Dims, Kind, Loop, Traits
from iree_reshape.core.refusal import Refusal
from iree_reshape.core.size import Shape

_COPY = Input(0)
_COMPUTED = Refusal("that dim's index is computed")


def add_generic(
    graph: Graph,
    beside: Node,
    inputs: Sequence[tuple[View, Sequence[Expr]]],
    shape: Shape,
    body: Expr = _COPY,
    element: Element | None = None,
    replaces: bool = False,
) -> Tensor:
    """An elementwise op whose loops are the dims of its result. Each input comes with its indices."""
    loops = [Loop()] * len(shape)

    def follow(index: Expr) -> int:
        if not isinstance(index, int):
            loops.append(Loop(f"access {len(loops)}", fixed=_COMPUTED, access=index))
        return index if isinstance(index, int) else len(loops) - 1

    operands: list[tuple[View, Dims]] = [(view, tuple(map(follow, indices))) for view, indices in inputs]
    traits = Traits(Kind.LINALG, has_maps=True, copies=body == _COPY and len(inputs) == 1)
    result = shape, tuple(range(len(shape))), element or inputs[0][0].source.element
    return add_node(graph, beside, traits, loops, operands, result, body=body, replaces=replaces)
