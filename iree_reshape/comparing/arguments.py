"""Chooses the function that --compare and --profile call, and draws the arguments that are not given."""

from collections.abc import Sequence
from typing import NamedTuple

from iree_reshape.check.arguments.given import bind_inputs, parameter_types
from iree_reshape.check.arguments.indices import IntegerRange
from iree_reshape.check.arguments.source import SMALL_VALUES, ArgumentSource
from iree_reshape.check.checker import find_function
from iree_reshape.check.snapshot.elements import ValueType
from iree_reshape.check.snapshot.program import Program
from iree_reshape.comparing.buffers import PLACEHOLDER, to_value
from iree_reshape.running.module import Value
from iree_reshape.support.errors import UsageError

_DRAWN_SIZE = 64
_UNUSED = "!hal.buffer_view"
"""The type of an argument that is never imported as a tensor."""


class Arguments(NamedTuple):
    values: list[Value]
    drawn: list[str]
    """The types of those that were drawn, such as `1x64xi64`."""


def choose_function(program: Program, name: str | None) -> str:
    """An exported model has a second entry, which takes fences."""
    if name:
        return find_function(program, name)
    names = [name for name in program.public_functions() if not name.endswith("$async")]
    if len(names) != 1 and "main" not in names:
        listed = ", ".join(f"@{name}" for name in names) or "no public function"
        raise UsageError(f"one function is called, and the input has {listed}; give --function")
    return "main" if "main" in names else names[0]


def draw_arguments(program: Program, name: str, inputs: Sequence[str], seed: int) -> Arguments:
    function = program.functions[name]
    types = parameter_types(program, function)
    if handles := [type_.text for type_ in types if not type_.known_element and type_.text != _UNUSED]:
        raise UsageError(f"@{name} can't be called, as it takes a {handles[0]}")
    given = bind_inputs(name, types, inputs, may_be_fewer=True)
    source = ArgumentSource(program, function, types, given, seed)
    shapes = [_wanted_shape(type_, [x.shape for x in given.values()]) for type_ in types]
    if (sizes := source.chooser.near(shapes)) is None:
        raise UsageError(f"found no sizes that @{name} accepts; give them with --input")
    source.resize(sizes)
    # Nothing says how large an index may be, and these two also make a mask.
    source.ranges = {n: IntegerRange(x.element.bits, 0, (2,)) for n, x in enumerate(types) if x.holds("int")}
    arguments = Arguments([], [])
    for position, type_ in enumerate(types):
        array = source.draw_one(position, SMALL_VALUES)
        arguments.values.append(PLACEHOLDER if type_.is_handle else to_value(array, type_))
        if position not in source.fixed and not type_.is_handle:
            arguments.drawn.append("x".join([*map(str, array.shape), type_.element.name]))
    return arguments


def _wanted_shape(type_: ValueType, given: Sequence[Sequence[int]]) -> Sequence[int]:
    """That of a given argument of its rank, as for a mask. Otherwise, one image or one sequence."""
    shape = type_.shape or ()
    has_batch = len(shape) > 2 or (len(shape) == 2 and type_.holds("int"))
    default = [1 if has_batch and dim == 0 else _DRAWN_SIZE for dim in range(len(shape))]
    return next((other for other in given if len(other) == len(shape)), default)
