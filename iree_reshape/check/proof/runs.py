"""One call of a function on arbitrary arguments, and what it leaves behind."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from math import inf

import numpy as np

from iree_reshape.check.evaluator.outputs import Place
from iree_reshape.check.failures import Undecidable
from iree_reshape.check.proof import semantics
from iree_reshape.check.proof.accounting import significant
from iree_reshape.check.proof.conditions import all_of, at_least
from iree_reshape.check.proof.interpreter import Effect, Interpreter, Value
from iree_reshape.check.proof.overflow import DATA
from iree_reshape.check.proof.scalars import INDEX
from iree_reshape.check.proof.sizes import SizeSymbols
from iree_reshape.check.proof.sources import Output, constant, read, value_range
from iree_reshape.check.proof.tensors import TermTensor, as_tensor
from iree_reshape.check.proof.terms import integer
from iree_reshape.check.snapshot.dataflow import returned_values
from iree_reshape.check.snapshot.elements import ValueType
from iree_reshape.check.snapshot.program import Op, Program

_OF_EVERY_GLOBAL = ("sym_name", "sym_visibility", "type", "value", "is_mutable")


@dataclass
class SymbolicRun:
    arguments: list[Value]
    outputs: dict[Place, TermTensor]  # A scalar is a tensor of rank 0 here.
    effects: list[Effect]


def surroundings(program: Program) -> list[tuple[str, dict[str, Hashable]]]:
    """What the module declares to its users and to IREE, such as its devices, each with a name."""
    declared = [(op.name, significant(op.attributes)) for op in program.surroundings]
    return declared + [
        (f"global @{name}", significant(op.attributes, ["value", "sym_visibility"]))
        for name, op in sorted(program.globals.items())
        if not _is_private(op) or op.attributes["type"].is_handle
    ]


def variable_globals(program: Program) -> set[str]:
    """A call may find anything in these."""
    ops = (op for function in program.functions.values() for op in function.walk())
    ops_on_globals = [op for op in ops if "global" in op.attributes and op.name != "util.global.load"]
    taken = [op for each in program.initializers for op in each.walk() if op.name == "util.global.address"]
    stored = {op.attributes["global"] for op in ops_on_globals + taken}
    return stored | {name for name, op in program.globals.items() if not _is_private(op)}


def run_function(
    run: Interpreter, name: str, types: Sequence[ValueType], sizes: SizeSymbols, variable: set[str]
) -> SymbolicRun:
    """`types` are those of the arguments, and `variable` the globals that either program may change."""
    program, outputs = run.program, {}
    run.state.globals = {symbol: _initial_value(run, symbol, op) for symbol, op in program.globals.items()}
    for initializer in program.initializers:
        semantics.control.account_for_function(run, initializer)
        run.call(initializer, [])
    watched = {
        x: op for x, op in program.globals.items() if x in variable and not op.attributes["type"].is_handle
    }
    for symbol, op in watched.items():
        outputs[Place("the initial value of", f"@{symbol}")] = _contents(op, run.state.globals[symbol])
        run.state.globals[symbol] = _anything(run, sizes, f"@{symbol}", op.attributes["type"])
    arguments = run.arguments = [
        _anything(run, sizes, f"argument {number}", type_) if type_.known_element or type_.is_handle else None
        for number, type_ in enumerate(types)
    ]
    function = program.functions[name]
    semantics.control.account_for_function(run, function, is_entry=True)
    for number, result in enumerate(run.call(function, arguments)):
        type_ = program.types[returned_values(function)[0][number]]
        if result is None:
            raise Undecidable(f"unsupported type {type_.text} in result {number}")
        outputs[Place("result", number)] = as_tensor(result, type_.known_element or INDEX)
    for symbol, op in watched.items():
        outputs[Place("global", symbol)] = _contents(op, run.state.globals[symbol])
    for number, argument in enumerate(arguments):
        if isinstance(argument, TermTensor):
            outputs[Place("argument", number)] = run.state.buffers.pop(argument, argument)
    if run.state.buffers:
        raise Undecidable("unsupported hal.tensor.alias of a buffer that is no argument")
    return SymbolicRun(arguments, outputs, run.effects)


def _anything(run: Interpreter, sizes: SizeSymbols, name: str, type_: ValueType) -> Value:
    if type_.is_handle:
        return run.unknown(name, type_)
    element = type_.element
    if type_.shape is None and element.kind == "int":
        low, high = value_range(element)
        value = sizes.named((name, None if element.name == "index" else DATA), low, high)
        if high < inf:  # It may have become a term of other sizes, which lacks that range.
            run.require(all_of([at_least(value, int(low)), at_least(int(high), value)]), "overflow")
        return value
    dynamic = (sizes.named((name, number), 0, inf) for number in range(len(type_.shape or ())))
    output = Output(run.shared.sources.named(name), element)
    tensor = TermTensor.flat(run.new_shape(type_.shape, dynamic), element, lambda at: read(output, at))
    return tensor.term if type_.shape is None else tensor


def _initial_value(run: Interpreter, name: str, declared: Op) -> Value:
    """An Undecidable stands for one that only matters if it is used."""
    type_ = declared.attributes["type"]
    if type_.is_handle:
        return run.unknown(f"@{name}", type_)
    run.op = declared
    run.allow_hints(significant(declared.attributes, _OF_EVERY_GLOBAL))
    try:
        if "value" in declared.attributes:
            return semantics.scalars.constant_value(run, declared.attributes["value"], type_)
        zero = constant(np.zeros((), type_.element.dtype), type_.element)
        shape = tuple(integer(size or 0) for size in type_.shape or ())
        return zero if type_.shape is None else TermTensor(shape, type_.element, zero)
    except Undecidable as reason:
        return reason


def _contents(declared: Op, value: Value) -> TermTensor:
    """Nothing outside a module sees the unit dims of a private global."""
    if isinstance(value, Undecidable):
        raise value
    type_ = declared.attributes["type"]
    tensor = as_tensor(value, type_.element)
    sizes = zip(tensor.shape, type_.shape or (), strict=True)
    return tensor.reshaped([size for size, static in sizes if static != 1 or not _is_private(declared)])


def _is_private(declared: Op) -> bool:
    return declared.attributes.get("sym_visibility") == "private"
