"""Splits an attention into a contraction, a softmax and a contraction.

    scores  = region(scale * contraction(Q, K)) + mask
    weights = exp(scores - max(scores, the lowest finite number))
    result  = contraction(weights, V) / max(sum(weights), 1)

Dividing last divides fewer elements. The two bounds change only a row whose keys are all masked, as any other
has a weight of 1. That row gives zeros, as in PyTorch, where IREE's own attention gives NaN.

Contractions that IREE compiles for a CPU may meet its data tiling. That fuses the packing of an operand with
a reduction that makes it, and then pads it wrongly. So they are *fenced*: they get their operands through
barriers, and the weights are divided first, which leaves the sums out of the second contraction's dispatch.
"""

from collections.abc import Iterator
from math import inf
from sys import float_info

from iree_reshape.core.edits import cut_into_blocks, remove, replace_uses
from iree_reshape.core.expr import MULTIPLY_ADD, Apply, Expr, Inlined, Input, number
from iree_reshape.core.graph import Blocks, Element, Graph, Node, View
from iree_reshape.core.nest import Dims, Kind, Loop
from iree_reshape.core.refusal import Refusal, Stuck
from iree_reshape.core.size import ONE, ZERO, Size, product
from iree_reshape.core.traits import is_copy, is_transpose
from iree_reshape.planning.new_ops import add_barrier, add_fill, add_generic, add_reduction
from iree_reshape.planning.stuck import why_layout_is_fixed
from iree_reshape.planning.transposes import read_through
from iree_reshape.targets.costs import BLOCK_ROWS, MAX_SCORE_BYTES, estimate

_F32 = Element("float", 32, name="f32")
_LOWEST_F32 = -float.fromhex("0x1.fffffep127")
_SCALE = 3
_MAXIMUM = Apply("max", (Input(0), Input(1)))

_Indexed = tuple[View, Dims]
"""A tensor, and the loop of the attention that each of its dims follows."""


def decompose_attention(graph: Graph, is_fenced: bool) -> None:
    """Splits those whose scores fit in memory."""
    for node, outcome in _attentions(graph):
        if outcome is None:
            _read_small_masks(graph, node)
            replace_uses(graph, node.results[0], _Decomposition(graph, node, is_fenced).result())
            remove(graph, node)


def zero_masked_rows(graph: Graph) -> list[Node]:
    """Has those that can't be split give zeros for a masked row too, and returns them."""
    kept = (node for node, outcome in _attentions(graph) if isinstance(outcome, Refusal))
    nodes = [node for node in kept if _can_zero_masked_rows(graph, node)]
    for node in nodes:
        replace_uses(graph, node.results[0], _Decomposition(graph, node).with_zeroed_rows())
    return nodes


def stuck_attention(graph: Graph) -> list[Stuck]:
    return [Stuck(node.op, node.op, x) for node, x in _attentions(graph) if isinstance(x, Refusal)]


def cut_large_attention(graph: Graph) -> None:
    """Each becomes a loop. Its body is a block of its own, in which the scores fit."""
    for node, outcome in _attentions(graph):
        if isinstance(outcome, Blocks):
            _read_small_masks(graph, node)
            cut_into_blocks(graph, node, outcome)


def _attentions(graph: Graph) -> Iterator[tuple[Node, Blocks | Refusal | None]]:
    for node in [node for node in graph.nodes if node.traits.kind is Kind.ATTENTION]:
        yield node, why_layout_is_fixed(graph, node) or _why_kept(node) or _blocks(node)


def _read_small_masks(graph: Graph, node: Node) -> None:
    """In place of their broadcasts."""
    for mask in node.inputs[3:-1]:
        while (copy := mask.source.node) and is_copy(copy) and not is_transpose(copy) and mask.is_direct:
            read_through(graph, copy, mask)


def _loops(node: Node, *roles: str) -> Dims:
    return tuple(number for role in roles for number, loop in enumerate(node.loops) if loop.role == role)


