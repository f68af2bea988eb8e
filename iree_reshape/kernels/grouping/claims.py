"""Decides which ops share a kernel.

A group starts at a root, and takes in the ops that read what it has computed, for as long as each reads just
the element that is at hand. Its kernel then stands where the last of them stood.
"""

import heapq
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from iree_reshape.core.expr import Binary, Expr
from iree_reshape.core.graph import Graph, Node, Operand, Tensor
from iree_reshape.core.nest import Kind
from iree_reshape.core.refusal import Refusal
from iree_reshape.core.size import ONE, Size
from iree_reshape.core.storage import OVERWRITTEN
from iree_reshape.core.traits import has_compound_index, is_elementwise, only_copies
from iree_reshape.kernels.formula.group import GroupKind
from iree_reshape.kernels.formula.index import ZERO, Index, Role, Variable, linearize, product_of
from iree_reshape.kernels.formula.terms import KernelTerm, walk
from iree_reshape.kernels.grouping.bodies import Bodies, split_reduction
from iree_reshape.kernels.grouping.space import Indices, Space
from iree_reshape.planning.stuck import why_layout_is_fixed
from iree_reshape.targets.costs import elements

_MAX_MEMBERS = 32
_MAX_WIDENING_STEPS = 6
_WIDENING = {
    "input", "constant", "argument", "extui", "extsi", "extf", "truncf", "trunci", "sitofp", "uitofp",
    "subi", "subf", "mulf", "andi", "shli", "shrui", "shrsi",
}  # fmt: skip
_MAX_RECOMPUTATION = 4
_MAX_TENSORS = 20
"""IREE's runtime binds 32 buffers to a kernel at most."""
_ROLES = {"k1": Role.REDUCTION, "k2": Role.KEY, "along": Role.REDUCTION}
SCAN, SORT = "iree_linalg_ext.scan", "iree_linalg_ext.sort"


@dataclass(eq=False)
class Claim:
    kind: GroupKind
    space: Space = field(default_factory=Space)
    members: dict[Node, Indices] = field(default_factory=dict)
    """In program order, each with the indices of its loops."""
    absorbed: set[Node] = field(default_factory=set)
    """Ops that only it reads, and that it computes where it needs their elements."""

    @property
    def root(self) -> Node:
        return next(iter(self.members))

    @property
    def last(self) -> Node:
        return next(reversed(self.members))

    def outputs(self, members: Iterable[Node] | None = None) -> list[Tensor]:
        inside = dict.fromkeys(self.members if members is None else members)
        results = (node.results[0] for node in inside)
        return [x for x in results if any(use.node not in inside for use in uses_of(x))]

    def place(self, tensor: Tensor) -> Indices:
        """Which element of a member's result is at hand."""
        assert tensor.node is not None
        return self.space.resolve(indices_of(tensor.node, tensor.dims, self.members[tensor.node]))


def uses_of(tensor: Tensor) -> list[Operand]:
    return [use for use in dict.fromkeys(tensor.uses) if use.source is tensor]


def indices_of(node: Node, dims: Sequence[int], loops: Sequence[Index]) -> Indices:
    """Of a tensor whose dims follow `dims`, when the node's loops are at `loops`."""

    def evaluate(expr: Expr) -> Index:
        if isinstance(expr, Binary):
            lhs, rhs = evaluate(expr.lhs), evaluate(expr.rhs)
            return lhs + rhs if expr.operator == "+" else lhs * rhs
        assert isinstance(expr, int | Size)
        return loops[expr] if isinstance(expr, int) else Index.of(expr)

    accesses = ((loop, node.loops[loop].access) for loop in dims)
    return tuple(evaluate(loop if access is None else access) for loop, access in accesses)


def _is_linear(expr: Expr | None) -> bool:
    return not isinstance(expr, Binary) or (expr.operator in "+*" and all(map(_is_linear, expr[1:])))


def is_contraction(node: Node) -> bool:
    """Or a convolution, or a pooling."""
    is_linalg = node.traits.kind is Kind.LINALG and node.has_reduction
    return is_linalg and (has_compound_index(node) or node.traits.multiply_adds or _pairs_bytes(node))


