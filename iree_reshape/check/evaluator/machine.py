"""The interpreter's state and main loop. What each op does is in `semantics`."""

import math
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from iree_reshape.check.evaluator.rounding import Rounding
from iree_reshape.check.failures import BadData, OverLimit, Undecidable, Violation
from iree_reshape.check.snapshot.attributes import External
from iree_reshape.check.snapshot.elements import Array, ElementType, ValueType, show_shape
from iree_reshape.check.snapshot.program import Block, Op, Program

MAX_ELEMENTS = 2**27
MAX_WORK = 2**33
WORK_PER_OP = 2**12  # Interpreting one op takes about as long as computing this many elements.

# What tensor.empty holds, as (float, integer). It is uniform, so reshapes don't change it.
# There is one pair for each argument style. Their low bits are chosen so that a missing fill changes an
# `andi` of mostly true masks (third pair) and an `ori` of mostly false ones (fourth pair).
GARBAGE = (
    (117.0, 0x5555555555555555),
    (-93.0, -0x5555555555555556),
    (math.nan, 0x3333333333333332),
    (-41.0, 0x7777777777777777),
)

Semantics = Callable[["Machine", Op, list[Any]], Sequence[Any]]
SEMANTICS: dict[str, Semantics] = {}
STRUCTURED = "any structured linalg op"


def evaluates(*names: str) -> Callable[[Semantics], Semantics]:
    def register(semantics: Semantics) -> Semantics:
        SEMANTICS.update(dict.fromkeys(names, semantics))
        return semantics

    return register


class TableRead(NamedTuple):
    """How an SSA value served as an index."""

    bounds: tuple[int, ...]  # The sizes of the dims that it indexes.
    repeats_matter: bool = False  # As in a scatter without unique indices.