def _score_loops(node: Node) -> Dims:
    return _loops(node, "batch", "m", "k2")


def _why_kept(node: Node) -> Refusal | None:
    if len(node.results) > 1:
        return Refusal("it carries a running maximum and sum")
    if any(loop.fixed for loop in node.loops):
        return Refusal("it has a loop with none of attention's roles")
    if any(
        x.source.element.kind != "float" or x.source.element.bits < 16
        for x in (*node.inputs[:3], node.inputs[-1])
    ):
        return Refusal("its elements are not floats of 16 bits or more")
    if any(mask.source.element.kind not in ("float", "signless") for mask in node.inputs[3:-1]):
        return Refusal("its mask is neither boolean nor float")
    used = node.inspected.indexed_loops.union(*(mask.dims for mask in node.inputs[3:-1]))
    if any(node.loop_sizes()[loop] != ONE for loop in used - set(_score_loops(node))):
        return Refusal("its mask or its region depends on a loop that the scores don't have")
    return None


def _can_zero_masked_rows(graph: Graph, node: Node) -> bool:
    if len(node.results) > 1 or len(node.inputs) < 5 or node.inspected.has_zeroed_rows:
        return False
    mask, result = node.inputs[3], node.results[0]
    return (
        mask.source.element.kind in ("float", "signless")
        and set(mask.dims) <= {*result.dims, *_loops(node, "k2")}
        and all(graph.sizes.has(size, node.position) for size in node.loop_sizes())
    )


def _score_element(node: Node) -> Element:
    return max([_F32, *(x.source.element for x in node.inputs[:3])], key=lambda element: element.bits)


