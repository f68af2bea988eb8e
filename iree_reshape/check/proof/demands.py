"""What a function demands of its arguments' sizes: the prover's facts about it, as z3 takes them.

They only guide the search for arguments. One that is missing costs retries and never a wrong verdict,
because the evaluator still has to accept whatever is found.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from iree_reshape.check.failures import Undecidable
from iree_reshape.check.proof.facts import Facts
from iree_reshape.check.proof.interpreter import Interpreter
from iree_reshape.check.proof.prover import new_shared, step_limit, with_deep_stack
from iree_reshape.check.proof.runs import run_function, variable_globals
from iree_reshape.check.proof.sizes import SizeSymbols
from iree_reshape.check.proof.solver import Solver
from iree_reshape.check.proof.tensors import TermTensor
from iree_reshape.check.proof.terms import Term, by_age, integer, product, subterms, term_table
from iree_reshape.check.snapshot.elements import ValueType
from iree_reshape.check.snapshot.program import Op, Program

_MAX_SHAPE_LENGTH = 8

Unknown = tuple[int, str, int]
"""An argument's number, with `dim` and one of its dims, or with `element` and a flat index."""


@dataclass
class Demands:
    """All but `solver` are integers or conditions of z3."""

    solver: Any = None
    """It holds the facts. In those of a branch, the flag that leads there is left open."""
    unknowns: dict[Unknown, Any] = field(default_factory=dict)
    of_branches: list[Any] = field(default_factory=list)
    """What must hold for every flag, and at every step of a loop."""
    dynamic_sizes: list[Any] = field(default_factory=list)
    slices: list[tuple[Any, Any]] = field(default_factory=list)
    """A size of a scatter's or a gather's slice, with that of its table."""
    updates: list[tuple[Any, Any]] = field(default_factory=list)
    """How many slices a scatter writes, with the number of places for them."""


def demands_of(program: Program, name: str, types: Sequence[ValueType]) -> Demands:
    def read() -> Demands:
        limit = step_limit(program)
        with term_table(limit):
            run, sizes = _Observer(program, limit), SizeSymbols()
            with suppress(Undecidable, OverflowError, RecursionError):  # The facts so far still help.
                run_function(run, name, types, sizes, variable_globals(program))
            return run.demands(types)

    return with_deep_stack(read)


class _Observer(Interpreter):
    def __init__(self, program: Program, limit: int) -> None:
        super().__init__(program, new_shared(Solver(limit), limit), is_original=True)
        self._sizes: dict[Term, None] = {}
        self._slices: list[tuple[Term, Term]] = []
        self._updates: list[tuple[Term, Term]] = []

    def run_op(self, op: Op) -> None:
        super().run_op(op)
        tensors = [
            x for value in (*op.operands, *op.results) if isinstance(x := self.values[value], TermTensor)
        ]
        self._sizes.update((x, None) for tensor in tensors for x in tensor.shape if x.number is None)
        if op.name in ("iree_linalg_ext.scatter", "iree_linalg_ext.gather"):
            scatters, depth = op.name.endswith("scatter"), len(op.attributes["dimension_map"])
            table, slices = (tensors[-1].shape, tensors[0].shape)[:: 1 if scatters else -1]
            batch_rank = len(slices) - (len(table) - depth)
            self._slices += zip(slices[batch_rank:], table[depth:], strict=True)
            if scatters and op.attributes.get("unique_indices", True):
                self._updates.append((product(slices[:batch_rank]), product(table[:depth])))

    def demands(self, types: Sequence[ValueType]) -> Demands:
        facts = self.shared.facts
        unknowns, translate = dict(_unknowns(self.arguments, types, facts)), facts.solver.translate
        flags = {x for x, type_ in zip(self.arguments, types, strict=False) if type_.text == "i1"}
        of_branches = [
            facts.solver.for_all(varying, fact)
            for fact in facts.closed
            if (varying := by_age(x for x in fact.unknowns if x.scopes or x in flags))
        ]
        return Demands(
            facts.solver.holding(facts.closed, unknowns.values()),
            {key: translate(term) for key, term in unknowns.items()},
            of_branches,
            [translate(size) for size in self._sizes if not size.scopes],
            *([(translate(x), translate(y)) for x, y in pairs] for pairs in (self._slices, self._updates)),
        )


def _unknowns(
    arguments: Sequence[Any], types: Sequence[ValueType], facts: Facts
) -> Iterator[tuple[Unknown, Term]]:
    """A short vector of integers counts too if a fact reads it, as it is then a shape."""
    read = set(subterms(facts.closed))
    for number, (argument, type_) in enumerate(zip(arguments, types, strict=False)):
        is_integer = type_.holds("int") and type_.element.bits > 1
        if not isinstance(argument, TermTensor):
            yield from [((number, "element", 0), argument)] * is_integer
            continue
        yield from (((number, "dim", dim), x) for dim, x in enumerate(argument.shape) if x.number is None)
        if (
            is_integer
            and len(argument.shape) < 2
            and 0 < (count := argument.count.number or 0) <= _MAX_SHAPE_LENGTH
        ):
            elements = [argument.at_address(integer(index)) for index in range(count)]
            if read.intersection(elements):
                yield from (((number, "element", index), x) for index, x in enumerate(elements))