class Machine:
    """One run of one function.

    A region on scalars, such as the body of a linalg op, runs once for all iterations. Each of its SSA
    values is then an array with one axis for each loop.
    """

    def __init__(
        self,
        program: Program,
        garbage: int = 0,
        max_work: int = MAX_WORK,
        tick: Callable[[], None] | None = None,
    ) -> None:
        self.program = program
        self.types = program.types
        self.garbage = GARBAGE[garbage % len(GARBAGE)]
        self.tick = tick
        self.values: dict[int, Any] = {}
        self.globals: dict[str, Any] = {}
        self.stored_globals: set[str] = set()
        self.written_buffers: list[tuple[Array, int, Array]] = []  # A buffer, an SSA value, its contents.
        self.rounding = Rounding()
        self.is_unrounded = False  # All floats are computed in double precision, whatever their types.
        self.lookups: dict[int, TableRead] = {}
        self.loop_indices: Sequence[Array] | None = None  # Set inside a region on scalars.
        self.active: Array = np.True_  # The iterations in which the enclosing scf.ifs run the current op.
        self.work = 0
        self.max_work = max_work

    def run(self, name: str, arguments: Sequence[Any], state: Mapping[str, Array] = {}) -> list[Any]:
        """`state` stands for what earlier calls have left in some globals."""
        try:
            with np.errstate(all="ignore"):
                for initializer in self.program.initializers:
                    self.call(initializer, [])
                self.stored_globals.clear()
                for global_, contents in state.items():
                    declared = self.program.globals.get(global_)
                    if declared and declared.attributes["type"].shape == contents.shape:
                        self.globals[global_] = declared.attributes["type"].element.cast(contents)
                return self.call(self.program.functions[name], arguments)
        except RecursionError:
            raise Undecidable("calls nest too deeply") from None
        except MemoryError:
            raise Undecidable("out of memory") from None

    def call(self, function: Op, arguments: Sequence[Any]) -> list[Any]:
        caller_values, self.values = self.values, {}
        if self.is_unrounded:
            arguments = list(map(self._as_held, function.body.arguments, arguments))
        results = self.run_region(function.regions[0], arguments)
        self.values = caller_values
        return results

    def run_region(self, blocks: list[Block], arguments: Sequence[Any]) -> list[Any]:
        block = blocks[0]
        while True:
            passed, branch = self.run_block(block, arguments), block.terminator
            if block.returns:
                return passed
            if branch.name == "cf.br":
                block, arguments = blocks[branch.successors[0]], passed
            elif branch.name == "cf.cond_br":
                condition, *choices = branch.segments(passed)
                choice = 0 if self.integer(condition[0]) else 1
                block, arguments = blocks[branch.successors[choice]], choices[choice]
            else:
                raise Undecidable(f"unsupported op {branch.name}")

    def run_block(self, block: Block, arguments: Sequence[Any]) -> list[Any]:
        values = self.values
        # Not strict: the body of linalg.map has no argument for its output in some releases.
        values.update(zip(block.arguments, arguments, strict=False))
        self.charge(WORK_PER_OP * (len(block.ops) + 1))
        for op in block.ops:
            self.run_op(op)
            for value in op.last_uses:
                del values[value]
        return [values[value] for value in block.terminator.operands]

    def run_op(self, op: Op) -> None:
        semantics = SEMANTICS.get(STRUCTURED if op.is_structured else op.name)
        if semantics is None:
            raise Undecidable(f"unsupported op {op.name}")
        for value in op.results:
            self.require_supported(op, self.types[value])
        try:
            results = semantics(self, op, [self.values[value] for value in op.operands])
            for value, result in zip(op.results, results, strict=True):
                type_ = self.types[value]
                if type_.shape is not None:
                    if not type_.admits(result.shape):
                        raise Violation(f"the result is {show_shape(result.shape)}, not a {type_.text}")
                    self.charge(result.size)
                self.values[value] = self._as_held(value, result) if self.is_unrounded else result
        except Violation as violation:
            violation.op_name = violation.op_name or op.name
            raise
        except ValueError as error:
            if "dimension" not in str(error) or "maximum supported" not in str(error):
                raise
            raise Undecidable(f"{op.name} has more dims than NumPy supports") from None

    def _as_held(self, value: int, contents: Any) -> Any:
        return self.element(value).cast(contents) if self.types[value].known_element else contents

    def require_supported(self, op: Op, type_: ValueType) -> None:
        if type_.known_element is None and not type_.is_handle:
            raise Undecidable(f"unsupported type {type_.text} in {op.name}")
        if type_.shape is not None and self.loop_indices is not None:
            raise Undecidable(f"unsupported op {op.name} on tensors inside a scalar body")

    @contextmanager
    def scalar_body(self, loop_indices: Sequence[Array] = ()) -> Iterator[None]:
        """Enters a region on scalars. `loop_indices` are the values of linalg.index in it."""
        self.loop_indices = loop_indices
        try:
            yield
        finally:
            self.loop_indices = None

    @contextmanager
    def only_where(self, condition: Array) -> Iterator[None]:
        outer, self.active = self.active, self.active & condition
        try:
            yield
        finally:
            self.active = outer

    def anywhere(self, condition: Array) -> bool:
        return bool((condition & self.active).any())

    def checked_index(self, value: int, index: Array, size: int) -> Array:
        """`index`, the contents of the SSA `value`, with 0 in the iterations that an scf.if skips."""
        self.lookups[value] = TableRead((size,))
        outside = (index < 0) | (index >= size)
        if self.anywhere(outside):
            wrong = np.broadcast_to(index, np.shape(outside & self.active))[outside & self.active]
            message = f"index {wrong[0]} is out of bounds for size {size}"
            raise BadData(message, [value], bounds=[size], highest=[int(wrong.max())])
        return np.where(outside, 0, index)

    def charge(self, work: int) -> None:
        self.work += work
        if self.work > self.max_work:
            raise OverLimit(f"over the size limit of {self.max_work:,} element operations")
        if self.tick is not None:
            self.tick()

    def element(self, value: int) -> ElementType:
        element = self.types[value].element
        return element.unrounded if self.is_unrounded else element

    def integer(self, value: Array) -> int:
        if value.size != 1:
            raise Undecidable("unsupported size or branch that varies inside a scalar body")
        return int(value.item())

    def integers(self, values: Sequence[Array]) -> list[int]:
        return [self.integer(value) for value in values]

    def uninitialized(self, shape: Sequence[int], element: ElementType) -> Array:
        return splat(element.cast(self.garbage[element.kind == "int"]), shape)

    def constant(self, value: Any, type_: ValueType) -> Array:
        if isinstance(value, str):
            raise Undecidable(f"unsupported constant {value[:60]}")
        if not isinstance(value, External):
            require_small(value.shape)
            return value
        # The data is not in the file. Its name seeds a draw, so both programs see the same values.
        shape = require_small(type_.shape_with(()))
        random = np.random.default_rng(zlib.crc32(value.name.encode()))
        drawn = random.integers(0, 8, shape) if type_.holds("int") else random.uniform(-0.25, 0.25, shape)
        return type_.element.cast(drawn)


def require_small(shape: Sequence[int]) -> Sequence[int]:
    if any(size < 0 for size in shape):
        raise Violation(f"the shape {show_shape(shape)} has a negative size")
    if math.prod(size or 1 for size in shape) > MAX_ELEMENTS:
        raise OverLimit(
            f"a tensor of {show_shape(shape)} is over the size limit of {MAX_ELEMENTS:,} elements"
        )
    return shape


def splat(value: Array, shape: Sequence[int]) -> Array:
    return np.broadcast_to(value, tuple(require_small(shape)))
