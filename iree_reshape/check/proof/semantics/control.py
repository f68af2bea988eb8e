"""Branches, loops, calls, globals and assertions."""

from collections.abc import Sequence
from functools import partial
from math import inf

from iree_reshape.check.failures import Undecidable
from iree_reshape.check.proof.accounting import passed_over, remaining_attributes, significant
from iree_reshape.check.proof.conditions import all_of, at_least, choose, equal, negation, not_empty
from iree_reshape.check.proof.cuts import Cut, Series
from iree_reshape.check.proof.facts import given
from iree_reshape.check.proof.indices import mod
from iree_reshape.check.proof.interpreter import Interpreter, NoFormula, State, Value, means
from iree_reshape.check.proof.overflow import in_range
from iree_reshape.check.proof.scalars import unsigned
from iree_reshape.check.proof.scopes import Scope
from iree_reshape.check.proof.tensors import TermTensor, as_tensor, indices_of, substitute
from iree_reshape.check.proof.terms import Form, Term, by_age, integer, symbol
from iree_reshape.check.snapshot.attributes import parse_assumptions
from iree_reshape.check.snapshot.program import CALLS, Op


@means("scf.if")
def _if(run: Interpreter, op: Op, operands: list[Term]) -> list[Value]:
    regions = list(op.regions)
    return run.branch(operands[0], lambda x: run.run_region(regions[x], []) if regions[x] else [], op.results)


@means("scf.execute_region")
def _execute_region(run: Interpreter, op: Op, _: list[Value]) -> list[Value]:
    return run.run_region(op.regions[0], [])


@means("scf.for")
def _for(run: Interpreter, op: Op, operands: list[Value]) -> list[Value]:
    bounds, initial = [*map(in_range, operands[:3])], operands[3:]
    if remaining_attributes(op) or any(run.types[value].is_handle for value in op.results):
        raise NoFormula
    run.require(at_least(bounds[2], 1), "have a step below 1")
    first = [as_tensor(x, run.element(value)) for x, value in zip(initial, op.results, strict=True)]
    state = State(dict(run.state.globals), dict(run.state.buffers))
    with run.loop_body() as scope:
        position, is_reached = _position(scope, *bounds)
        held = [
            TermTensor.flat(x.shape, x.element, partial(run.carried, n, x.element))
            for n, x in enumerate(first)
        ]
        with run.only_where(is_reached):
            yielded = run.run_block(op.body, [position, *_like(held, initial)])
            updated = [_next_step(run, *pair) for pair in zip(held, yielded, strict=True)]
    if run.state != state:
        raise Undecidable("unsupported scf.for that stores to a global or an argument")
    if len(held) == 1 and (term := _written_in_blocks(run, scope, held[0], updated[0], bounds)):
        return _like([TermTensor(held[0].shape, held[0].element, term)], initial)
    series = [Series.over([], [*bounds, *scope.risks])]
    series += [Series.over(indices_of(x.shape), [x.term, y]) for x, y in zip(first, updated, strict=True)]
    key = (op.name, len(scope.risks), *(x.element for x in first))
    result = run.cut(Cut(key, tuple(series), op, may_fail=bool(scope.risks)))
    last = [
        TermTensor.flat(x.shape, x.element, partial(result.read, x.element, n)) for n, x in enumerate(first)
    ]
    return _like(last, initial)


def _position(scope: Scope, start: Term, stop: Term, step: Term) -> tuple[Term, Term]:
    """The loop's position, and the condition that the loop gets there."""
    is_static = start.number is not None and stop.number is not None and start.number < stop.number
    low, high = (start.low, stop.high - 1) if is_static else (-inf, inf)
    position = symbol(("position", scope.depth), low, high, scope.position_bit)
    on_a_step = equal(mod(position - start, step), 0)
    return position, all_of([at_least(position, start), at_least(stop - 1, position), on_a_step])


def _next_step(run: Interpreter, held: TermTensor, yielded: Value) -> Term:
    tensor = as_tensor(yielded, held.element)
    if not run.shows(all_of(map(equal, tensor.shape, held.shape))):
        raise Undecidable("unsupported scf.for that changes the size of a tensor")
    return tensor.at(indices_of(held.shape))


