"""Runs a function on terms. What each op does is in `semantics`.

What an op of the original requires, such as an index in bounds, becomes a fact. What an op of the rewrite
requires has to follow from those facts. What is not modelled must be the same in both: see `accounting`.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from iree_reshape.check.failures import Undecidable
from iree_reshape.check.proof.accounting import Reading, frozen, is_hint, remaining_attributes, significant
from iree_reshape.check.proof.comparison import TermComparer
from iree_reshape.check.proof.conditions import all_of, at_least, choose, equal, implication, negation
from iree_reshape.check.proof.cuts import Cut, Series
from iree_reshape.check.proof.facts import Facts, Premises, given
from iree_reshape.check.proof.scalars import BOOLEAN, INDEX, select
from iree_reshape.check.proof.scopes import Scope
from iree_reshape.check.proof.sources import Output, Sources, read
from iree_reshape.check.proof.tensors import Shape, TermTensor, as_tensor
from iree_reshape.check.proof.terms import Term, by_age, integer
from iree_reshape.check.proof.twins import CutResult, Twins
from iree_reshape.check.snapshot.elements import ElementType, ValueType
from iree_reshape.check.snapshot.program import Block, Op, Program

Value = Any  # A Term or a Tensor. A handle is a Term that stands for its identity.
Meaning = Callable[["Interpreter", Op, list[Value]], Sequence[Value]]
MEANINGS: dict[str, Meaning] = {}
STRUCTURED, OPAQUE = "any structured linalg op", "any op without a formula"
# These work on a tensor's bytes, which an encoding rearranges.
_SEE_LAYOUTS = ("flow.tensor.", "iree_tensor_ext.bitcast", "tensor.bitcast", "tensor.cast", "hal.tensor.")
_TERMINATORS = (
    *(f"{dialect}.yield" for dialect in ("linalg", "iree_linalg_ext", "tensor", "scf")),
    *("func.return", "util.return", "flow.return", "cf.br", "cf.cond_br"),
)


def means(*names: str) -> Callable[[Meaning], Meaning]:
    def register(meaning: Meaning) -> Meaning:
        MEANINGS.update(dict.fromkeys(names, meaning))
        return meaning

    return register


class NoFormula(Exception):
    """The op is then only known to give equal results for equal operands."""


class MayFail(Undecidable):
    def __init__(self, op: Op, condition: Term, premises: Premises, what: str) -> None:
        super().__init__(what)
        self.op, self.condition, self.premises = op, condition, premises


class Unprecedented(Undecidable):
    def __init__(self, op: Op, what: str) -> None:
        super().__init__(what)
        self.op = op


@dataclass
class Shared:
    """What the runs of the two programs have in common."""

    facts: Facts
    sources: Sources
    comparer: TermComparer
    twins: Twins
    max_ops: int
    precedents: set[Hashable] = field(default_factory=set)


class Effect(NamedTuple):
    """A run of an op that acts on the world outside. Both programs must have the same, in the same order."""

    op: Op
    key: Hashable
    values: list[TermTensor]  # Whether it runs, and its operands.


@dataclass
class State:
    globals: dict[str, Value] = field(default_factory=dict)
    buffers: dict[TermTensor, TermTensor] = field(
        default_factory=dict
    )  # Arguments, and what was written to them.


class Interpreter:
    def __init__(self, program: Program, shared: Shared, is_original: bool) -> None:
        self.program, self.types, self.shared, self.is_original = program, program.types, shared, is_original
        self.values: dict[int, Value] = {}
        self.arguments: list[Value] = []  # Those of the function that is called from outside.
        self.state = State()
        self.effects: list[Effect] = []
        self.path: Premises = frozenset()  # What holds wherever the current op runs.
        self.loop_indices: Sequence[Term | None] | None = None  # Set inside a region on scalars.
        self.scope = Scope()
        self.op = Op("")
        self._running: list[Op | Block] = []
        self._ops_run = 0

    def call(self, function: Op, arguments: Sequence[Value]) -> list[Value]:
        if function in self._running:
            raise Undecidable("unsupported recursive call")
        caller_values, self.values = self.values, {}
        try:
            with self._inside(function):
                return self.run_region(function.regions[0], arguments)
        finally:
            self.values = caller_values

    @property
    def function(self) -> Op:
        return next(each for each in reversed(self._running) if isinstance(each, Op))

    def run_region(self, blocks: list[Block], arguments: Sequence[Value], start: int = 0) -> list[Value]:
        if blocks[start] in self._running:
            raise Undecidable("unsupported loop of branches")
        with self._inside(blocks[start]):
            passed, branch = self.run_block(blocks[start], arguments), blocks[start].terminator
            if blocks[start].returns:
                return passed
            if branch.name == "cf.br":
                return self.run_region(blocks, passed, branch.successors[0])
            (condition,), *choices = branch.segments(passed)
            ends = (block.terminator for block in blocks if block.returns)
            return self.branch(
                condition,
                lambda choice: self.run_region(blocks, choices[choice], branch.successors[choice]),
                next(ends, branch).operands,
            )

    def run_block(self, block: Block, arguments: Sequence[Value]) -> list[Value]:
        # Not strict: the body of linalg.map has no argument for its output in some releases.
        self.values.update(zip(block.arguments, arguments, strict=False))
        outer = self.op
        for op in block.ops:
            self.run_op(op)
        self.op = end = block.terminator
        attributes = significant(end.attributes) if end.attributes else {}
        if end.name not in _TERMINATORS or not all(map(is_hint, attributes)):
            raise Undecidable(f"unsupported op {end.name}")
        self.allow_hints(attributes)
        self.op = outer
        return [self.values[value] for value in block.terminator.operands]

    def run_scalars(
        self, block: Block, arguments: Sequence[Value], indices: Sequence[Any] = ()
    ) -> list[Term]:
        """`indices` are the values of linalg.index in it."""
        self.loop_indices = indices
        try:
            return self.run_block(block, arguments)
        finally:
            self.loop_indices = None

    def run_op(self, op: Op) -> None:
        self.op, self._ops_run = op, self._ops_run + 1
        if self._ops_run > self.shared.max_ops:
            raise Undecidable(f"calls and branches lead to more than {self.shared.max_ops:,} ops")
        types = [self.types[value] for value in op.results]
        for type_ in (*types, *(self.types[value] for value in op.operands)):
            if type_.known_element is None and not type_.is_handle:
                raise Undecidable(f"unsupported type {type_.text} in {op.name}")
        if self.loop_indices is not None and any(type_.shape is not None for type_ in types):
            raise Undecidable(f"unsupported op {op.name} on tensors inside a scalar body")
        operands = [self.values[value] for value in op.operands]
        meaning = MEANINGS.get(STRUCTURED if op.is_structured else op.name)
        results = self._by_formula(meaning, Reading(op, operands)) if meaning else None
        if results is None:
            self.op = op
            results = list(MEANINGS[OPAQUE](self, op, operands))
        for value, type_, result in zip(op.results, types, results, strict=True):
            if type_.shape is not None:
                result = self.with_shape(result, self.static_shape(type_, result.shape))
                result.op = result.op or op
            self.values[value] = result

    def _by_formula(self, meaning: Meaning, op: Reading) -> list[Value] | None:
        """None unless the meaning accounts for all of the op."""
        encodings = (self.types[value].has_encoding for value in (*op.operands, *op.results))
        if op.name.startswith(_SEE_LAYOUTS) and any(encodings):
            return None
        try:
            results = list(meaning(self, op, op.values))
        except NoFormula:
            return None
        if not op.is_complete:
            return None
        self.op = op
        self.allow_hints(op.hints())
        return results

    def need_precedent(self, key: Hashable, what: str) -> None:
        """For something that a rewrite may drop, but not add or change."""
        if self.is_original:
            self.shared.precedents.add(key)
        elif key not in self.shared.precedents:
            raise Unprecedented(self.op, what)

    def allow_hints(self, hints: Mapping[str, Hashable]) -> None:
        for hint in hints.items():
            self.need_precedent(hint, f"an attribute {hint[0]}")

    def promise(self, condition: Term, what: str) -> None:
        """The op gives poison otherwise. That need not end the run, so unlike a requirement it is no fact."""
        if self.is_original or not self.shows(condition):
            self.need_precedent(implication(self.condition, condition), what)

    def effect(self, op: Op, operands: Sequence[Value]) -> int:
        """Returns its number."""
        if self.scope.depth or self.loop_indices is not None:
            raise Undecidable(f"unsupported op {op.name} inside a loop")
        types = tuple(self.types[value].text for value in op.results if self.types[value].is_handle)
        key = (op.name, remaining_attributes(op), frozen(op.attributes.get("operandSegmentSizes")), types)
        elements = (self.types[value].known_element or INDEX for value in op.operands)
        values = [as_tensor(self.condition, BOOLEAN), *map(as_tensor, list(operands), elements)]
        self.effects.append(Effect(op, key, values))
        return len(self.effects)

    def unknown(self, name: str, type_: ValueType) -> Term:
        """A scalar or a handle, which is the same in both programs."""
        return read(Output(self.shared.sources.named(name), type_.known_element or INDEX), integer(0))

    @contextmanager
    def _inside(self, what: Op | Block) -> Iterator[None]:
        self._running.append(what)
        try:
            yield
        finally:
            self._running.pop()

    @contextmanager
    def only_where(self, condition: Term) -> Iterator[None]:
        outer, self.path = self.path, given(self.path, condition)
        try:
            yield
        finally:
            self.path = outer

    @contextmanager
    def loop_body(self) -> Iterator[Scope]:
        outer, self.scope = self.scope, Scope(self.scope.depth + 1)
        try:
            yield self.scope
        finally:
            self.scope = outer

    def carried(self, number: int, element: ElementType, address: Term | int = 0) -> Term:
        """What the innermost loop holds at some step."""
        scope = self.scope
        source = self.shared.sources.named("a carried value", (scope.depth, number), scope.carried_bit)
        return read(Output(source, element), integer(address))

    def branch(self, condition: Term, run: Callable[[int], list[Value]], like: Sequence[int]) -> list[Value]:
        """Runs both branches, and selects between their results, which have the types of `like`."""
        if condition.number is not None:
            return run(1 - condition.number)
        before, outcomes = self.state, []
        for number, taken in enumerate([condition, negation(condition)]):
            self.state = State(dict(before.globals), dict(before.buffers))
            with self.only_where(taken):
                outcomes.append((run(number), self.state))
        (first, state), (second, other) = outcomes
        for name in state.globals:
            if state.globals[name] is not other.globals[name]:
                type_ = self.program.globals[name].attributes["type"]
                state.globals[name] = _select(condition, state.globals[name], other.globals[name], type_)
        if state.buffers != other.buffers:
            raise Undecidable("unsupported write to an argument inside a branch")
        self.state = state
        return [_select(condition, x, y, self.types[z]) for x, y, z in zip(first, second, like, strict=True)]

    @property
    def condition(self) -> Term:
        """Whether the current op runs."""
        return all_of(by_age(self.path))

    def require(self, condition: Term, what: str) -> None:
        """`what` says what happens otherwise."""
        if condition.number == 1:
            return
        fact = implication(self.condition, condition)
        # Loops share the names of their carried values, so a fact about one would speak of all.
        is_carried = self.scope.reads_any_carried(fact)
        if is_carried and self.loop_indices is None and not fact.variables:
            if fact not in self.scope.risks and not self.shows(condition):
                self.scope.risks.append(fact)
        elif self.is_original:
            if not is_carried:
                self.shared.facts.add(fact)
        elif fact not in self.shared.facts and not self.shows(condition):
            raise MayFail(self.op, condition, self.path, what)

    def shows(self, condition: Term) -> bool:
        return self.shared.facts.show(condition, self.path)

    def is_natural(self, value: Term) -> bool:
        return self.shared.facts.is_natural(value, self.path)

    def require_shape(self, shape: Sequence[Term], wanted: Sequence[Term]) -> None:
        if len(shape) != len(wanted):
            self.require(integer(0), "have the wrong rank")
            raise Undecidable(f"{self.op.name} has an operand of the wrong rank")
        for size, other in zip(shape, wanted, strict=True):
            if size is not other:
                self.require(equal(size, other), "meet sizes that disagree")

    def with_shape(self, tensor: TermTensor, shape: Sequence[Term]) -> TermTensor:
        """The same tensor, with other terms for its sizes."""
        if tuple(shape) == tensor.shape:
            return tensor
        self.require_shape(tensor.shape, shape)
        resized = TermTensor.of(shape, tensor.element, tensor.at)
        resized.op = tensor.op
        return resized

    def static_shape(self, type_: ValueType, shape: Sequence[Term]) -> Shape:
        return tuple(y if x is None else integer(x) for x, y in zip(type_.shape or (), shape, strict=True))

    def new_shape(self, static: Sequence[int | None] | None, dynamic: Iterator[Term]) -> Shape:
        shape = tuple(next(dynamic) if size is None else integer(size) for size in static or ())
        for size in shape:
            self.require(at_least(size, 0), "get a negative size")
        return shape

    def element(self, value: int) -> ElementType:
        return self.types[value].element

    def cut(self, cut: Cut) -> CutResult:
        twins, visible = self.shared.twins, self.scope.visible_bits
        if cut.may_fail:  # Its twin must run whenever it does.
            cut = replace(cut, series=(*cut.series, Series.over([], [self.condition])))
        if any(term.scopes & ~visible for term in cut.terms):
            # It is a loop. Seen from another depth, its names would be those of another loop.
            cut = replace(cut, key=(cut.key, self.scope.depth))
        result = twins.result(cut, self.path, visible, self.is_original)
        if cut.may_fail:
            always = result.choices[-1]
            outcome = read(Output(always.source, BOOLEAN), always.address)
            if not twins.entries[always.source.bit].is_original:
                raise MayFail(cut.op, outcome, self.path, "fail")
            # The twin may stand in a loop that carries other values, so the loops must be twins too.
            if any(map(self.scope.reads_any_carried, cut.terms)):
                if self.loop_indices is not None:
                    raise Undecidable(f"unsupported op {cut.op.name} on a carried value in a scalar body")
                self.scope.risks.append(outcome)
        return result


def _select(condition: Term, first: Value, second: Value, type_: ValueType) -> Value:
    if first is second:
        return first
    if isinstance(first, Term) and isinstance(second, Term):
        return select(condition, first, second, type_.element)
    are_tensors = isinstance(first, TermTensor) and isinstance(second, TermTensor)
    if not are_tensors or (first.element, len(first.shape)) != (second.element, len(second.shape)):
        raise Undecidable(f"unsupported choice between values of type {type_.text}")
    shape = [choose(condition, *sizes) for sizes in zip(first.shape, second.shape, strict=True)]
    return TermTensor.of(
        shape, first.element, lambda at: select(condition, first.at(at), second.at(at), first.element)
    )