def _blocks(node: Node) -> Blocks | None:
    """None if the scores fit as they are."""
    sizes, budget = node.loop_sizes(), MAX_SCORE_BYTES * 8 // _score_element(node).bits
    scores, rows = product(sizes[loop] for loop in _score_loops(node)), _loops(node, "m")
    if node.inspected.is_block or (scores.static is not None and scores.static <= budget):
        return None
    # With so few rows, as in decoding, the scores are smaller than the keys.
    few = product(sizes[loop] for loop in rows).static
    if few is not None and few <= BLOCK_ROWS:
        return None
    loop = max(rows, key=lambda loop: (sizes[loop].static is None, estimate(sizes[loop])))
    per_row, total = scores.exactly_over(sizes[loop]), sizes[loop].static
    if per_row.static is None:
        return Blocks(loop, Size(budget), per_row)
    if total is not None and total <= BLOCK_ROWS:
        return None
    step = max(budget // per_row.static // BLOCK_ROWS, 1) * BLOCK_ROWS
    if total is not None:
        # Blocks of about one length, so that the last overlaps the one before it only a little.
        count = -(-total // step)
        step = -(-total // (count * BLOCK_ROWS)) * BLOCK_ROWS
    return Blocks(loop, Size(step), ONE)


class _Decomposition:
    def __init__(self, graph: Graph, node: Node, is_fenced: bool = False) -> None:
        self._graph, self._node, self._is_fenced = graph, node, is_fenced
        self._sizes, self._element = node.loop_sizes(), _score_element(node)

    def result(self) -> View:
        node = self._node
        query, key, value, *masks = ((x.view, x.dims) for x in node.inputs[:-1])
        scores, rows, result = _score_loops(node), _loops(node, "batch", "m"), node.results[0]
        products = self._contract(query, key, scores)
        masked = self._map(
            [products, *(self._fenced(self._additive(mask)) for mask in masks)],
            scores,
            self._masked_score(scores),
        )
        lowest = _LOWEST_F32 if self._element.bits == 32 else -float_info.max
        maximum = self._reduce([masked], rows, _MAXIMUM, lowest)
        exponential = Apply("exp", (Apply("sub", (Input(0), Input(1))),))
        factor = value[0].source.element
        weights = self._map([masked, maximum], scores, exponential, None if self._is_fenced else factor)
        total = self._reduce([weights], rows, Apply("add", (Input(0), Input(1))))
        quotient = Apply("div", (Input(0), Apply("max", (Input(1), number(1)))))
        if not self._is_fenced:
            weighted = self._contract(weights, value, _loops(node, "batch", "m", "n"))
            return self._map([weighted, total], result.dims, quotient, result.element, replaces=True)[0]
        weights = self._map([weights, total], scores, quotient, factor)
        is_last = result.element.bits == self._element.bits
        weighted = self._contract(weights, value, result.dims, replaces=is_last)
        if not is_last:
            weighted = self._map([weighted], result.dims, Input(0), result.element, replaces=True)
        return weighted[0]

    def with_zeroed_rows(self) -> View:
        """The result of an op that is not split, with zeros in the rows that its mask hides entirely."""
        mask, result = self._node.inputs[3], self._node.results[0]
        rows = tuple(loop for loop in mask.dims if loop in result.dims)
        highest = self._reduce([self._additive((mask.view, mask.dims))], rows, _MAXIMUM, -inf)
        is_visible = Apply("unequal", (Input(1), number(-inf)), self._element)
        body = Apply("select", (is_visible, Input(0), number(0)))
        return self._map([(result.view, result.dims), highest], result.dims, body, result.element)[0]

    def _contract(self, left: _Indexed, right: _Indexed, kept: Dims, replaces: bool = False) -> _Indexed:
        return self._reduce([self._fenced(left), self._fenced(right)], kept, MULTIPLY_ADD, replaces=replaces)

    def _fenced(self, operand: _Indexed) -> _Indexed:
        """IREE makes a copy or a widening in its reader's dispatch, which a barrier would prevent."""
        view, dims = operand
        producer = view.source.node
        if not self._is_fenced or producer is None or producer.traits.copies or producer.traits.widens:
            return operand
        may_reduce = producer.traits.kind in (Kind.LINALG, Kind.SOFTMAX)
        return (add_barrier(self._graph, self._node, view), dims) if may_reduce else operand

    def _masked_score(self, loops: Dims) -> Expr:
        node = self._node
        scaled = self._widened(Apply("mul", (Input(0), Apply("operand", data=(node.op, _SCALE)))))
        indices = tuple(loops.index(loop) if loop in loops else ZERO for loop in range(len(node.loops)))
        score: Expr = Inlined(node.op, ((0, scaled),), indices)
        return Apply("add", (score, Input(1))) if node.inputs[3:-1] else score

    def _additive(self, mask: _Indexed) -> _Indexed:
        if mask[0].source.element.kind == "float":
            return mask
        return self._map([mask], mask[1], Apply("select", (Input(0), number(0), number(-inf))))

    def _map(
        self,
        inputs: list[_Indexed],
        loops: Dims,
        body: Expr,
        element: Element | None = None,
        replaces: bool = False,
    ) -> _Indexed:
        """`body` is computed in the scores' type, and rounded to `element`."""
        indexed = [(view, [loops.index(x) if x in loops else ZERO for x in dims]) for view, dims in inputs]
        shape, body = tuple(self._sizes[loop] for loop in loops), self._widened(body)
        made = add_generic(self._graph, self._node, indexed, shape, body, element or self._element, replaces)
        return made.view, loops

    def _reduce(
        self, inputs: list[_Indexed], kept: Dims, body: Expr, start: float = 0, replaces: bool = False
    ) -> _Indexed:
        summed = sorted({loop for _, dims in inputs for loop in dims} - set(kept))
        number = (*kept, *summed).index
        init = add_fill(self._graph, self._node, tuple(self._sizes[x] for x in kept), self._element, start)
        loops = [Loop()] * len(kept) + [Loop("reduction", True)] * len(summed)
        operands = [(view, tuple(map(number, dims))) for view, dims in (*inputs, (init, kept))]
        return add_reduction(self._graph, self._node, loops, operands, body, replaces=replaces).view, kept

    def _widened(self, body: Expr) -> Expr:
        return Apply("widen", (body,), self._element)
