"""Writes the ops of a claim as terms. It reads through views, so none of them is ever copied.

%p = tensor.pad %x low[1] high[1]
%y = conv(%p, %w)       =>   store(y[i], reduce(addf, mulf(pad(load(x[i + k - 1]), 0), load(w[k]))))
"""

from collections.abc import Callable, Container, Sequence
from math import inf

from iree_reshape.core.graph import Node, Operand, Tensor
from iree_reshape.core.nest import Kind
from iree_reshape.core.size import ONE, ZERO
from iree_reshape.core.storage import OVERWRITTEN
from iree_reshape.kernels.formula import terms
from iree_reshape.kernels.formula.group import Group
from iree_reshape.kernels.formula.index import Index, is_within, linearize
from iree_reshape.kernels.formula.terms import BITS, KernelTerm, MaskedRows, apply, constant, convert
from iree_reshape.kernels.grouping.bodies import Bodies, instantiate, split_reduction
from iree_reshape.kernels.grouping.claims import SCAN, Claim, indices_of, init_of, is_contraction
from iree_reshape.kernels.grouping.space import Indices
from iree_reshape.ops.arith import FLOAT_PREDICATES

_SCALE, _MASK = 3, 4
"""Operands of the attention op."""
_IS_NAN = FLOAT_PREDICATES["!="], FLOAT_PREDICATES["unordered"]
"""Of a number and itself."""


class NoAttention(Exception):
    """The ops around a softmax are no attention. Its argument is the reason."""