def _pairs_bytes(node: Node) -> bool:
    """A quantized matmul may have its zero points and scales in its body."""
    summed = [x for x in node.inputs if any(node.loops[dim].reduction for dim in x.dims)]
    return len({frozenset(x.dims) for x in summed}) > 1 and any(x.source.element.name == "i8" for x in summed)


def reduces_rows(node: Node) -> bool:
    return node.traits.kind in (Kind.LINALG, Kind.SOFTMAX) and node.has_reduction


class Claimer:
    def __init__(self, graph: Graph, bodies: Bodies, position_of: Callable[[Operand], int]) -> None:
        self._graph, self._bodies, self._position_of = graph, bodies, position_of
        self.taken: set[Node] = set()

    def why_not(self, node: Node) -> Refusal | None:
        """Why it can be in no kernel."""
        if refusal := why_layout_is_fixed(self._graph, node, harmless=OVERWRITTEN):
            return refusal
        if node.op.name != SORT and any(map(uses_of, node.results[1:])):
            return Refusal("it gives more than its first result, as an argmax does")
        if isinstance(body := self._bodies.of(node), Refusal):
            return body
        if node.kind is Kind.ATTENTION and len(node.results) > 1:
            return Refusal("it carries a running maximum and sum")
        if node.kind is Kind.LINALG and any(
            x.op == "input" and x.data > init_of(node).number for x in walk(body)
        ):
            return Refusal("its first result depends on the others")
        if node.traits.kind in (Kind.ATTENTION, Kind.CONCAT, Kind.INSERT):
            return next((loop.fixed for loop in node.loops if loop.fixed), None)
        if node.op.name == SCAN and not (node.op.attributes["inclusive"].value and split_reduction(body, 0)):
            return Refusal("it is no inclusive sum, product, maximum or minimum")
        if not all(_is_linear(loop.access) for loop in node.loops):
            return Refusal("its indexing maps divide")
        kept, sizes = node.results[0].dims, node.loop_sizes()
        if len(set(kept)) < len(kept):
            return Refusal("it writes only a diagonal of its result")
        if any(node.loops[loop].access not in (None, Size(0)) for loop in kept):
            return Refusal("it has a compound index into its result")
        loops = [(n, x) for n, x in enumerate(node.loops) if x.access is None and sizes[n] != ONE]
        if node.kind is Kind.LINALG and any(x.reduction and n in kept for n, x in loops):
            return Refusal("its result follows a reduction loop")
        if (
            node.kind is Kind.LINALG
            and node.has_reduction
            and not split_reduction(body, init_of(node).number)
        ):
            return Refusal("its reduction is no sum, product, maximum or minimum")
        return None

    def is_free_elementwise(self, node: Node) -> bool:
        return is_elementwise(node) and node not in self.taken and not self.why_not(node)

    def is_view(self, node: Node) -> bool:
        """It costs less to compute where it is read than to store: a copy, or a step that widens bytes."""
        return only_copies(node) or self._widens(node)

    def _widens(self, node: Node, depth: int = 0) -> bool:
        if (
            not is_elementwise(node)
            or len(node.inputs) < 2
            or depth > _MAX_WIDENING_STEPS
            or self.why_not(node)
        ):
            return False
        body, inputs = self._bodies.of(node), (x for x in node.inputs[:-1] if not x.source.uniform)
        *others, largest = sorted(inputs, key=lambda x: elements(x.shape)) or [node.inputs[0]]
        if not isinstance(body, KernelTerm) or not {x.op for x in walk(body)} <= _WIDENING:
            return False
        if any(
            len(x.dims) >= len(node.results[0].dims) and elements(x.shape) == elements(largest.shape)
            for x in others
        ):
            return False
        source = largest.source
        while (
            source.node
            and source.element.name != "i8"
            and (source.node.kind in (Kind.SLICE, Kind.PAD) or only_copies(source.node))
        ):
            source = source.node.inputs[0].source
        return source.element.name == "i8" or bool(source.node and self._widens(source.node, depth + 1))

    def start(self, kind: GroupKind, root: Node, loops: Callable[[Space], Indices] | None = None) -> Claim:
        claim = Claim(kind)
        space = claim.space
        claim.members[root] = loops(space) if loops else root_loops(root, lambda _, *loop: space.add(*loop))
        return claim

    def grow(self, claim: Claim) -> Claim:
        """Takes the readers that save the most stores and loads."""
        self._take_readers(claim)
        members = list(claim.members)
        first = max(n for n, x in enumerate(members) if not n or is_contraction(x)) + 1

        def bits(tensor: Tensor) -> int:
            return elements(tensor.shape) * tensor.element.bits

        def traffic(node: Node) -> int:
            """What it would store, and of a reduction what it would read again."""
            read = bits(node.inputs[0].source) if node.has_reduction and claim.kind == "rows" else 0
            return 0 if self._widens(node) else bits(node.results[0]) + read

        would_be_moved = list(map(traffic, members))

        def saved(count: int) -> int:
            return sum(would_be_moved[:count]) - sum(map(bits, claim.outputs(members[:count])))

        for node in members[max(range(first, len(members) + 1), key=saved) :]:
            del claim.members[node]
        return claim

    def _take_readers(self, claim: Claim) -> None:
        pending: list[tuple[int, int, Operand]] = []
        new, twins = [claim.root], self._twins(claim)
        for use in twins.values():
            heapq.heappush(pending, (self._position_of(use), id(use), use))
        while len(claim.members) < _MAX_MEMBERS:
            for use in (use for node in new for use in uses_of(node.results[0])):
                heapq.heappush(pending, (self._position_of(use), id(use), use))
            node, new = heapq.heappop(pending)[2].node if pending else None, []
            if node and node in twins and node not in claim.members:
                claim.members[node], new = claim.members[claim.root], [node]
            elif node not in claim.members:
                if node is None or node in self.taken or not self.join(claim, node):
                    return
                new = [node]

    def _twins(self, claim: Claim) -> dict[Node | None, Operand]:
        """Later reductions of just the rows that the root reduces, such as a maximum beside a minimum."""
        root, read = claim.root, claim.root.inputs[0]

        def is_twin(use: Operand) -> bool:
            node = use.node
            if (
                node is None
                or node in self.taken
                or node.position <= root.position
                or node.kind is not Kind.LINALG
            ):
                return False
            is_alike = (use.dims, use.shape, node.loops) == (read.dims, read.shape, root.loops)
            return is_alike and len(node.inputs) == 2 and not use.number and not self.why_not(node)

        is_reduction = claim.kind == "rows" and root.kind is Kind.LINALG and not has_compound_index(root)
        return {use.node: use for use in uses_of(read.source) if is_reduction and is_twin(use)}

    def join(self, claim: Claim, node: Node) -> bool:
        if node.kind not in (Kind.LINALG, Kind.SOFTMAX) or self.why_not(node):
            return False
        tensors = {
            x.source for member in (*claim.members, node) for x in member.inputs if not x.source.uniform
        }
        if len([x for x in tensors if x.node not in claim.members]) > _MAX_TENSORS:
            return False
        loops = self._bind(claim, node)
        if loops is None or not self._fits(claim, node, loops):
            return False
        claim.members[node] = tuple(loops.get(number, ZERO) for number in range(len(node.loops)))
        return True

    def _bind(self, claim: Claim, node: Node) -> dict[int, Index] | None:
        """Where the node's loops must be, for it to read the elements that are at hand."""
        space, loops = claim.space, dict[int, Index]()
        for operand in (x for x in node.inputs if x.source.node in claim.members):
            indices = space.reshape(claim.place(operand.source), operand.source.shape, operand.shape)
            if indices is None:
                return None
            for loop, index, size in zip(operand.dims, indices, operand.shape, strict=True):
                if node.loops[loop].access is not None and (
                    size != ONE or node.loops[loop].access != Size(0)
                ):
                    return None
                if len(set(space.resolve([index, loops.setdefault(loop, index)]))) > 1:
                    return None
        return loops

    def _fits(self, claim: Claim, node: Node, loops: dict[int, Index]) -> bool:
        """Whether the group's loops run through the node's just once. Completes `loops`."""
        space, sizes = claim.space, node.loop_sizes()
        free = [
            n for n, x in enumerate(node.loops) if n not in loops and x.access is None and sizes[n] != ONE
        ]
        summed = [number for number, loop in enumerate(node.loops) if loop.reduction and number in loops]

        def variables(numbers: Iterable[int]) -> set[Variable]:
            return {x for index in space.resolve(loops[n] for n in numbers) for x in index.loops}

        if claim.kind == "attention" and node.has_reduction:
            softmaxes = [x for x in claim.members if x.kind is Kind.SOFTMAX]
            if node.kind is Kind.SOFTMAX and claim.root.kind is Kind.LINALG and not softmaxes:
                for loop in variables(summed):
                    space.set_role(loop, Role.KEY)
                return True
            is_second = softmaxes and not any(map(is_contraction, list(claim.members)[1:]))
            if not (is_second and node.traits.multiply_adds) or has_compound_index(node):
                return False
            if variables(summed) != set(space.loops(Role.KEY)) or any(node.loops[n].reduction for n in free):
                return False
            loops |= {number: space.add(Role.PARALLEL, sizes[number]) for number in free}
            return True
        if claim.kind != "rows":
            return not free and not node.has_reduction
        row = space.loops(Role.REDUCTION)
        if free:
            # It spreads a value of the whole row along the row.
            shape = tuple(sizes[number] for number in free)
            lengths = [space.sizes[loop] for loop in row]
            spans_row = product_of(lengths) == product_of(shape)
            indices = space.delinearize(linearize(row, lengths), shape) if spans_row else None
            if indices is None or not variables(loops).isdisjoint(space.loops(Role.REDUCTION)):
                return False
            loops |= zip(free, indices, strict=True)
        summed = [number for number, loop in enumerate(node.loops) if loop.reduction and number in loops]
        is_along_row = variables(summed) == set(space.loops(Role.REDUCTION))
        return not node.has_reduction or (is_along_row and not is_contraction(node))

    def absorb(self, claim: Claim) -> None:
        """Takes the elementwise ops that only it reads, unless it would compute them many times over."""
        pending = [
            (x, steps_of(node) if claim.kind != "concat" else 0)
            for node in claim.members
            for x in node.inputs
        ]
        while pending:
            operand, reads = pending.pop()
            node = operand.source.node
            if node is None or node in claim.absorbed or node in claim.members:
                continue
            if any(
                x.node not in claim.members and x.node not in claim.absorbed for x in uses_of(operand.source)
            ):
                continue
            is_view = node.kind is Kind.SLICE or (node.traits.copies and self.is_free_elementwise(node))
            if is_view or (self.is_free_elementwise(node) and self._is_cheap(claim, node, reads)):
                claim.absorbed.add(node)
                pending += [(x, reads) for x in node.inputs if len(claim.absorbed) < _MAX_MEMBERS // 4]
        self.taken |= claim.absorbed

    def _is_cheap(self, claim: Claim, node: Node, reads: int) -> bool:
        body = self._bodies.of(node)
        assert isinstance(body, KernelTerm)
        only_scales = body.op == "mulf" and any(
            x.op == "constant"
            or (x.op == "input" and x.data < len(node.inputs) and not node.inputs[x.data].dims)
            for x in body.operands
        )
        if claim.kind == "attention" and only_scales:
            return True
        return body.op == "extf" or reads <= _MAX_RECOMPUTATION * elements(node.results[0].shape)


def steps_of(node: Node) -> int:
    """About how often its loops run."""
    sizes = (size for size, loop in zip(node.loop_sizes(), node.loops, strict=True) if loop.access is None)
    return max(elements(tuple(sizes)), elements(node.results[0].shape))


def init_of(node: Node) -> Operand:
    """That of its first result."""
    return node.inputs[-len(node.results)]


def root_loops(root: Node, add: Callable[[int, Role, Size], Index]) -> Indices:
    """The parallel loops come in the order of the result's dims."""
    sizes, kept = root.loop_sizes(), root.results[0].dims
    loops = [ZERO] * len(sizes)
    for number in (*kept, *(x for x in range(len(sizes)) if x not in kept)):
        loop = root.loops[number]
        if loop.access is None:
            role = _ROLES.get(loop.role, Role.REDUCTION if loop.reduction else Role.PARALLEL)
            loops[number] = add(number, role, sizes[number])
    return tuple(loops)
