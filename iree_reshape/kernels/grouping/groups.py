"""Forms the groups of one block: attentions, contractions, rows, and the elementwise ops between them."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field

from iree_reshape.core.graph import Graph, Node, Operand, Tensor, readers
from iree_reshape.core.nest import Kind
from iree_reshape.core.refusal import Refusal, Stuck
from iree_reshape.core.traits import is_elementwise, only_copies
from iree_reshape.core.window import is_contiguous
from iree_reshape.kernels.choosing.attention import why_no_attention
from iree_reshape.kernels.formula.group import Group, GroupKind
from iree_reshape.kernels.formula.terms import find
from iree_reshape.kernels.grouping.bodies import Bodies
from iree_reshape.kernels.grouping.claims import (
    SCAN,
    SORT,
    Claim,
    Claimer,
    is_contraction,
    reduces_rows,
    steps_of,
    uses_of,
)
from iree_reshape.kernels.grouping.concats import copies, ops_of_concat
from iree_reshape.kernels.grouping.formulas import Formula, NoAttention
from iree_reshape.kernels.grouping.phases import phases_of
from iree_reshape.kernels.grouping.top_k import claim_top_k, top_k_stores
from iree_reshape.ops.analysis.dispatches import ByteSum
from iree_reshape.ops.catalog import EMPTY
from iree_reshape.targets.vector_units import VectorUnit

_SMALL = Refusal("it is too small for a kernel to pay")


@dataclass
class Formed:
    """The kernels that replace some ops. They stand before `last`, and run one after another."""

    parts: list[Group]
    """Their loads and stores still name tensors. Phases and the pieces of a concat are a part each."""
    root: Node
    last: Node
    members: Collection[Node] = ()
    absorbed: Collection[Node] = ()
    read_flat: set[Tensor] = field(default_factory=set)
    note: str = ""
    """For `--explain`."""
    sum: ByteSum | None = None

    @property
    def loaded(self) -> list[Tensor]:
        return list(dict.fromkeys(x.data for part in self.parts for x in part.find("load")))

    @property
    def stored(self) -> list[Tensor]:
        return [store.data for store in self.parts[0].stores]


@dataclass
class Grouping:
    graph: Graph
    bodies: Bodies
    unit: VectorUnit
    position_of: Callable[[Operand], int]
    least_work: int
    """An op whose loops run fewer times than this starts no group."""
    left: list[Stuck] = field(default_factory=list)
    """The roots that are left to IREE."""

    def groups(self) -> list[Formed]:
        """In the order in which they run."""
        self._claimer = Claimer(self.graph, self.bodies, self.position_of)
        self._computed: set[Node] = set()
        claims = [
            *self._claims(
                "attention", lambda x: x.traits.kind is Kind.ATTENTION or self._leads_to_softmax(x)
            ),
            *self._claims("contraction", is_contraction),
            *self._claims("rows", lambda x: reduces_rows(x) and not is_contraction(x)),
            *self._claims("running sum", lambda x: x.op.name == SCAN),
            *self._claims("top-k", lambda x: x.op.name == SORT),
            *self._claims("concat", lambda x: bool(ops_of_concat(x))),
        ]
        for claim in claims:
            self._claimer.absorb(claim)
        for claim in self._claims("elementwise", self._borders_on_a_kernel):
            self._claimer.absorb(claim)
            claims.append(claim)
        return [self._form(claim) for claim in sorted(claims, key=lambda claim: claim.last.position)]

    def _claims(self, kind: GroupKind, is_root: Callable[[Node], bool]) -> Iterator[Claim]:
        for node in self.graph.nodes:
            if node in self._claimer.taken or not is_root(node) or not any(map(readers, node.results)):
                continue
            found = self._claimer.why_not(node) or self._why_small(node) or self._claim(kind, node)
            if isinstance(found, Claim):
                self._claimer.taken.update(found.members)
                self._computed.update(found.members)
                yield found
            elif kind not in ("elementwise", "concat") and (
                kind != "attention" or node.traits.kind is Kind.ATTENTION
            ):
                self.left.append(Stuck(node.op, node.op, found))

    def _claim(self, kind: GroupKind, root: Node) -> Claim | Refusal:
        if kind == "concat":
            return self._claim_concat(root)
        if kind == "top-k":
            return claim_top_k(root)
        claim = self._claimer.grow(self._claimer.start(kind, root))
        if kind != "attention":
            return claim
        try:
            (group,) = self._form(claim).parts
        except NoAttention as error:
            return Refusal(str(error))
        if len(group.find("attention")) != 1 or find("softmax", *group.stores):
            return Refusal("its scores are read elsewhere too")
        return why_no_attention(group, self.unit) or claim

    def _claim_concat(self, last: Node) -> Claim | Refusal:
        ops = ops_of_concat(last)
        if refusal := next(filter(None, map(self._claimer.why_not, ops)), None):
            return refusal
        if last.kind is Kind.INSERT and not self.bodies.uniform(ops[0].inputs[1].source):
            return Refusal("it updates a tensor that is not new")
        return Claim("concat", members=dict.fromkeys(ops, ()))

    def _form(self, claim: Claim) -> Formed:
        def formula_of(part: Claim) -> Formula:
            return Formula(part, self.bodies, self._computed, self._claimer.is_view)

        if claim.kind == "concat":
            start = claim.root.inputs[-1].source
            is_filled = claim.root.kind is Kind.INSERT and start.op.name != EMPTY
            parts = [
                (x, [store])
                for x, store in copies(claim, self.bodies.uniform(start) if is_filled else None, formula_of)
            ]
        elif claim.kind == "top-k":
            formula = formula_of(claim)
            parts = [(formula, top_k_stores(claim, formula, self.bodies))]
        else:
            formulas = map(formula_of, phases_of(claim, self._claimer, self.bodies))
            parts = [(formula, formula.stores()) for formula in formulas]
        read_flat = {tensor for formula, _ in parts for tensor in formula.read_flat}
        groups = [formula.group(stores) for formula, stores in parts]
        return Formed(groups, claim.root, claim.last, claim.members, claim.absorbed, read_flat)

    def _why_small(self, node: Node) -> Refusal | None:
        # IREE's own attention gives NaN for a masked row.
        is_small = steps_of(node) < self.least_work and node.traits.kind is not Kind.ATTENTION
        may_be_long = node.has_reduction or node.op.name in (SCAN, SORT)
        return (
            _SMALL
            if is_small and not (may_be_long and any(x.static is None for x in node.loop_sizes()))
            else None
        )

    def _leads_to_softmax(self, node: Node) -> bool:
        """A quick test, which spares most contractions a second claim."""
        if not node.traits.multiply_adds:
            return False
        while (after := next((x.node for x in readers(node.results[0])), None)) and after.kind is Kind.LINALG:
            if after.has_reduction:
                return False
            node = after
        return after is not None and after.kind is Kind.SOFTMAX

    def _borders_on_a_kernel(self, node: Node) -> bool:
        """Left to IREE, it would need the kernel's result in the plain layout, or give bytes in that."""
        if not is_elementwise(node) or only_copies(node):
            return False
        if self._claimer.is_view(node) and all(use.node for use in uses_of(node.results[0])):
            return False
        quantizes = node.results[0].element.name == "i8" and node.inputs[0].source.element.name == "f32"
        return quantizes or any(
            self._is_computed(x.source.node) or _is_dynamic_window(x) for x in node.inputs
        )

    def _is_computed(self, node: Node | None) -> bool:
        while (
            node
            and node not in self._computed
            and (node.kind in (Kind.SLICE, Kind.PAD) or self._claimer.is_view(node))
        ):
            node = node.inputs[0].source.node
        return node in self._computed


def _is_dynamic_window(operand: Operand) -> bool:
    """IREE merges the loops of an op that reads one, and then fails to compile the copy that this needs."""
    node = operand.source.node
    is_dynamic = any(size.static is None for size in operand.shape[1:])
    return node is not None and node.kind is Kind.SLICE and is_dynamic and not is_contiguous(node)


def only_read_by_kernels(graph: Graph, groups: list[Formed]) -> set[Tensor]:
    """The tensors that kernels load, and that no op is left to read once the kernels stand in the IR."""
    loaded = {tensor for group in groups for tensor in group.loaded}
    members = {node for group in groups for node in group.members}
    needed = {use.source for use in graph.wall_operands}
    for node in reversed(graph.nodes):
        is_unread = not any(tensor.uses for tensor in node.results)
        if node not in members and (is_unread or any(x in needed or x in loaded for x in node.results)):
            needed.update(operand.source for operand in node.inputs)
    return loaded - needed