class Formula:
    """Its loads and stores name their `Tensor`. A load has an index for each dim, or one for all."""

    def __init__(
        self, claim: Claim, bodies: Bodies, computed: Container[Node], is_view: Callable[[Node], bool]
    ) -> None:
        """`computed` has the members of all claims."""
        self._claim, self._space, self._bodies, self._computed = claim, claim.space, bodies, computed
        self._is_view = is_view
        self._results: dict[Node, KernelTerm] = {}
        self._elements: dict[tuple[Tensor, Indices], KernelTerm | None] = {}
        self._in_scores = claim.kind == "attention"
        self.read_flat: set[Tensor] = set()
        """Those that it reads in a shape whose dims are not theirs, so that their layout must stay."""

    def stores(self) -> list[KernelTerm]:
        claim = self._claim
        for node, loops in claim.members.items():
            self._results[node] = self._member(node, loops)
        return [terms.store(x, claim.place(x), self._results[x.node]) for x in claim.outputs() if x.node]

    def group(self, stores: Sequence[KernelTerm]) -> Group:
        """With the loops as they are in the end."""
        sizes, resolved = self._space.sizes, terms.substitute(stores, self._space.splits)
        tested = terms.without_bounds(resolved, lambda pair: is_within(*pair, sizes))
        return Group(self._claim.kind, tuple(sizes.items()), tested)

    def _member(self, node: Node, loops: Indices) -> KernelTerm:
        body, type_ = self._bodies.of(node), node.results[0].element.name
        assert isinstance(body, KernelTerm)
        if node.kind is Kind.ATTENTION:
            return convert(self._attention_op(node, body, loops), type_)
        if node.kind is Kind.SOFTMAX:
            return convert(self._softmax(_widened(self._inline(node, body, loops))), type_)
        if node.op.name == SCAN:
            combiner, element = split_reduction(body, 0) or ("", body)
            element = _widened(instantiate(element, {1: self.operand(node, node.inputs[0], loops)}, loops))
            return convert(KernelTerm("scan", element.type, [element], data=combiner), type_)
        if not node.has_reduction:
            return self._inline(node, body, loops)
        init = init_of(node)
        combiner, element = split_reduction(body, init.number) or ("", body)
        element = _widened(self._inline(node, element, loops))
        if self._claim.kind == "attention" and is_contraction(node) and node is not self._claim.root:
            self._in_scores, total = False, self._spelled_attention(element)
        else:
            total = terms.reduce(combiner, element)
        start = self.operand(node, init, loops)
        if start.op != "constant" or start.data != terms.identity(combiner, type_):
            total = apply(combiner, total, _widened(start))
        return convert(total, type_)

    def _softmax(self, score: KernelTerm) -> KernelTerm:
        if self._claim.kind == "attention":
            return KernelTerm("softmax", score.type, [score])
        weight = apply("exp", apply("subf", score, terms.reduce("max", score)))
        return apply("mulf", weight, apply("divf", constant(1, score.type), terms.reduce("addf", weight)))

    def _attention_op(self, node: Node, region: KernelTerm, loops: Indices) -> KernelTerm:
        query, key, value, *masks = (self.operand(node, x, loops) for x in node.inputs[:-1])
        if not all(terms.is_float(x.type) for x in (query, key, value)):
            raise NoAttention("its elements are no floats")
        dot = terms.reduce("addf", apply("mulf", _widened(query), _widened(key)))
        scale = convert(self._bodies.scalar(node.op.operands[_SCALE]), dot.type)
        taken = next((x.type for x in terms.find("input", region)), dot.type)
        score = _widened(instantiate(region, {0: convert(apply("mulf", dot, scale), taken)}, loops))
        for mask in masks:
            if not terms.is_float(mask.type):
                keeps = mask if mask.type == "i1" else KernelTerm("trunci", "i1", [mask])
                mask = apply("select", keeps, constant(0, score.type), constant(-inf, score.type))
            score = apply("addf", score, convert(mask, score.type))
        self._in_scores = False
        return terms.attention(score, _widened(value), MaskedRows.ZERO_IF_HIDDEN)

    def _spelled_attention(self, element: KernelTerm) -> KernelTerm:
        """The probabilities keep the digits that the program may round away."""
        factors = sorted(element.operands, key=lambda x: not terms.find("softmax", x))
        if element.op != "mulf" or terms.find("softmax", factors[1]):
            raise NoAttention("it does more than multiply its probabilities with the values")
        weight, masked_rows = _without_casts(factors[0]), MaskedRows.NAN
        if weight.op == "select":
            is_nan, zero, number = weight.operands
            tests_number = is_nan.op == "cmpf" and is_nan.data in _IS_NAN and set(is_nan.operands) == {number}
            if tests_number and zero is constant(0, zero.type):
                weight, masked_rows = _without_casts(number), MaskedRows.ZERO_IF_NAN
        if weight.op != "softmax":
            raise NoAttention("it changes its probabilities after the softmax")
        return terms.attention(weight.operands[0], factors[1], masked_rows)

    def _inline(self, node: Node, body: KernelTerm, loops: Sequence[Index]) -> KernelTerm:
        used = {term.data for term in terms.find("input", body)}
        arguments = {x.number: self.operand(node, x, loops) for x in node.inputs if x.number in used}
        return instantiate(body, arguments, loops)

    def operand(self, node: Node, operand: Operand, loops: Sequence[Index]) -> KernelTerm:
        if operand.source.node in self._results:
            return self._results[operand.source.node]
        return self._read(operand, indices_of(node, operand.dims, loops))

    def _read(self, operand: Operand, indices: Indices) -> KernelTerm:
        source, node = operand.source, operand.source.node
        # An exporter writes "no mask" as a large constant of zeros.
        if term := self._bodies.uniform(source, may_scan=self._in_scores):
            return term
        place = self._space.reshape(indices, operand.shape, source.shape)
        if place is None:
            self.read_flat.add(source)
            return terms.load(source, source.element.name, [linearize(indices, operand.shape)])
        if node and node not in self._computed:
            if (source, place) not in self._elements:
                self._elements[source, place] = self._through(node, place)
            if term := self._elements[source, place]:
                return term
        return terms.load(source, source.element.name, place)

    def _through(self, node: Node, place: Indices) -> KernelTerm | None:
        """An element of the result of an op that no kernel stores."""
        result, source = node.results[0], node.inputs[0] if node.inputs else None
        touched = (*node.results, *(x.source for x in node.inputs))
        # With one reader less, IREE may fuse such an op into the update. An absorbed one has no other.
        harmless = {None, OVERWRITTEN} if node in self._claim.absorbed else {None}
        if node.why_kept() or {x.guarded for x in touched} - harmless:
            return None
        if any(x.element.name not in BITS for x in touched):
            return None
        at = dict(zip(result.dims, place, strict=True))
        loops = [at.get(number, Index.of(0)) for number in range(len(node.loops))]
        if node.kind is Kind.LINALG and (node in self._claim.absorbed or self._is_view(node)):
            body = self._bodies.of(node)
            return self._inline(node, body, loops) if isinstance(body, KernelTerm) else None
        if source and node.kind is Kind.SLICE:
            return self._read(
                source, tuple(i * x.stride + x.low for i, x in zip(loops, node.loops, strict=True))
            )
        if node.kind is Kind.PAD:
            return self._padded(node, loops, self._bodies.padding(node))
        if node.kind is Kind.INSERT:
            return self._padded(node, loops, self._bodies.uniform(node.inputs[1].source))
        return None

    def _padded(self, node: Node, place: Sequence[Index], padding: KernelTerm | None) -> KernelTerm | None:
        """A pad, or an insert into a constant."""
        source, inside = node.inputs[0], []
        if padding is None or padding.op != "constant":
            return None
        lengths = dict(zip(source.dims, source.shape, strict=True))
        for index, loop in zip(self._space.resolve(place), node.loops, strict=True):
            if loop.stride.static == 0 or (step := (index - loop.low).over(loop.stride)) is None:
                return None
            inside.append(step)
        bounds = [
            (index, Index.of(lengths.get(number, ONE)))
            for number, index in enumerate(inside)
            if (node.loops[number].low, lengths.get(number, ONE)) != (ZERO, node.results[0].shape[number])
        ]
        return terms.padded(self._read(source, tuple(inside[loop] for loop in source.dims)), padding, bounds)


def _widened(term: KernelTerm) -> KernelTerm:
    """Sums of 16-bit floats are taken in f32, and their products are not rounded."""
    if term.type not in ("f16", "bf16"):
        return term
    if term.op == "mulf":
        return apply("mulf", *(convert(x, "f32") for x in term.operands))
    return convert(term, "f32")


def _without_casts(term: KernelTerm) -> KernelTerm:
    while term.op in ("extf", "truncf"):
        (term,) = term.operands
    return term