def _like(tensors: Sequence[TermTensor], values: Sequence[Value]) -> list[Value]:
    """With scalars where `values` has them."""
    return [x if isinstance(y, TermTensor) else x.term for x, y in zip(tensors, values, strict=True)]


def _written_in_blocks(
    run: Interpreter, scope: Scope, held: TermTensor, term: Term, bounds: Sequence[Term]
) -> Term | None:
    """The result of a loop that writes each element at least once, and always the same value."""
    (start, stop, step), (position, _) = bounds, _position(scope, *bounds)
    conditions = []
    while term.kind is Form.CASE and held.term in term.args[1:]:
        test, then, otherwise = term.args
        conditions.append(at_least(test, 0) if otherwise is held.term else negation(at_least(test, 0)))
        term = then if otherwise is held.term else otherwise
    is_written = all_of(conditions)
    # A cut point hides the position from substitution, so the conditions must not read one.
    if scope.risks or scope.varies_in(term) or not is_written.is_index:
        return None
    premises = given(run.path, not_empty(held.shape))
    for index in by_age(is_written.variables):
        block = index - mod(index - start, step)
        covers = [
            at_least(block, start),
            at_least(stop - 1, block),
            substitute(is_written, {position: block}),
        ]
        if run.shared.facts.show(all_of(covers), premises):
            return term
    return None


@means(*CALLS)
def _call(run: Interpreter, op: Op, operands: list[Value]) -> list[Value]:
    callee = run.program.functions.get(op.attributes["callee"])
    if callee is None:
        raise Undecidable(f"unsupported call to @{op.attributes['callee']}, which has no body")
    run.allow_hints(dict(remaining_attributes(op)))
    account_for_function(run, callee)
    return run.call(callee, list(operands))


def account_for_function(run: Interpreter, function: Op, is_entry: bool = False) -> None:
    """The attributes of one that is called from outside are its ABI, so none may even be dropped."""
    run.op, name = function, function.attributes.get("sym_name")
    attributes = significant(function.attributes, ["sym_name", "sym_visibility", "function_type"])
    if is_entry or (name and function.is_public):
        run.need_precedent((name, function.is_public, *attributes.items()), "an ABI")
    else:
        run.allow_hints(attributes)


@means("util.global.load")
def _load(run: Interpreter, op: Op, _: list[Value]) -> list[Value]:
    value = run.state.globals[op.attributes["global"]]
    if "is_mutable" not in run.program.globals[op.attributes["global"]].attributes:
        passed_over(op, "is_immutable")
    if isinstance(value, Undecidable):
        raise value
    return [value]


@means("util.global.store")
def _store(run: Interpreter, op: Op, operands: list[Value]) -> list[Value]:
    if run.loop_indices is not None or run.types[op.operands[0]].is_handle:
        raise Undecidable(f"unsupported store to @{op.attributes['global']}")
    run.state.globals[op.attributes["global"]] = operands[0]
    return []


@means("cf.assert")
def _assert(run: Interpreter, op: Op, operands: list[Term]) -> list[Value]:
    passed_over(op, "msg")
    run.require(operands[0], "fail")
    return []


@means("util.assume.int")
def _assume(run: Interpreter, op: Op, operands: list[Term]) -> list[Term]:
    for value, operand, alternatives in zip(
        op.operands, operands, parse_assumptions(op.attributes["assumptions"]), strict=True
    ):
        bits, holds = run.element(value).bits, integer(0 if alternatives else 1)
        for bounds in alternatives:
            is_small = bounds.get("umax", 2**bits) < 2 ** (bits - 1)
            number = in_range(operand)
            number = number if is_small or run.is_natural(number) else unsigned(number, bits)
            parts = [
                at_least(number, bounds.get("umin", 0)),
                equal(mod(number, integer(bounds.get("udiv", 1))), 0),
            ]
            parts += [at_least(bounds["umax"], number)] if "umax" in bounds else []
            holds = choose(holds, integer(1), all_of(parts))
        run.require(holds, "assume what does not hold")
    return operands
